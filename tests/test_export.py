"""An exported model gives the same labels and probabilities in onnxruntime."""

import sys

import numpy as np
import pytest
from support import noisy, quietly

from perceptron_ext import InputError, KernelPerceptron, NotFittedError, Perceptron
from perceptron_ext.exceptions import MissingDependencyError
from perceptron_ext.export import to_onnx

onnxruntime, onnx, pd, sparse, _ = map(
    pytest.importorskip, ("onnxruntime", "onnx", "pandas", "scipy.sparse", "skl2onnx")
)
from sklearn.compose import make_column_transformer  # noqa: E402
from sklearn.feature_extraction.text import TfidfVectorizer  # noqa: E402
from sklearn.pipeline import make_pipeline  # noqa: E402
from sklearn.preprocessing import OneHotEncoder, StandardScaler  # noqa: E402

pytestmark = quietly
X, Y = noisy(200, 5, 3)


def run(graph, inputs):
    onnx.checker.check_model(graph, full_check=True)
    session = onnxruntime.InferenceSession(graph.SerializeToString(), providers=["CPUExecutionProvider"])
    return dict(zip((output.name for output in session.get_outputs()), session.run(None, inputs), strict=True))


def assert_exports(model, rows, inputs=None, tolerance=1e-9, **options):
    outputs = run(to_onnx(model, rows[:1], **options), inputs or {"X": rows})
    assert outputs.pop("label").tolist() == model.predict(rows).tolist()
    if hasattr(model, "predict_proba"):
        name, expected = "probabilities", model.predict_proba(rows)
    else:
        name, expected = "scores", model.decision_function(rows)
    assert list(outputs) == [name]
    np.testing.assert_allclose(outputs[name], expected, rtol=tolerance, atol=tolerance, strict=True)


@pytest.mark.parametrize("make", [Perceptron, Perceptron.classic], ids=["default", "classic"])
@pytest.mark.parametrize("n_classes", [2, 3, 40])
def test_any_number_of_classes(make, n_classes):
    rows, y = noisy(400, 8, n_classes)
    assert_exports(make(max_iter=5).fit(rows, y), rows)


@pytest.mark.parametrize(
    "labels", [["ant", "bee", "山鸢尾"], np.array(["a", "b", "a"], object), [True, False, True], [-1.0, 2.0, 2**40]]
)
def test_labels_of_each_kind(labels):
    assert_exports(Perceptron().fit(X, np.asarray(labels)[Y]), X)


@pytest.mark.parametrize("dtype", ["float32", "int64", "int32", "uint8", "bool"])
def test_the_sample_gives_the_inputs_type(dtype):
    rows = np.maximum(X * 9, 0).astype(dtype)
    assert_exports(Perceptron().fit(rows, Y), rows, target_opset=13)


def test_a_column_far_from_zero_keeps_its_digits():
    rows = X + np.array([1.7e9, 0, 0, 0, 0])
    assert_exports(Perceptron().fit(rows, Y), rows, tolerance=1e-4)


@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_tie_gives_the_first_class(n_classes):
    model = Perceptron.classic(fit_intercept=False).fit(np.eye(n_classes), np.arange(n_classes) + 5)
    assert_exports(model, np.zeros((1, n_classes)))


@pytest.mark.parametrize(
    "form", [np.ndarray.tolist, sparse.csr_array, lambda a: pd.DataFrame(a, columns=list("abcde"))]
)
def test_any_form_of_numbers_is_one_matrix(form):
    assert_exports(Perceptron().fit(form(X), Y), form(X), {"X": X})


def test_a_stream_that_has_seen_one_class():
    assert_exports(Perceptron().partial_fit(X[:5], ["a"] * 5), X)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_nested_pipelines_of_numbers(dtype):
    model = make_pipeline(StandardScaler(), make_pipeline(Perceptron())).fit(X.astype(dtype), Y)
    assert_exports(model, X.astype(dtype), tolerance=1e-4)


def test_a_pipeline_on_a_table_has_an_input_for_each_column():
    table = pd.DataFrame({"size": X[:, 0], "colour": np.array(["red", "green", "blue"])[Y], "age": X[:, 1]})
    encoder = make_column_transformer((StandardScaler(), ["size", "age"]), (OneHotEncoder(), ["colour"]))
    model = make_pipeline(encoder, Perceptron()).fit(table, np.where(X[:, 0] + Y > 1, "yes", "no"))
    assert_exports(model, table, {name: table[[name]].to_numpy() for name in table}, 1e-4)


def test_a_pipeline_on_categories_alone():
    table = pd.DataFrame({"colour": np.array(["red", "green", "blue"])[Y], "sign": np.where(X[:, 0] > 0, "+", "-")})
    assert_exports(make_pipeline(OneHotEncoder(), Perceptron()).fit(table, Y), table, {"X": table.to_numpy()}, 1e-4)


def test_a_pipeline_on_texts():
    texts = ["great kettle", "broke at once", "works great", "broke again", "great value", "leaks at once"]
    model = make_pipeline(TfidfVectorizer(lowercase=False), Perceptron()).fit(texts, ["good", "bad"] * 3)
    assert_exports(model, texts, {"X": np.array(texts, object)}, 1e-4)


def test_what_cannot_be_exported_is_named(monkeypatch):
    model = Perceptron().fit(X, Y)
    with pytest.raises(NotFittedError):
        to_onnx(Perceptron(), X)
    with pytest.raises(InputError, match="not KernelPerceptron"):
        to_onnx(KernelPerceptron(max_iter=1).fit(X, Y), X)
    with pytest.raises(InputError, match="2 features, but Perceptron is expecting 5"):
        to_onnx(model, X[:, :2])
    with pytest.raises(InputError, match="ONNX labels are text"):
        to_onnx(Perceptron().fit(X, Y.astype("datetime64[ns]")), X)
    with pytest.raises(InputError, match="13 or later"):
        to_onnx(model, X, target_opset=9)
    monkeypatch.setitem(sys.modules, "skl2onnx", None)
    with pytest.raises(MissingDependencyError, match=r'pip install ".\[onnx\]"'):
        to_onnx(model, X)
