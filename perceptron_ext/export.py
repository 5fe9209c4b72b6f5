"""A fitted model as an ONNX graph, for runtimes that have no Python."""

from typing import TYPE_CHECKING, Any

import numpy as np

from . import Perceptron
from ._core.types import Array, Csr
from ._validation.features import as_matrix
from ._validation.frames import frame_columns
from .exceptions import InputError, InputTypeError, require

if TYPE_CHECKING:
    from onnx import ModelProto

__all__ = ["to_onnx"]

_OPERATOR = "PerceptronExtPerceptron"
#: The first operator set in which Softmax has its present meaning.
_OLDEST_OPSET = 13


def to_onnx(model: Any, X: Any, *, target_opset: int | None = None) -> "ModelProto":
    """Convert a `Perceptron`, alone or at the end of a scikit-learn pipeline. It needs the extra `onnx`.

    Parameters
    ----------
    model : a fitted Perceptron or Pipeline
    X : a sample of the input, which gives its type and width
        Numbers and texts become one input, "X". For a pipeline that starts with a `ColumnTransformer`, each column of
        a DataFrame becomes an input of its own.
    target_opset : int, optional
        The version of ONNX's operators, 13 or later. By default it is skl2onnx's.

    Returns
    -------
    onnx.ModelProto
        Its outputs are "label" and "probabilities", with a column for each of `classes_`. With `probability=False` the
        second is "scores", as from `decision_function`. The scores are computed in float64 whatever the input's type.
    """
    skl2onnx = require("skl2onnx", "onnx")
    classifier = _step(model, -1)
    if not isinstance(classifier, Perceptron):
        raise InputTypeError(
            f"to_onnx takes a Perceptron, or a pipeline that ends in one, not {type(classifier).__name__}."
        )
    _onnx_labels(classifier.classes_)
    if target_opset is not None and target_opset < _OLDEST_OPSET:
        raise InputError(f"target_opset must be {_OLDEST_OPSET} or later, not {target_opset}.")
    skl2onnx.update_registered_converter(
        type(classifier), _OPERATOR, lambda operator: None, _convert, parser=_declare, options={"zipmap": [True, False]}
    )
    return skl2onnx.convert_sklearn(model, "Perceptron", _inputs(model, X), target_opset=target_opset)


def _step(model: Any, place: int) -> Any:
    """The first or the last estimator of a pipeline, which may be nested; any other model itself."""
    while hasattr(model, "steps"):
        model = model.steps[place][1]
    return model


def _inputs(model: Any, X: Any) -> list[tuple[str, Any]]:
    """The name and the ONNX type of each input."""
    first, columns = _step(model, 0), frame_columns(X)
    if columns is not None and hasattr(first, "transformers_"):
        return [(str(name), _tensor_type(values.dtype, [None, 1])) for name, values in columns]
    if hasattr(first, "build_analyzer"):  # a vectoriser of texts
        return [("X", _tensor_type(np.dtype(str), [None]))]
    if isinstance(first, Perceptron):
        first.predict(X)  # the sample must have the model's columns
    elif columns is not None and all(values.dtype.kind == "O" for _, values in columns):
        return [("X", _tensor_type(np.dtype(str), [None, len(columns)]))]
    elif isinstance(X, np.ndarray) and X.ndim == 2 and X.size and isinstance(X.item(0), str):
        return [("X", _tensor_type(np.dtype(str), [None, X.shape[1]]))]
    rows = as_matrix(X)[0]
    return [("X", _tensor_type((rows.values if isinstance(rows, Csr) else rows).dtype, [None, rows.shape[1]]))]


def _tensor_type(dtype: np.dtype, shape: list[int | None]) -> Any:
    from skl2onnx.common import data_types

    if dtype.kind in "OU":
        return data_types.StringTensorType(shape)
    if dtype.kind not in "fiub":
        raise InputTypeError(f"An ONNX input holds numbers or text, and X has {dtype}.")
    ((_, tensor),) = data_types.guess_data_type(np.empty(1, dtype))
    return type(tensor)(shape)


def _onnx_labels(classes: Array) -> Array:
    """The labels in a type that ONNX has: text, bool or int64."""
    labels = classes.tolist()
    if all(isinstance(label, str) for label in labels):
        return np.array(labels, object)
    if all(isinstance(label, bool) for label in labels):
        return np.array(labels, bool)
    if classes.dtype.kind not in "Mm" and all(isinstance(x, int | float) and -(2**63) <= x < 2**63 for x in labels):
        return np.array([int(label) for label in labels], np.int64)
    raise InputTypeError(
        f"ONNX labels are text, booleans or 64-bit integers, and the model's are like {classes[-1]!r}."
    )


def _declare(scope: Any, model: Perceptron, inputs: list[Any], custom_parsers: Any = None) -> list[Any]:
    """Tell skl2onnx the classifier's outputs."""
    operator = scope.declare_local_operator(_OPERATOR, model)
    operator.inputs = inputs
    n_classes, is_probability = len(model.classes_), hasattr(model, "predict_proba")
    shape: list[int | None] = [None, n_classes] if is_probability or n_classes > 2 else [None]
    for name, kind in (
        ("label", _tensor_type(_onnx_labels(model.classes_).dtype, [None])),
        ("probabilities" if is_probability else "scores", _tensor_type(np.dtype(np.float64), shape)),
    ):
        operator.outputs.append(scope.declare_local_variable(name, kind))
    return list(operator.outputs)


def _convert(scope: Any, operator: Any, container: Any) -> None:
    """Add the classifier's nodes. ONNX's own LinearClassifier has float32 weights, too coarse for raw columns."""
    from onnx import TensorProto, helper

    def constant(array: Array) -> str:
        name = scope.get_unique_variable_name("constant")
        kind = helper.np_dtype_to_tensor_dtype(array.dtype)
        values = [text.encode() for text in array] if array.dtype == object else array.ravel()
        container.add_initializer(name, kind, list(array.shape), values)
        return name

    def node(kind: str, *inputs: str, output: str | None = None, **attributes: Any) -> str:
        output = output or scope.get_unique_variable_name(kind.lower())
        name = scope.get_unique_operator_name(kind)
        container.add_node(kind, list(inputs), [output], name=name, op_version=_OLDEST_OPSET, **attributes)
        return output

    model, (label, second) = operator.raw_operator, (output.full_name for output in operator.outputs)
    weights, intercept = _by_class(model)
    rows = node("Cast", operator.inputs[0].full_name, to=TensorProto.DOUBLE)
    scores = node("Add", node("MatMul", rows, constant(weights)), constant(intercept))
    node("Gather", constant(_onnx_labels(model.classes_)), node("ArgMax", scores, axis=1, keepdims=0), output=label)
    if hasattr(model, "predict_proba"):
        node("Softmax", node("Div", scores, constant(np.array([model.temperature_]))), output=second, axis=1)
    elif len(intercept) > 2:
        node("Identity", scores, output=second)
    else:
        node("Gather", scores, constant(np.array(-1, np.int64)), output=second, axis=1)


def _by_class(model: Perceptron) -> tuple[Array, Array]:
    """A column of weights and an intercept for each class. Of two classes, the first has the score zero."""
    weights, intercept, n_classes = model.coef_.T, model.intercept_, len(model.classes_)
    if n_classes != 2:
        return weights, intercept
    return np.hstack([np.zeros_like(weights), weights]), np.append(0.0, intercept)
