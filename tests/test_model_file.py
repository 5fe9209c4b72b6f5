import contextlib
import datetime as dt
import enum
import io
import json
import pickle
import zipfile
import zlib
from decimal import Decimal
from fractions import Fraction
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import assert_same_model, noisy, quietly

from perceptron_ext import InputError, NotFittedError, Perceptron, _core, _model_file, load
from perceptron_ext._model_file import archive, layout
from perceptron_ext.exceptions import ModelFileError, PerceptronError
from perceptron_ext.textbook import GradientPerceptron, RosenblattPerceptron

pytestmark = quietly

SETTINGS = [
    {},
    {"keep": "last", "multiclass": "ovr", "scale": False, "margin": 0.0},
    {"penalty": "elasticnet", "alpha": 0.01},
    {"penalty": "l2", "fit_intercept": False, "class_weight": {0: 2.0}},
]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


def reloaded(model, path):
    model.save(path)
    return load(path)


def assert_same_predictions(model, other, X):
    assert type(other) is type(model)
    assert other.decision_function(X).tobytes() == model.decision_function(X).tobytes()
    np.testing.assert_array_equal(other.predict(X), model.predict(X), strict=True)
    assert_same_model(model, other, ("classes_", "n_features_in_", "errors_", "n_updates_", "converged_"))


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("params", [*SETTINGS, {"keep": "best"}, {"early_stopping": True}], ids=str)
def test_a_fitted_model_comes_back_whole(backend, path, params, n_classes):
    X, y = noisy(n_classes=n_classes)
    model = Perceptron(max_iter=3, **params).fit(X + 3, y)
    loaded = reloaded(model, path)
    assert_same_predictions(model, loaded, X)
    assert_same_model(model, loaded, ("coef_", "intercept_", "scale_"))
    assert loaded.get_params() == model.get_params()
    for each in (model, loaded):
        each.set_params(keep="average", early_stopping=False).partial_fit(X, y)
    assert_same_model(model, loaded)


@pytest.mark.parametrize("kind", [RosenblattPerceptron, GradientPerceptron])
def test_the_textbook_variants_come_back_whole(backend, path, kind):
    X, y = noisy()
    model = kind(0.5, 4).fit(X, 2 * y - 1)
    loaded = reloaded(model, path)
    assert_same_predictions(model, loaded, X)
    assert loaded.get_params() == model.get_params()


@pytest.mark.parametrize("params", SETTINGS, ids=str)
def test_saving_midway_never_changes_a_stream(backend, path, params):
    X, y = noisy(90, n_classes=4, density=0.7)
    straight, model = Perceptron(**params).partial_fit(X, y), Perceptron(**params)
    for rows in np.split(np.arange(90), [1, 2, 3, 8, 9, 40, 64]):
        model = reloaded(model.partial_fit(X[rows], y[rows]), path)
    assert_same_model(straight, model)


def test_given_classes_stay_fixed(path):
    loaded = reloaded(Perceptron().partial_fit([[1.0]], [0], classes=[0, 1]), path)
    with pytest.raises(InputError, match="not among"):
        loaded.partial_fit([[2.0]], [5])


def test_edited_weights_are_kept_and_learning_goes_on_from_them(backend, path):
    X, y = noisy()
    model = Perceptron(max_iter=2).fit(X, y)
    model.coef_[0, 2], model.intercept_ = 7.0, [-3.0]
    loaded = reloaded(model, path)
    assert (loaded.coef_[0, 2], loaded.intercept_[0]) == (7, -3)
    assert_same_model(model.partial_fit(X, y), loaded.partial_fit(X, y))


def objects(*items):
    return np.fromiter(items, object)


def assert_labels_survive(labels, path):
    X = np.eye(len(labels))
    model = Perceptron(class_weight={labels[0]: 2, labels[1]: np.float32(0.1)} if labels.dtype == object else None)
    loaded = reloaded(model.fit(X, labels), path)
    assert_same_predictions(model, loaded, X)
    assert loaded.classes_.dtype == model.classes_.dtype
    assert repr([*loaded.classes_, loaded.class_weight]) == repr([*model.classes_, model.class_weight])


@pytest.mark.parametrize(
    "labels",
    [
        *(np.array([0, 1], dtype) for dtype in ["?", "i1", "u2", ">i4", "i8", "f2", "f4", "f8", "g", "m8[25s]"]),
        np.array([2**64 - 1, 2**64 - 2], np.uint64),
        np.array(["山鸢尾", "", "a\0b", "\ud800"], "U9"),
        np.array([b"\xff\0a", b""]),
        np.array(["2020-02-29", "1066-10-14"], "M8[D]"),
        np.array([1, 2], "M8[ns]"),
        np.array(["a", "b\0"], "T" if hasattr(np.dtypes, "StringDType") else object),
        objects("a\0", "NaN", np.str_("b")),
        objects(b"a\0", b"b"),
        objects(True, 2, 3.0, 10**30, np.int8(5), np.float32(6)),
        objects(Decimal("7.50"), Fraction(1, 3)),
        objects((1, "a"), (2, "b")),
        objects(dt.date(2020, 1, 1), dt.date(1, 1, 1)),
        objects(dt.time(1, 2, 3, 4), dt.time(5)),
        objects(dt.timedelta(-1, 2, 3), dt.timedelta(0)),
        objects(dt.datetime(2020, 1, 1, 1, 1, 1, 1), dt.datetime(2021, 1, 1)),
        objects(dt.datetime(2020, 1, 1, tzinfo=dt.UTC), dt.datetime(2021, 1, 1, tzinfo=dt.UTC)),
    ],
    ids=ascii,
)
def test_labels_keep_their_types(path, labels):
    assert_labels_survive(labels, path)


def test_pandas_labels_and_column_names_survive(path):
    pd = pytest.importorskip("pandas")
    berlin = ZoneInfo("Europe/Berlin")
    for labels in (
        pd.date_range("2020-03-28 01:00:00.000000001", periods=3, tz=berlin),
        objects(*(dt.datetime(2021, 10, 31, 2, 30, fold=1, tzinfo=berlin), dt.datetime(2020, 1, 1, tzinfo=berlin))),
        pd.period_range("2020-01", periods=3, freq="M"),
        pd.cut([1.5, 5, 9], 3),
        objects(pd.Timedelta(1), pd.Timedelta("3 days")),
    ):
        assert_labels_survive(np.asarray(labels), path)
    frame = pd.DataFrame(np.eye(2), columns=["花瓣\n", "b\0"])
    loaded = reloaded(Perceptron().fit(frame, [0, 1]), path)
    np.testing.assert_array_equal(loaded.feature_names_in_, objects("花瓣\n", "b\0"), strict=True)


@pytest.mark.parametrize("wrap", [np.random.Generator, np.random.RandomState])
@pytest.mark.parametrize("bits", ["MT19937", "PCG64", "PCG64DXSM", "Philox", "SFC64"])
def test_a_generator_goes_on_with_the_same_numbers(path, wrap, bits):
    model = Perceptron(random_state=wrap(getattr(np.random, bits)(3)), max_iter=np.int16(2)).fit(*noisy())
    model.random_state.standard_normal()  # RandomState draws these in pairs, and holds one back
    loaded = reloaded(model, path)
    assert type(loaded.random_state) is wrap and type(loaded.max_iter) is np.int16
    np.testing.assert_array_equal(loaded.random_state.standard_normal(9), model.random_state.standard_normal(9))


@pytest.mark.filterwarnings("ignore::perceptron_ext.exceptions.FallbackWarning")
def test_a_model_from_the_compiled_core_opens_without_it(path, monkeypatch):
    X, y = noisy()
    model = Perceptron(backend="cython").fit(X, y)
    assert reloaded(model, path).backend == "cython"
    scores = model.decision_function(X)
    monkeypatch.delenv("PERCEPTRON_EXT_BACKEND", raising=False)
    for module in (_core, layout):
        monkeypatch.setattr(module, "compiled", lambda: None)
    np.testing.assert_array_equal(load(path).decision_function(X), scores)


def wide(d=5000):
    X = np.zeros((6, d))
    X[:, [0, 7, d - 1]] = noisy(6, 3)[0]
    return Perceptron(max_iter=2, penalty="l1").fit(X, [0, 1, 2] * 2), X


def test_a_wide_model_with_few_weights_makes_a_small_file(path):
    model, X = wide(2**17)
    loaded = reloaded(model, path)
    assert path.stat().st_size < 8000
    assert_same_model(model.partial_fit(X, [2, 1, 0] * 2), loaded.partial_fit(X, [2, 1, 0] * 2))


def test_the_file_is_a_plain_npz_at_the_path_given_and_the_same_each_time(path):
    model, extra = Perceptron().fit(*noisy()), {"columns": [{"name": "色泽", "median": 0.1}]}
    _model_file.write(path, model, extra)
    first = path.read_bytes()
    _model_file.write(path, *_model_file.read(path))
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == first
    with np.load(path, allow_pickle=False) as file:
        assert json.loads(file["metadata"].tobytes())["extra"] == extra
        np.testing.assert_array_equal(file["coefficients"][:-1].T, model.coef_)
        np.savez_compressed(path.with_suffix(".npz"), **file)
    assert_same_model(model, load(path.with_suffix(".npz")))


def test_what_could_not_be_loaded_is_not_saved(path, monkeypatch):
    class Colour(enum.IntEnum):
        RED, BLUE = 0, 1

    class Mine(Perceptron):
        pass

    path.write_bytes(b"before")
    spoilt = Perceptron().fit(*noisy())
    spoilt.coef_[0, 0] = np.nan
    with pytest.raises(NotFittedError):
        Perceptron().save(path)
    for model, cause in [
        (spoilt, "NaN"),
        (Perceptron().fit(np.eye(2), objects(*Colour)), "type Colour"),
        (Mine().fit(*noisy()), "Mine is another class"),
    ]:
        with pytest.raises(InputError, match=cause):
            model.save(path)
    monkeypatch.setattr(archive, "MAX_BYTES", 2**19)
    with pytest.raises(InputError, match="the limit is"):
        wide()[0].save(path)
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == b"before"


# Damaged files


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """The bytes of a few good files that have every kind of part between them."""
    X, y = noisy(30, 3, 3)
    path = tmp_path_factory.mktemp("good") / "model"
    models = [
        Perceptron(penalty="l1", class_weight={"a": np.float32(2)}, random_state=np.random.default_rng(0), max_iter=2),
        wide()[0],
        GradientPerceptron(max_iter=2).fit(X, np.where(y, 1, -1)),
    ]
    models[0].fit(X + 2, np.array(["a", "b", "c"])[y])
    return [model.save(path) or path.read_bytes() for model in models]


def opened(original):
    with np.load(io.BytesIO(original)) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("metadata").tobytes()), arrays


def rewrite(path, metadata, arrays, reseal=False):
    """Write the parts as another program would. Members given as bytes go in as they are."""
    members = {}
    for name, array in {**arrays, "metadata": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}.items():
        members[f"{name}.npy"] = array if isinstance(array, bytes) else as_npy(array)
    if reseal:
        crcs = [zlib.crc32(members[name]) for name in sorted(members) if name != "checksums.npy"]
        members["checksums.npy"] = as_npy(np.array(crcs, np.uint32))
    with zipfile.ZipFile(path, "w") as file:
        for name, data in members.items():
            file.writestr(name, data)


def as_npy(array):
    np.save(buffer := io.BytesIO(), array)
    return buffer.getvalue()


def refused(path, cause=None):
    with pytest.raises(ModelFileError, match=cause):
        load(path)


def test_foreign_files_are_named_as_such(path):
    for content, cause in [(b"", "empty"), (b"a,b\n1,2\n", "not a perceptron"), (pickle.dumps({}), "not a perceptron")]:
        path.write_bytes(content)
        refused(path, cause)
    np.savez(path, weights=np.ones(3))
    refused(path.with_suffix(".npz"), "not a perceptron")
    with pytest.raises(FileNotFoundError):
        load(path.with_suffix(".absent"))


def header(shape):
    np.lib.format.write_array_header_1_0(out := io.BytesIO(), {"descr": "<f8", "fortran_order": False, "shape": shape})
    return out.getvalue()


@pytest.mark.parametrize(
    ("which", "fields", "arrays", "cause"),
    [
        (0, {"version": 2}, {}, "newer format version 2"),
        (0, {"estimator": "os.system"}, {}, "does not know"),
        (0, {"n_columns": 10**12}, {}, "the limit is"),
        (0, {"n_columns": 4}, {}, r"shape \(4, 3\), not float64 of shape \(5, 3\)"),
        (0, {"steps": -1}, {}, "'steps' is -1"),
        (0, {"margin_unit": np.nan}, {}, "'margin_unit' is nan"),
        (0, {"rows_seen": 1}, {}, "more rows than"),
        (0, {"l1": 0}, {}, "disagree"),
        (0, {"feature_names": ["a"]}, {}, "one name for each"),
        (0, {"classes": {"dtype": "<i8", "items": [0, 2, 1]}}, {}, "sorted"),
        (0, {"classes": {"dtype": "<U1", "items": ["a", "b", "cd"]}}, {}, "does not fit"),
        (0, {"classes": {"dtype": "<U500000000", "items": [""] * 99}}, {}, "the limit is"),
        (0, {"parameters": {"colour": 1}}, {}, "colour"),
        (0, {"parameters": {"tol": {"Generator": {"dict": [["bit_generator", "seed"]]}}}}, {}, "not NumPy's own"),
        (0, {}, {"weights": header((10**12, 3))}, "the limit is"),
        (0, {}, {"weights": header((4, 3))}, "not as long"),
        (0, {}, {"weights": np.ones((4, 3), np.float32)}, "is float32"),
        (0, {}, {"weights": np.ones((4, 3), object)}, "is object"),
        (0, {}, {"weights": np.ones((4, 3), order="F")}, "C order"),
        (0, {}, {"sums": np.full((4, 3), np.inf)}, "infinity"),
        (0, {}, {"factor": -np.ones(3)}, "out of range"),
        (1, {}, {"factor.positions": np.array([0, 7, 5000])}, "positions"),
        (1, {}, {"factor.positions": np.array([-1, 7, 8])}, "positions"),
        (1, {}, {"factor.positions": np.array([7, 7, 8])}, "positions"),
        (1, {"sparse": {"errors": [10**13]}}, {"errors.positions": np.arange(2)}, "the limit is"),
        (2, {"classes": {"dtype": "<i8", "items": [0, 1]}}, {}, r"-1 and \+1"),
    ],
)
def test_an_inconsistent_file_is_refused_by_cause(path, originals, which, fields, arrays, cause):
    metadata, good = opened(originals[which])
    rewrite(path, metadata | fields, good | arrays, reseal=True)
    refused(path, cause)


def test_a_generator_position_out_of_range_is_refused(path):
    Perceptron(random_state=np.random.RandomState(0), shuffle=False).fit(*noisy()).save(path)
    metadata, arrays = opened(path.read_bytes())
    rewrite(path, json.loads(json.dumps(metadata).replace('["pos", 624]', '["pos", 99999]')), arrays, reseal=True)
    refused(path, "position")


@given(st.data())
def test_a_truncated_file_is_refused(tmp_path, originals, data):
    original = data.draw(st.sampled_from(originals))
    (tmp_path / "cut").write_bytes(original[: data.draw(st.integers(0, len(original) - 1))])
    refused(tmp_path / "cut")


@settings(max_examples=5 * settings().max_examples)
@given(st.data())
def test_flipped_bytes_are_refused_unless_they_leave_the_model_as_it_was(path, originals, data):
    original = data.draw(st.sampled_from(originals))
    damaged = bytearray(original)
    for _ in range(data.draw(st.integers(1, 3))):
        damaged[data.draw(st.integers(0, len(original) - 1))] ^= data.draw(st.integers(1, 255))
    path.write_bytes(damaged)
    try:
        model = load(path)
    except ModelFileError:
        return
    model.save(path)  # such as a date in the zip's directory
    assert path.read_bytes() == original


JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 9) | st.integers() | st.floats() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["dict", "numpy", "x"]), inner),
    max_leaves=4,
)


def edit(data, node):
    """Replace or remove one value, at any depth."""
    key = data.draw(st.sampled_from(list(node) if isinstance(node, dict) else range(len(node))))
    if isinstance(node[key], dict | list) and node[key] and data.draw(st.integers(0, 3)):
        edit(data, node[key])
    elif data.draw(st.integers(0, 5)):
        node[key] = data.draw(JSON.filter(lambda value: value != node[key]))
    else:
        del node[key]


def damage(data, originals):
    metadata, arrays = opened(data.draw(st.sampled_from(originals)))
    how = data.draw(st.sampled_from(["edit", "edit", "swap", "drop", "borrow"]))
    name = data.draw(st.sampled_from(sorted(arrays.keys() - {"checksums"})))
    source = opened(data.draw(st.sampled_from(originals)))[1] if how == "borrow" else arrays
    other = data.draw(st.sampled_from([key for key in source if as_npy(source[key]) != as_npy(arrays[name])]))
    if how == "edit":
        edit(data, metadata)
    elif how == "drop":
        del arrays[name]
    else:
        arrays[name], source[other] = source[other], arrays[name]
    return metadata, arrays


@settings(max_examples=2 * settings().max_examples)
@given(st.data())
def test_edited_metadata_and_swapped_arrays_are_refused(path, originals, data):
    rewrite(path, *damage(data, originals))
    refused(path)


@settings(max_examples=2 * settings().max_examples)
@given(st.data())
def test_damage_under_fresh_checksums_ends_in_our_error_or_a_working_model(backend, path, originals, data):
    rewrite(path, *damage(data, originals), reseal=True)
    try:
        model = load(path)
    except ModelFileError:
        return
    X = np.ones((20, model.n_features_in_))
    with contextlib.suppress(PerceptronError):  # as after set_params, a bad parameter shows when it is used
        predicted = model.predict(X)
        assert set(predicted.tolist()) <= set(model.classes_.tolist())
        if hasattr(model, "partial_fit"):
            assert np.isfinite(model.partial_fit(X, predicted).coef_).all()
