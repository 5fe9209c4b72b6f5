"""Refusing, before any work, outputs that cannot be written or would destroy an input."""

import os
import sys

from ..exceptions import InputError


def is_standard_output(path: str | None) -> bool:
    return path in (None, "-", "/dev/stdout", "/dev/fd/1")


def check_paths(inputs: list[str | None], outputs: list[str | None]) -> None:
    """None is a file that was not asked for, and - a standard stream."""
    if inputs.count("-") > 1:
        raise InputError("Only one file can come from standard input.")
    taken = {_identity(path): "an input" for path in inputs if path is not None}
    for path in outputs:
        if path is None or is_standard_output(path):
            continue
        folder = os.path.dirname(os.path.realpath(path))
        if os.path.isdir(path) or not os.path.basename(path):
            raise InputError(f"{path or repr(path)} is a folder. Name a file to write.")
        if os.path.exists(path) and not os.path.isfile(path):
            continue  # a pipe or a device holds nothing to lose
        if not os.path.isdir(folder):
            raise InputError(f"{path} cannot be written: there is no folder {folder}.")
        if not os.access(folder, os.W_OK):
            raise InputError(f"{path} cannot be written: no permission to write in {folder}.")
        if (identity := _identity(path)) in taken:
            raise InputError(
                f"{path} is also {taken[identity]} of this command, and would be lost. Choose another name."
            )
        taken[identity] = "another output"


def _identity(path: str) -> object:
    """The same for every name of one file, links and redirected standard input included."""
    try:
        status = os.stat(sys.stdin.fileno() if path == "-" else path)
    except OSError:
        return os.path.normcase(os.path.realpath(path))
    return status.st_dev, status.st_ino
