"""The verify command."""

import time
import warnings
from argparse import Namespace
from typing import Any

import numpy as np

from .. import datasets, verify
from .._verify import Report
from ..exceptions import ConvergenceWarning, InputError
from .parser import ROLES
from .paths import check_paths
from .settings import build_classifier, build_table_model


def run(args: Namespace) -> int:
    if args.data is not None:
        report = _verify_file(args)
    elif args.labels or args.target or any(getattr(args, option) for option in ROLES):
        raise InputError("Labels and columns can be chosen only with DATA, which comes first.")
    else:
        report = _verify_matrix(*datasets.load_iris(), args)
    print(report)
    return 0 if report.identical else 1


def _verify_matrix(X: Any, y: Any, args: Namespace) -> Report:
    return verify(
        X, y, **{name: value for name, value in build_classifier(args).get_params().items() if name != "backend"}
    )


def _verify_file(args: Namespace) -> Report:
    """A table is encoded on each backend too."""
    from .training_set import read_training_set  # only a file needs more than NumPy

    check_paths([args.data, args.labels], [])
    data = read_training_set(args)
    rows = data.labelled_rows()
    X, y = data.features(rows), data.targets(rows)
    if not data.positions:
        return _verify_matrix(X, y, args)
    results, seconds = [], []
    for backend in ("cython", "numpy"):
        model = build_table_model(build_classifier(args).set_params(backend=backend), data.roles, args)
        start = time.perf_counter()
        with data.locating(rows), warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(X, y)
        seconds.append(time.perf_counter() - start)
        learnt = {name: getattr(model.classifier_, name) for name in ("coef_", "intercept_", "errors_", "n_updates_")}
        results.append(learnt | {"decision_function": model.decision_function(X), "predict": model.predict(X)})
    return Report(tuple(name for name in results[0] if not np.array_equal(*(each[name] for each in results))), *seconds)
