import base64
import datetime as dt
import enum
import json
import os
import sys
import threading
from decimal import Decimal
from fractions import Fraction
from pathlib import Path
from zoneinfo import ZoneInfo

import numpy as np
import pytest
from support import assert_same_model, noisy, quietly

from perceptron_ext import InputError, KernelPerceptron, NotFittedError, Perceptron, _core, _loading, load
from perceptron_ext._estimator import storage
from perceptron_ext._model_file import archive
from perceptron_ext.exceptions import MissingDependencyError, ModelFileError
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


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("kernel", ["rbf", "poly", "linear", "precomputed"])
def test_a_kernel_model_comes_back_whole(backend, path, kernel, n_classes):
    X, y = noisy(60, n_classes=n_classes, density=0.5)
    X = X @ X.T if kernel == "precomputed" else X
    model = KernelPerceptron(kernel, coef0=-0.5, max_iter=3).fit(X, y, sample_weight=np.arange(60) != 9)
    loaded = reloaded(model.set_params(degree=2), path)  # the fitted degree stays 3
    assert_same_predictions(model, loaded, X)
    assert_same_model(model, loaded, ("alpha_", "support_", "dual_coef_", "intercept_", "gamma_"))
    assert loaded.get_params() == model.get_params()


def test_a_kernel_model_with_no_support_rows_comes_back(path):
    model = KernelPerceptron(max_iter=1).fit([[0.0], [1.0]], [0, 1])
    fitted = model._model
    fitted.support, fitted.coefficients, fitted.starts = fitted.support[:0], fitted.coefficients[:0], fitted.starts[:1]
    fitted.values, fitted.columns = fitted.values[:0], fitted.columns[:0]
    assert_same_predictions(model, reloaded(model, path), [[2.0]])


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
    for module in (_core, storage):
        monkeypatch.setattr(module, "compiled_backend", lambda: None)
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
    model._save(path, extra)
    first = path.read_bytes()
    type(model)._save(_loading.read(path)[0], path, _loading.read(path)[1])
    assert list(path.parent.iterdir()) == [path] and path.read_bytes() == first
    with np.load(path, allow_pickle=False) as file:
        assert json.loads(file["metadata"].tobytes())["extra"] == extra
        np.testing.assert_array_equal(file["coefficients"][:-1].T, model.coef_)
        np.savez_compressed(path.with_suffix(".npz"), **file)
    assert_same_model(model, load(path.with_suffix(".npz")))


def test_the_bytes_do_not_depend_on_the_platform(path, monkeypatch):
    model = Perceptron().fit(*noisy())
    model.save(path)
    here = path.read_bytes()
    for platform in ("win32", "darwin"):
        with monkeypatch.context() as patch:
            patch.setattr(sys, "platform", platform)
            model.save(path)
        assert path.read_bytes() == here


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_model_goes_through_a_pipe(path):
    X, y = noisy(6, 20_000)  # more than a pipe holds at once
    model = Perceptron(max_iter=1).fit(X, y)
    os.mkfifo(path)
    threading.Thread(target=model.save, args=[path], daemon=True).start()
    assert_same_predictions(model, load(path), X)


def test_load_can_insist_on_a_class(path):
    Perceptron().fit(*noisy()).save(path)
    assert type(load(path, Perceptron)) is Perceptron
    with pytest.raises(ModelFileError, match="holds a Perceptron, not a KernelPerceptron"):
        load(path, KernelPerceptron)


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


# Files that version 1 wrote, as base64. They stand for users' files, so they are never written anew.


def kept(name, path):
    fixture = json.loads((Path(__file__).parents[1] / "fixtures" / f"v1-{name}.json").read_text(encoding="utf-8"))
    path.write_bytes(base64.b64decode("".join(fixture["file"])))
    return fixture


@pytest.mark.parametrize(
    "name", ["perceptron", "stream", "wide", "rosenblatt", "gradient", "rbf", "poly", "linear", "precomputed"]
)
def test_version_1_files_give_their_stored_scores(backend, path, name):
    fixture = kept(name, path)
    model = load(path)
    X = np.zeros((len(fixture["rows"]), model.n_features_in_))
    X[:, fixture["columns"]] = fixture["rows"]
    assert type(model).__name__ == fixture["estimator"]
    assert model.decision_function(X).tolist() == fixture["scores"]
    assert model.predict(X).tolist() == fixture["predictions"]
    assert {key: getattr(model, key) for key in fixture["parameters"]} == fixture["parameters"]
    assert getattr(model, "step", "fixed") == "fixed" and not hasattr(model, "predict_proba")
    if hasattr(model, "partial_fit"):
        before = model.n_updates_
        assert model.partial_fit(X, np.roll(model.predict(X), 1)).n_updates_ > before


def test_version_1_values_keep_their_meaning(path):
    pd = pytest.importorskip("pandas")
    kept("values", path)
    model, berlin = load(path), ZoneInfo("Europe/Berlin")
    np.testing.assert_array_equal(model.classes_, np.array(["1066-10-14", "2020-02-29"], "M8[D]"), strict=True)
    assert model.feature_names_in_.tolist() == ["色泽", "b"]
    assert model.random_state.bytes(8).hex() == "8b4ae5f1a94106a0"
    assert list(model.class_weight) == [
        *(np.inf, b"\xff", (1, "a"), np.int8(3), Decimal("7.5"), Fraction(1, 3), dt.date(1, 2, 3), dt.time(4, 5)),
        *(dt.datetime(2020, 1, 2, tzinfo=berlin), dt.timedelta(1, 2, 3), pd.Timestamp(1, tz=berlin), pd.Timedelta(5)),
        *(pd.Period("2020-01"), pd.Interval(0.5, 2.0)),
    ]


def test_pandas_objects_without_pandas_name_what_to_install(path, monkeypatch):
    kept("values", path)
    monkeypatch.setitem(sys.modules, "pandas", None)
    with pytest.raises(MissingDependencyError, match="pip install pandas"):
        load(path)


def test_a_version_1_file_from_the_command_line_gives_its_stored_predictions(backend, path, capsys):
    pytest.importorskip("pyarrow")
    from perceptron_ext.cli import main

    fixture, table = kept("command-line", path), path.with_suffix(".csv")
    table.write_text("\n".join(fixture["table"]), encoding="utf-8")
    assert main(["predict", str(path), str(table), "--scores"]) == 0
    rows = [line.split(",") for line in capsys.readouterr().out.splitlines()[1:]]
    assert [row[0] for row in rows] == fixture["predictions"]
    np.testing.assert_allclose(np.array([row[1:] for row in rows], float), fixture["scores"], rtol=1e-5)
