"""The kernel perceptron."""

from typing import Any, ClassVar, Literal, Self, TypeAlias, Unpack, get_args

import numpy as np

from .._core import backend_for
from .._core.kernels import KERNELS
from .._core.types import Array, Floats, Indices, Matrix
from .._estimator import Classifier
from .._model_file.contents import Contents, Parts
from .._training.observer import Observer
from .._training.probability import Probabilistic
from .._training.problem import prepare
from .._validation.features import as_matrix, check_columns
from .._validation.settings import (
    CLASSIC,
    COUNT,
    DEFAULTS,
    NOT_NEGATIVE,
    POSITIVE,
    REAL,
    VERSION_1,
    BackendName,
    ClassWeight,
    Keep,
    Kind,
    Multiclass,
    Seed,
    Settings,
    SharedParameters,
    check_settings,
    checked,
    choice,
)
from . import storage
from .fit import fit_kernel
from .model import MAX_DEGREE, KernelModel
from .precomputed import check_finite
from .training import KernelSettings

Kernel: TypeAlias = Literal["rbf", "poly", "linear", "precomputed"]
KernelStep: TypeAlias = Literal["auto", "capped", "fixed"]
Gamma: TypeAlias = float | Literal["scale", "auto"]

KINDS = {
    "kernel": choice(*KERNELS),
    "gamma": Kind(
        lambda value: value in ("scale", "auto") if isinstance(value, str) else POSITIVE.accepts(value),
        f"'scale', 'auto' or {POSITIVE.wording}",
        lambda value: str(value) if isinstance(value, str) else float(value),
    ),
    "degree": Kind(
        lambda value: COUNT.accepts(value) and value <= MAX_DEGREE, f"a whole number from 1 to {MAX_DEGREE}", int
    ),
    "coef0": REAL,
    "cache_size": NOT_NEGATIVE,
    "step": choice(*get_args(KernelStep)),
}


class KernelParameters(SharedParameters, total=False):
    """The parameters of `KernelPerceptron`."""

    kernel: Kernel
    gamma: Gamma
    degree: int
    coef0: float
    cache_size: float
    step: KernelStep


class KernelPerceptron(Classifier, Probabilistic):
    """The dual form of the perceptron, which a kernel lets draw curved boundaries.

    A row's score is the sum, over the support rows, of a coefficient times the kernel of the two, plus the intercept.
    `KernelPerceptron.classic()` is the textbook algorithm.

    Parameters
    ----------
    kernel : {"rbf", "poly", "linear", "precomputed"}
        `exp(-gamma * |a - b|²)`, `(gamma * a·b + coef0) ** degree` or `a·b`, of scaled rows. With "precomputed", X
        holds the kernel of each row with each training row, and is symmetric in `fit`.
    gamma : "scale", "auto" or float
        "scale" suits the mean squared length of a scaled row, and "auto" is 1 over the number of columns.
    degree : int
    coef0 : float
    scale : bool
        Rescale the columns, as `Perceptron` does, before the kernel sees them. A precomputed kernel is never scaled.
    margin : float
        Update also on a row that is right by no more than this, in units of `eta0` times (1 for the intercept plus
        the mean kernel of a row with itself), and times the mean sample weight.
    step : {"auto", "capped", "fixed"}
        As in `Perceptron`. "auto" caps the steps of "linear" and "poly", whose rows can be long, and not the others'.
        Unless it is "fixed", the scaling resists wild values.
    tol : float or None
        An epoch is progress if it cuts the fewest mistakes so far by this share. None never stops for lack of it.
    n_iter_no_change : int or None
        The epochs without progress before stopping; None chooses as `Perceptron` does. Both defaults are less
        patient than `Perceptron`'s, since a kernel can always go on cutting mistakes by learning the noise.
    cache_size : float
        The megabytes that training may spend on saving work. It never changes a result.
    keep, multiclass, probability, eta0, max_iter, shuffle, random_state, fit_intercept
        As in `Perceptron`.
    class_weight, early_stopping, validation_fraction, n_jobs, verbose, backend
        As in `Perceptron`.

    Examples
    --------
    >>> model = KernelPerceptron.classic(kernel="linear").fit([[3, 3], [4, 3], [1, 1]], [1, 1, -1])
    >>> model.alpha_, model.intercept_
    (array([2., 0., 5.]), array([-3.]))
    """

    _model: KernelModel | None = None
    _version_1_parameters: ClassVar = VERSION_1

    def __init__(
        self,
        kernel: Kernel = "rbf",
        *,
        gamma: Gamma = "scale",
        degree: int = 3,
        coef0: float = 1.0,
        scale: bool = True,
        margin: float = 0.25,
        keep: Keep = "average",
        multiclass: Multiclass = "joint",
        step: KernelStep = "auto",
        probability: bool = True,
        eta0: float = 1.0,
        max_iter: int = 1000,
        tol: float | None = 0.3,
        n_iter_no_change: int | None = 3,
        shuffle: bool = True,
        random_state: Seed = 0,
        fit_intercept: bool = True,
        class_weight: ClassWeight = None,
        early_stopping: bool = False,
        validation_fraction: float = 0.1,
        cache_size: float = 200.0,
        n_jobs: int | None = None,
        verbose: int = 0,
        backend: BackendName = "auto",
    ) -> None:
        self.kernel = kernel
        self.gamma = gamma
        self.degree = degree
        self.coef0 = coef0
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
        self.class_weight = class_weight
        self.early_stopping = early_stopping
        self.validation_fraction = validation_fraction
        self.cache_size = cache_size
        self.n_jobs = n_jobs
        self.verbose = verbose
        self.backend = backend

    @classmethod
    def classic(cls, **overrides: Unpack[KernelParameters]) -> Self:
        """The textbook's dual rule and nothing more: no scaling, margin, averaging, shuffling or stopping rule."""
        return cls(**{**CLASSIC, **overrides})

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Train from scratch. If it fails or is interrupted, the model stays as it was.

        Parameters
        ----------
        X : array, list of rows, DataFrame or SciPy sparse matrix
        y : one label for each row, of any sortable kind
        sample_weight : a factor on each row's updates; zero is the same as dropping the row
        """
        return self._fit(X, y, sample_weight)

    def _fit(self, X: Any, y: Any, sample_weight: Any = None, observer: Observer | None = None) -> Self:
        """`fit`, and the hook of the trace: an observer is told of each update, and nothing is warned of."""
        own = KernelSettings._make(checked(name, getattr(self, name), kind) for name, kind in KINDS.items())
        capped = own.step == "capped" or (own.step == "auto" and own.kernel in ("linear", "poly"))
        shared = vars(self) | {"step": "capped" if capped else "fixed"}
        settings = check_settings(tuple(map(shared.get, Settings._fields, _DEFAULTS)), _DEFAULTS)
        backend = backend_for(settings.backend)
        self._model = fit_kernel(prepare(X, y, sample_weight, settings, backend), settings, own, backend, observer)
        return self

    def _checked(self, X: Any) -> tuple[Matrix, Array | None]:
        model = self._fitted()
        X, names = as_matrix(X)
        if model.kernel == "precomputed" and X.shape[1] != model.n_columns:  # scikit-learn expects NaN named first
            check_finite(X, names, backend_for(self.backend), self.n_jobs)
        check_columns(X, names, model.n_columns, model.names, "KernelPerceptron")
        return X, names

    def predict(self, X: Any) -> Array:
        """The class of each row. A score of zero gives `classes_[0]`, and equal scores give the first class."""
        return self._fitted().classify(backend_for(self.backend), *self._checked(X), self.n_jobs)

    def decision_function(self, X: Any) -> Floats:
        """The scores: one for each row with two classes, else one for each row and class."""
        return self._fitted().scores(backend_for(self.backend), *self._checked(X), self.n_jobs)

    @property
    def alpha_(self) -> Floats:
        """The textbook's α: each training row's coefficient without its sign. With many classes, a row for each."""
        alpha = np.abs(self._fitted().weights()[:-1].T)
        return alpha[0] if len(alpha) == 1 else alpha

    @property
    def support_(self) -> Indices:
        """The numbers of the training rows whose α is not zero. The model keeps no others."""
        return self._fitted().support.copy()

    @property
    def dual_coef_(self) -> Floats:
        """α times y for the support rows: one row for two classes, else one for each class."""
        return self._fitted().coefficients.T.copy()

    @property
    def intercept_(self) -> Floats:
        """The bias of each row of `dual_coef_`."""
        return self._fitted().intercept.copy()

    @property
    def gamma_(self) -> float:
        """The number that `gamma` stood for in training."""
        return self._fitted().gamma

    def _describe(self) -> Parts:
        return storage.describe(self._fitted())

    def _restore(self, contents: Contents) -> None:
        self._model = storage.restore(contents)

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.pairwise = self.kernel == "precomputed"
        return tags


# The constructor's own default objects, which `check_settings` recognises by identity and need not check.
_DEFAULTS = Settings._make(map(vars(KernelPerceptron(step="fixed")).get, Settings._fields, DEFAULTS))
