"""The linear perceptron."""

import copy
import operator
from typing import Any, ClassVar, Self, Unpack

import numpy as np

from .._core import backend_for
from .._core.arithmetic import running_total
from .._core.types import Array, Floats
from .._training.probability import Probabilistic
from .._training.problem import prepare
from .._training.scaling import Moments
from .._validation.labels import as_labels, encode
from .._validation.settings import (
    CLASSIC,
    VERSION_1,
    BackendName,
    ClassWeight,
    Keep,
    Multiclass,
    Penalty,
    PerceptronParameters,
    Seed,
    Settings,
    Step,
    check_settings,
)
from ..exceptions import InputError
from .base import LinearClassifier
from .fit import fit_linear
from .plan import Plan, initial_weights
from .stream import learn_batch

_parameters = operator.attrgetter(*Settings._fields)


class Perceptron(LinearClassifier, Probabilistic):
    """A linear classifier that is good by default, and gives the same bits on every machine.

    `Perceptron.classic()` is the textbook algorithm.

    Parameters
    ----------
    scale : bool
        Train as if the columns were rescaled. X is not copied, and `coef_` is in raw units.
    margin : float
        Update also on a row that is right by no more than this, in units of `eta0` times the mean squared length
        of a scaled row (and times the mean sample weight).
    keep : {"average", "last", "best"}
        Return the mean of the weights over all steps, the last weights, or the epoch's weights with the fewest
        training errors (the pocket algorithm).
    multiclass : {"joint", "ovr"}
        Raise the true class and lower its strongest rival, or train each class against the rest.
    step : {"capped", "fixed"}
        Never move a row past the margin, or always take a full step of `eta0`.
    probability : bool
        Fit the temperature that `predict_proba` needs. It never changes the weights.
    eta0 : float
        The learning rate.
    max_iter : int
        The most epochs.
    tol : float or None
        An epoch is progress if it cuts the fewest mistakes so far by this share. None never stops for lack of it.
    n_iter_no_change : int or None
        The epochs without progress before stopping. None chooses: few on large, noisy data, and more where epochs
        are cheap or the data looks separable.
    shuffle : bool
        Visit the rows in a fresh order each epoch.
    random_state : int, None, RandomState or Generator
        The seed of the shuffle and of the validation split.
    fit_intercept : bool
        Learn a bias. Without one, no column is centred.
    penalty : {None, "l2", "l1", "elasticnet"}
        Shrink the scaled weights. "l1" makes some exactly zero.
    alpha : float
        The strength of the penalty.
    l1_ratio : float
        The share of l1 in "elasticnet".
    class_weight : None, "balanced" or dict
        A factor on the sample weights of each class.
    early_stopping : bool
        Hold out rows, stop by the errors on them, and return the weights that did best there.
    validation_fraction : float
        The share of each class that is held out.
    warm_start : bool
        Start `fit` from the present weights.
    n_jobs : int or None
        The most threads. None uses the cores that help. It never changes a result.
    verbose : int
        Show progress.
    backend : {"auto", "cython", "numpy"}
        Which inner loops run. It never changes a result.

    Examples
    --------
    >>> model = Perceptron.classic().fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.coef_, model.intercept_, model.errors_
    (array([[1., 1.]]), array([-3.]), [2, 1, 1, 2, 1, 0])
    """

    _classes_ahead: Any = None  # the `classes` of a first batch that had nothing to learn from
    _version_1_parameters: ClassVar = VERSION_1
    _routed: ClassVar = {
        "fit": ("coef_init", "intercept_init", "sample_weight"),
        "partial_fit": ("classes", "sample_weight"),
        "score": ("sample_weight",),
    }

    def __init__(
        self,
        *,
        scale: bool = True,
        margin: float = 1.0,
        keep: Keep = "average",
        multiclass: Multiclass = "joint",
        step: Step = "capped",
        probability: bool = True,
        eta0: float = 1.0,
        max_iter: int = 1000,
        tol: float | None = 0.02,
        n_iter_no_change: int | None = None,
        shuffle: bool = True,
        random_state: Seed = 0,
        fit_intercept: bool = True,
        penalty: Penalty | None = None,
        alpha: float = 1e-4,
        l1_ratio: float = 0.15,
        class_weight: ClassWeight = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        warm_start: bool = False,
        n_jobs: int | None = None,
        verbose: int = 0,
        backend: BackendName = "auto",
    ) -> None:
        self.scale = scale
        self.margin = margin
        self.keep = keep
        self.multiclass = multiclass
        self.step = step
        self.probability = probability
        self.eta0 = eta0
        self.max_iter = max_iter
        self.tol = tol
        self.n_iter_no_change = n_iter_no_change
        self.shuffle = shuffle
        self.random_state = random_state
        self.fit_intercept = fit_intercept
        self.penalty = penalty
        self.alpha = alpha
        self.l1_ratio = l1_ratio
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.warm_start = warm_start
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.backend = backend

    @classmethod
    def classic(cls, **overrides: Unpack[PerceptronParameters]) -> Self:
        """Rosenblatt's rule and nothing more: no scaling, margin, averaging, shuffling or stopping rule."""
        return cls(**{**CLASSIC, **overrides})

    def _settings(self) -> Settings:
        return check_settings(_parameters(self), _DEFAULTS if self.scale is True else _CLASSIC)

    def fit(self, X: Any, y: Any, coef_init: Any = None, intercept_init: Any = None, sample_weight: Any = None) -> Self:
        """Train from scratch, or from the given weights. If it fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : array, list of rows, DataFrame or SciPy sparse matrix
        y : one label for each row, of any sortable kind
        coef_init, intercept_init : the weights to start from, shaped as `coef_` and `intercept_`
        sample_weight : a factor on each row's updates; zero is the same as dropping the row
        """
        self._model = fit_linear(self._plan(X, y, coef_init, intercept_init, sample_weight))
        return self

    def _plan(self, X: Any, y: Any, coef: Any = None, intercept: Any = None, sample_weight: Any = None) -> Plan:
        settings = self._settings()
        backend = backend_for(settings.backend)
        problem = prepare(X, y, sample_weight, settings, backend)
        initial = initial_weights(problem, self._model if settings.warm_start else None, coef, intercept)
        return Plan(problem, settings, backend, initial)

    def partial_fit(self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None) -> Self:
        """Make one pass over the rows, in order. How a stream is cut into batches never changes the model.

        Without `classes`, a new class joins at its first row; with them, an unknown label is an error.
        A batch that is refused changes nothing.
        """
        model = self._model
        if model is not None and (stream := model.stream) is not None and stream.settings == _parameters(self):
            plain = sample_weight is None and (classes is None or stream.was_told(classes))
            if plain and stream.learn_row(model, X, y):
                return self
            settings = stream.settings
        else:
            settings = self._settings()
        if model is None and classes is None:
            classes = self._classes_ahead
        self._model = learn_batch(model, settings, X, y, classes, sample_weight)
        if self._model is None:
            self._classes_ahead = copy.copy(classes)
        return self

    def predict(self, X: Any) -> Array:
        """The class of each row. A score of zero gives `classes_[0]`, and equal scores give the first class."""
        model = self._model
        if model is not None and (label := model.classify_row(self.backend, X)) is not None:
            return label
        predictor, X, names = self._predictor(X)
        return predictor.classify(X, names, self.n_jobs)

    def decision_function(self, X: Any) -> Floats:
        """The scores: one for each row with two classes, else one for each row and class."""
        return self._scores(X, self.n_jobs)

    def loss(self, X: Any, y: Any) -> float:
        """The perceptron criterion: minus the sum of `y * score` over the misclassified rows.

        With more than two classes it is summed over the classifiers or, for the joint rule, is the sum of the amounts
        by which wrong classes outscore true ones.
        """
        scores = self.decision_function(X)
        found, codes = encode(as_labels(y, len(scores)), backend_for(self.backend))
        numbers = {label: number for number, label in enumerate(self.classes_.tolist())}
        if unknown := [label for label in found.tolist() if label not in numbers]:
            raise InputError(f"y holds {unknown[0]!r}, which is not among the classes {list(numbers)}.")
        labels = np.array([numbers[label] for label in found.tolist()], np.intp)[codes]
        if scores.ndim == 1:
            shortfalls = scores * (1 - 2 * labels)
        elif self.multiclass == "joint":
            shortfalls = scores.max(axis=1) - scores[np.arange(len(labels)), labels]
        else:
            scores[np.arange(len(labels)), labels] *= -1
            shortfalls = scores.ravel()
        return float(running_total(np.maximum(shortfalls, 0)))

    def set_partial_fit_request(self, **aliases: bool | str | None) -> Self:
        """Say which metadata scikit-learn's meta-estimators pass to `partial_fit`."""
        return self._request("partial_fit", aliases)

    @property
    def coef_(self) -> Floats:
        """The weights in the units of the raw X: one row for two classes, else one for each class."""
        return self._fitted().coefficients()[:-1].T

    @coef_.setter
    def coef_(self, value: Any) -> None:
        self._fitted().assign(np.asarray(value), None, "coef_")

    @property
    def intercept_(self) -> Floats:
        """The bias of each row of `coef_`."""
        return self._fitted().coefficients()[-1]

    @intercept_.setter
    def intercept_(self, value: Any) -> None:
        self._fitted().assign(None, np.asarray(value), "intercept_")

    @property
    def scale_(self) -> Floats:
        """What training divided each column by; 1 where it did not scale or use the column."""
        scaling = self._fitted().state.scaling
        return np.ones(self.n_features_in_) if scaling is None else 1 / np.where(scaling.factor, scaling.factor, 1)

    @property
    def feature_importances_(self) -> Floats:
        """Each column's share of the scores' spread: its weight times its standard deviation. No unit changes it.

        With more than two classes, a column's weight is the length of its column of `coef_`. Columns that share a
        scale, as TF-IDF's do, are compared by their weights alone. The shares add up to 1.
        """
        state, effects = self._fitted().state, np.array(self.coef_)
        if state.scaling is None:
            raise AttributeError("feature_importances_ needs the columns' deviations, so train with scale=True.")
        if state.statistics is not None:
            with np.errstate(all="ignore"):
                columns = np.arange(self.n_features_in_, dtype=np.intp)
                effects *= np.sqrt(Moments(state.statistics, state.rows_seen, columns).variances())
        effects /= np.abs(effects).max() or 1
        spreads = np.sqrt(running_total(effects * effects))
        return spreads / (running_total(spreads) or 1)


# The constructor's own default objects, which `check_settings` recognises by identity and need not check.
_DEFAULTS, _CLASSIC = (Settings._make(_parameters(make())) for make in (Perceptron, Perceptron.classic))
