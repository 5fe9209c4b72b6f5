"""The perceptron for raw tables and texts."""

import numbers
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, Self, TypeVar, cast

import numpy as np

from .._core.types import Array, Floats
from .._dual import KernelPerceptron
from .._estimator import Classifier
from .._linear.estimator import Perceptron
from .._model_file.contents import Contents, Parts
from .._validation.labels import as_labels, check_sample_weight, weighted_rows
from .._validation.settings import checked
from ..exceptions import InputError
from . import storage
from .balance import balanced
from .columns import Style
from .encoding import Inputs
from .errors import ColumnError, Key, quoted
from .model import TableModel
from .roles import Role, RoleName, checked_roles
from .shares import Effect, Shares
from .tables import Table, as_table
from .training import absent_labels, all_rows, classifier_settings, fit_classifier, is_scaled_here, learn_encoding

_Method = TypeVar("_Method", bound=Callable[..., Any])


class _OptionalMethod:
    """A method that exists only where the classifier has it, since scikit-learn asks with `hasattr`."""

    def __init__(self, method: Callable[..., Any]) -> None:
        self.method = method

    def __get__(self, owner: "TablePerceptron | None", kind: type) -> Any:
        if owner is None:
            return self.method
        classifier = owner.classifier if owner._model is None else owner._model.classifier
        if classifier is not None:
            getattr(classifier, self.method.__name__)
        return self.method.__get__(owner, kind)


def _if_classifier_has(method: _Method) -> _Method:
    return cast(_Method, _OptionalMethod(method))


class TablePerceptron(Classifier):
    """A perceptron for a raw table or raw texts. It gives each column a role, and encodes it.

    X is a pandas, Polars or Arrow table, a dict of columns, a list of dicts, a 2-D array, or a list of texts.

    Parameters
    ----------
    classifier : Perceptron, KernelPerceptron or None
        Its parameters are used, and it is not changed. None is the best default for the columns at hand.
    roles : dict or None
        `{column: "number" | "category" | "text" | "date" | "drop"}`, over what is inferred.
    curves : bool
        Let a number act through a piecewise-linear curve, rather than a straight line.

    Examples
    --------
    >>> texts = ["great kettle", "broke at once", "works great", "the lid broke"]
    >>> TablePerceptron().fit(texts, ["good", "bad", "good", "bad"]).predict(["It broke."]).tolist()
    ['bad']
    """

    _model: TableModel | None = None
    _match_case = False  # whether categories that differ only in case stay apart; the command line sets it
    _routed: ClassVar = {
        "fit": ("sample_weight",),
        "partial_fit": ("classes", "sample_weight"),
        "score": ("sample_weight",),
    }

    def __init__(
        self,
        classifier: Perceptron | KernelPerceptron | None = None,
        roles: Mapping[Any, RoleName | Role] | None = None,
        curves: bool = True,
    ) -> None:
        self.classifier = classifier
        self.roles = roles
        self.curves = curves

    def _template(self) -> Perceptron | KernelPerceptron:
        if self.classifier is None:
            return Perceptron()
        if not isinstance(self.classifier, Perceptron | KernelPerceptron):
            raise InputError(
                f"classifier must be a Perceptron, a KernelPerceptron or None, not {quoted(self.classifier)}."
            )
        return self.classifier

    def _style(self, template: Perceptron | KernelPerceptron) -> Style:
        if not isinstance(self.curves, bool | np.bool_):
            raise InputError(f"curves must be True or False, not {quoted(self.curves)}.")
        n_jobs = checked("n_jobs", template.n_jobs)
        scaled, scales_mixed = is_scaled_here(template), template.scale is True
        return Style(bool(self.curves), scaled, self._match_case, template.backend, n_jobs, scales_mixed)

    def _start(self, table: Table, y: Any, sample_weight: Any) -> tuple[TableModel, Inputs, Array, Floats | None]:
        """A model with its encoding and an untrained classifier, and the rows whose weight is not zero."""
        template = self._template()
        if not table.n_rows:
            raise InputError("X has no rows: 0 sample(s) while a minimum of 1 is required.")
        y, weights = as_labels(y, table.n_rows), check_sample_weight(sample_weight, table.n_rows)
        if (rows := weighted_rows(weights)) is not None and weights is not None:
            if not len(rows):
                raise InputError("Every row has the weight zero, so there is nothing to learn from.")
            y, weights = y[rows], weights[rows]
        try:
            encoding, inputs = learn_encoding(table, checked_roles(self.roles, table.keys), rows, self._style(template))
        except ColumnError as error:
            if rows is not None and error.row is not None:
                error.row = int(rows[error.row])
            raise
        encoding = balanced(encoding, inputs, y, template.backend)
        return TableModel(encoding, type(template)(**classifier_settings(template, encoding))), inputs, y, weights

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn the roles and the encoding, and train. If it fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : a table, or a list of texts
        y : one label for each row, of any sortable kind
        sample_weight : a factor on each row's updates; a row of weight zero gives only its label to `classes_`
        """
        table = as_table(X)
        model, inputs, trained, weights = self._start(table, y, sample_weight)
        absent = trained[:0]
        if len(trained) < table.n_rows:
            absent = absent_labels(as_labels(y, table.n_rows), trained, model.classifier.backend)
        classifier = fit_classifier(model.classifier, model.encoding, inputs, trained, weights, absent)
        self._model = TableModel(model.encoding, classifier)
        return self

    @_if_classifier_has
    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows, in order, with the encoding of `fit` or else of the first batch.

        Categories and words that the encoding lacks count as nothing, so a first batch should be large and varied.
        """
        model, table = self._model, as_table(X)
        if model is None:
            if table.n_rows == 1:
                raise InputError(
                    "The first batch sets the encoding of the columns, and 1 sample cannot show it. Start with "
                    "a large and varied batch; later ones may be of any size."
                )
            model, inputs, y, sample_weight = self._start(table, y, sample_weight)
        else:
            model.classifier.set_params(**classifier_settings(self._template(), model.encoding))
            inputs = model.encoding.read(table, model.classifier.n_jobs)
        model.classifier.partial_fit(all_rows(model.encoding, inputs, model.classifier), y, classes, sample_weight)
        if model.classifier.__sklearn_is_fitted__():
            self._model = model
        return self

    def predict(self, X: Any) -> Array:
        """The class of each row. Columns are matched by name, and an unseen category or word counts as nothing."""
        model = self._model or self._fitted()
        return model.apply(model.classifier.predict, X)

    def decision_function(self, X: Any) -> Floats:
        """The scores: one for each row with two classes, else one for each row and class."""
        model = self._fitted()
        return model.apply(model.classifier.decision_function, X)

    @_if_classifier_has
    def predict_proba(self, X: Any) -> Floats:
        """The probability of each class for each row, in the order of `classes_`."""
        model = self._fitted()
        return model.apply(model.classifier.predict_proba, X)

    @_if_classifier_has
    def predict_log_proba(self, X: Any) -> Floats:
        """The logarithm of `predict_proba`."""
        model = self._fitted()
        return model.apply(model.classifier.predict_log_proba, X)

    def _shares(self, error: type[Exception] = InputError) -> Shares:
        if not isinstance(self._fitted().classifier, Perceptron):
            raise error("A KernelPerceptron's score is no sum over columns, so a column has no share of it.")
        return Shares(self._fitted())

    def explain(self, X: Any) -> Floats:
        """Each column's share of each row's score, and last the baseline, which is the score of a typical row.

        The shape is (rows, columns + 1), with a third axis for the classes if there are more than two. The sum along
        the second axis is `decision_function(X)`, up to rounding.
        """
        return self._fitted().apply(self._shares().explain, X, sparse=True)

    def effects(self, column: Key, n_terms: int = 20) -> list[Effect]:
        """How a column moves the score: a number's curve, a category's bars, or the parts of a date.

        For a text, its `n_terms` strongest terms for each class. A dropped column has no effects.
        """
        keys = self._fitted().encoding.keys
        if column not in keys:
            raise InputError(f"The model has no column {column!r}. It has {quoted(keys)}.")
        if not isinstance(n_terms, numbers.Integral) or n_terms < 1:
            raise InputError(f"n_terms must be a whole number of at least 1, not {quoted(n_terms)}.")
        return self._shares().effects(keys.index(column), n_terms)

    @property
    def feature_importances_(self) -> Floats:
        """For each column, the standard deviation of its share of the score, scaled so that they add up to 1."""
        return self._shares(AttributeError).importances()

    @property
    def roles_(self) -> dict[Key, Role]:
        """For each column, by its name or else its position, the `role` that it got and the `reason`."""
        return {column.key: column.role for column in self._fitted().encoding.columns}

    @property
    def classifier_(self) -> Perceptron | KernelPerceptron:
        """The classifier that was trained on the encoded columns."""
        return self._fitted().classifier

    def _columns(self, X: Any) -> dict[Key, Array]:
        """For the plots: X as the model reads it."""
        return self._fitted().plain_columns(X)

    def _unseen(self, X: Any) -> dict[Key, str]:
        """For the command line's warning: a category that training never saw, from each column that has one."""
        return self._fitted().unseen(X)

    def _describe(self) -> Parts:
        return storage.describe(self._fitted())

    def _restore(self, contents: Contents) -> None:
        self._model = storage.restore(contents)

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `partial_fit`."""
        return self._request("partial_fit", aliases)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = False
        tags.input_tags.allow_nan = tags.input_tags.string = True
        return tags
