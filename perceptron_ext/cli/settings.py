"""The estimator that the flags ask for."""

from argparse import Namespace
from typing import Any

import perceptron_ext

from ..exceptions import InputError
from .parser import SETTINGS, flag


def build_classifier(args: Namespace) -> Any:
    settings = {name: value for name, value in vars(args).items() if name in SETTINGS}
    kind = getattr(perceptron_ext, "KernelPerceptron" if "kernel" in settings else "Perceptron")
    for name in sorted(settings.keys() - kind().get_params().keys()):
        raise InputError(f"{flag(name)} {'does not apply with' if 'kernel' in settings else 'needs'} --kernel.")
    if getattr(args, "probabilities", False) and not settings.setdefault("probability", True):
        raise InputError("--probabilities cannot go with --no-probability.")
    return kind.classic(**settings) if args.classic else kind(**settings)


def build_table_model(classifier: Any, roles: dict[Any, Any], args: Namespace) -> Any:
    curves = not (args.linear or args.classic or "kernel" in args)
    model = perceptron_ext.TablePerceptron(classifier, roles or None, curves)
    model._match_case = args.match_case
    return model
