"""The verify command."""

from argparse import Namespace

from .. import datasets, verify
from ..exceptions import InputError
from .paths import check_paths
from .settings import build_estimator


def run(args: Namespace) -> int:
    settings = build_estimator(args).get_params()
    del settings["backend"]
    if args.data is not None:
        from .inputs import load_training_set  # only a file needs more than NumPy

        check_paths([args.data, args.labels], [])
        X, y = load_training_set(args).rows()
    elif args.labels or args.target or args.drop or args.categories or args.numbers:
        raise InputError("Labels and columns can be chosen only with DATA, which comes first.")
    else:
        X, y = datasets.load_iris()
    report = verify(X, y, **settings)
    print(report)
    return 0 if report.identical else 1
