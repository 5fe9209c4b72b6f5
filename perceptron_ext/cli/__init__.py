"""The `perceptron-ext` command. Each subcommand is a module, imported only when it runs."""

import importlib
import io
import os
import sys
import warnings
from collections.abc import Sequence

from ..exceptions import PerceptronError
from .parser import build_parser

__all__ = ["main"]


def main(argv: Sequence[str] | None = None) -> int:
    """Run the command line.

    Parameters
    ----------
    argv : sequence of str, optional
        The arguments, by default those of the process.

    Returns
    -------
    int
        The exit status: 0 for success, 1 for bad input or backends that differ, and 2 for bad arguments.
    """
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = build_parser().parse_args(argv)
    except SystemExit as stop:
        return int(stop.code or 0)
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_, **__: print(f"warning: {message}", file=sys.stderr)
            command = importlib.import_module(f"{__name__}.{args.command}")
            status = command.run(args.out, args.lang) if args.command == "demo" else command.run(args)
        sys.stdout.flush()
        return status
    except BrokenPipeError:  # the reader has had enough, as `head` does; keep Python's last flush quiet too
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    except KeyboardInterrupt:
        return 130
    except PerceptronError as error:
        message = str(error)
    except OSError as error:
        message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
    except MemoryError:
        message = "there is not enough memory. Use fewer rows, columns or classes."
    print(f"perceptron-ext: error: {message}", file=sys.stderr)
    return 1
