import contextlib
import io
import json
import pickle
import tracemalloc
import zipfile
import zlib

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support import noisy, quietly

from perceptron_ext import KernelPerceptron, Perceptron, load
from perceptron_ext.exceptions import ModelFileError, PerceptronError
from perceptron_ext.textbook import GradientPerceptron

pytestmark = quietly


@pytest.fixture
def path(tmp_path):
    return tmp_path / "model"


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    """The bytes of a few good files that have every kind of part between them."""
    X, y = noisy(30, 3, 3)
    wide = np.zeros((30, 5000))
    wide[:, [0, 7, 4999]] = X
    path = tmp_path_factory.mktemp("good") / "model"
    models = [
        Perceptron(penalty="l1", class_weight={"a": np.float32(2)}, random_state=np.random.default_rng(0), max_iter=2),
        Perceptron(max_iter=2).fit(wide, y),
        GradientPerceptron(max_iter=2).fit(X, np.where(y, 1, -1)),
        KernelPerceptron.classic(max_iter=1).fit(np.eye(3), [0, 1, 2]),
    ]
    models[0].fit(X + 2, np.array(["a", "b", "c"])[y])
    return [model.save(path) or path.read_bytes() for model in models]


def opened(original):
    with np.load(io.BytesIO(original)) as file:
        arrays = dict(file)
    return json.loads(arrays.pop("metadata").tobytes()), arrays


def rewrite(path, metadata, arrays, reseal=False, compression=zipfile.ZIP_STORED):
    """Write the parts as another program would. Members given as bytes go in as they are."""
    members = {}
    for name, array in {**arrays, "metadata": np.frombuffer(json.dumps(metadata).encode(), np.uint8)}.items():
        members[f"{name}.npy"] = array if isinstance(array, bytes) else as_npy(array)
    if reseal:
        crcs = [zlib.crc32(members[name]) for name in sorted(members) if name != "checksums.npy"]
        members["checksums.npy"] = as_npy(np.array(crcs, np.uint32))
    with zipfile.ZipFile(path, "w", compression) as file:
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
        (0, {"version": 3}, {}, "newer format version 3"),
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
        (1, {"sparse": {"errors": [10**6]}}, {"errors.positions": np.arange(2)}, "stored as sparse"),
        (2, {"classes": {"dtype": "<i8", "items": [0, 1]}}, {}, r"-1 and \+1"),
        (3, {"kernel": "sigmoid"}, {}, "in its kernel"),
        (3, {"degree": 10**9}, {}, "in its degree"),
        (3, {"n_rows": 2}, {}, "in its support"),
        (3, {}, {"support_columns": np.int32([0, 1, 3])}, "in its support rows"),
        (3, {}, {"support_starts": np.int32([0, 9, 2, 3])}, "in its support rows"),
    ],
)
def test_an_inconsistent_file_is_refused_by_cause(path, originals, which, fields, arrays, cause):
    metadata, good = opened(originals[which])
    rewrite(path, metadata | fields, good | arrays, reseal=True)
    refused(path, cause)


def text_array(width, items):
    return {"dtype": f"<U{width}", "items": items}


@pytest.mark.parametrize(
    ("which", "fields", "arrays", "cause"),
    [
        (0, {}, lambda: {"errors": np.zeros(2**22, np.int64)}, "limit for a compressed file"),
        (3, {}, lambda: {"support_columns": np.zeros(2**23, np.int32)}, "limit for a compressed file"),
        (0, {"extra": {"padding": [[]] * 2**20}}, dict, "limit for a compressed file"),
        (0, {"classes": text_array(2**22, [[""] * 999])}, dict, "no array of a known type"),
        (0, {"parameters": {"tol": [{"numpy": text_array(2**25, ["a"])}] * 999}}, dict, "no single value"),
    ],
    ids=["epochs", "columns", "metadata", "nested labels", "wide scalars"],
)
def test_a_small_file_that_would_unpack_to_much_is_refused_in_little_memory(
    path, originals, which, fields, arrays, cause
):
    metadata, good = opened(originals[which])
    rewrite(path, metadata | fields, good | arrays(), reseal=True, compression=zipfile.ZIP_DEFLATED)
    assert path.stat().st_size < 2**16
    tracemalloc.start()
    try:
        refused(path, cause)
        assert tracemalloc.get_traced_memory()[1] < 2**22
    finally:
        tracemalloc.stop()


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
