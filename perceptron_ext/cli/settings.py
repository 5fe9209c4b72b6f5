"""The estimator that the flags ask for."""

from argparse import Namespace
from typing import Any

import perceptron_ext

from ..exceptions import InputError
from .parser import SETTINGS, flag


def build_estimator(args: Namespace) -> Any:
    settings = {name: value for name, value in vars(args).items() if name in SETTINGS}
    kind = getattr(perceptron_ext, "KernelPerceptron" if "kernel" in settings else "Perceptron")
    for name in sorted(settings.keys() - kind().get_params().keys()):
        raise InputError(f"{flag(name)} {'does not apply with' if 'kernel' in settings else 'needs'} --kernel.")
    return kind.classic(**settings) if args.classic else kind(**settings)
