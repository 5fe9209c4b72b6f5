"""The arguments of every command."""

import argparse
from collections.abc import Callable
from typing import Any

from .. import __version__
from .readers import SEPARATORS, Options

_DATA = "CSV or other delimited text, xlsx, xls, ods, Parquet or LIBSVM, compressed or not; - for standard input"
#: The role that each of these options gives to the columns that it names.
ROLES = {"numbers": "number", "categories": "category", "text": "text", "drop": "drop"}


def _fraction(text: str) -> float:
    if not 0 < (value := float(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


def _at_least(least: int) -> Callable[[str], int]:
    def count(text: str) -> int:
        if int(text) < least:
            raise argparse.ArgumentTypeError(f"{text} is less than {least}")
        return int(text)

    return count


def _encoding(name: str) -> str:
    try:
        "".encode(name)
    except (LookupError, ValueError):
        raise argparse.ArgumentTypeError(f"{name!r} is not an encoding; try utf-8, gbk or cp1252") from None
    return name


def _mark(names: dict[str, str]) -> dict[str, Any]:
    """An option that takes a character or its name."""

    def mark(text: str) -> str:
        if text not in {*names, *names.values()}:
            raise argparse.ArgumentTypeError(f"choose from {', '.join(names)}")
        return names.get(text, text)

    return {"type": mark, "metavar": f"{{{','.join(names)}}}"}


def _number_or_word(text: str) -> float | str | None:
    try:
        return float(text)
    except ValueError:
        return None if text.lower() == "none" else text


_SWITCH: dict[str, Any] = {"action": argparse.BooleanOptionalAction}
_COLUMNS: dict[str, Any] = {"nargs": "+", "action": "extend", "default": [], "metavar": "COLUMN"}
SETTINGS: dict[str, dict[str, Any]] = {
    "eta0": {"type": float, "metavar": "RATE", "help": "learning rate"},
    "max_iter": {"type": int, "metavar": "N", "help": "most epochs to train for"},
    "tol": {"type": _number_or_word, "help": "least improvement that counts; 'none' never stops for lack of one"},
    "n_iter_no_change": {"type": int, "metavar": "N", "help": "stop after this many epochs without improvement"},
    "margin": {"type": float, "help": "also update on rows that are right by no more than this"},
    "step": {"choices": ["capped", "fixed"], "help": "whether an update stops at the margin"},
    "keep": {"choices": ["average", "last", "best"], "help": "which weights to keep"},
    "multiclass": {"choices": ["joint", "ovr"], "help": "train the classes together, or each against the rest"},
    "scale": {**_SWITCH, "help": "standardise the columns"},
    "probability": {**_SWITCH, "help": "let the model give probabilities"},
    "shuffle": {**_SWITCH, "help": "shuffle the rows in each epoch"},
    "fit_intercept": {**_SWITCH, "help": "learn an intercept"},
    "random_state": {"type": int, "metavar": "SEED", "help": "seed of the shuffle, of --holdout and of --folds"},
    "penalty": {"choices": ["l2", "l1", "elasticnet"], "help": "regularisation"},
    "alpha": {"type": float, "help": "strength of the penalty"},
    "l1_ratio": {"type": float, "metavar": "SHARE", "help": "share of l1 in elasticnet"},
    "class_weight": {"choices": ["balanced"], "help": "give rare classes as much weight as common ones"},
    "early_stopping": {"action": "store_true", "help": "stop when accuracy on a validation set stops rising"},
    "validation_fraction": {"type": float, "metavar": "FRACTION", "help": "size of that set"},
    "n_jobs": {"type": int, "metavar": "N", "help": "threads for training"},
    "kernel": {"choices": ["rbf", "poly", "linear"], "help": "train a kernel perceptron"},
    "gamma": {"type": _number_or_word, "help": "scale of the rbf and poly kernels"},
    "degree": {"type": int, "metavar": "N", "help": "degree of the poly kernel"},
    "coef0": {"type": float, "help": "constant of the poly kernel"},
    "backend": {"choices": ["auto", "cython", "numpy"], "help": "which inner loops to run"},
}


def flag(setting: str) -> str:
    return "--" + setting.replace("_", "-")


def reading_options(args: argparse.Namespace) -> Options:
    return Options(*(getattr(args, name) for name in Options._fields))


def _add_settings(parser: argparse.ArgumentParser, *without: str) -> None:
    group = parser.add_argument_group("settings of the perceptron (the defaults are the library's)")
    group.add_argument("--classic", action="store_true", help="start from Rosenblatt's rule and nothing more")
    group.add_argument("--linear", action="store_true", help="let each number act along a line, and not a curve")
    for name, details in SETTINGS.items():
        if name not in without:
            group.add_argument(flag(name), default=argparse.SUPPRESS, **details)


def _add_target(parser: argparse.ArgumentParser, default: str) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--labels", metavar="FILE", help="a file with one label for each row of DATA")
    group.add_argument("--target", metavar="COLUMN", help=f"the labels' column, by name or from 1 (default: {default})")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--join", metavar="COLUMN", help="pair the rows with those of --labels by this identifier")
    group.add_argument("--no-join", dest="join", action="store_const", const=False, help="pair them by their order")


def _add_columns(parser: argparse.ArgumentParser) -> None:
    _add_target(parser, "the last")
    for name in ROLES:
        purpose = "leave out" if name == "drop" else f"read as {name}"
        parser.add_argument(f"--{name}", **_COLUMNS, help=f"columns to {purpose}")
    parser.add_argument("--match-case", action="store_true", help="keep Yes and yes apart in labels and categories")


def _add_output(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the predictions")
    group.add_argument("-o", "--output", metavar="FILE", help="a CSV file to write (default: standard output)")
    group.add_argument("--index", action="store_true", help="add the leading row number that pandas writes")
    group.add_argument("--keep-columns", **_COLUMNS, help="columns to copy from the input, such as an identifier")
    group.add_argument("--result-name", metavar="NAME", help="the heading of the predicted labels (default: result)")
    group.add_argument("--scores", action="store_true", help="add the scores behind each prediction")
    group.add_argument("--probabilities", action="store_true", help="add the probability of each class")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files (each is found out unless given)")
    group.add_argument("--header", **_SWITCH, help="whether the table's first row names its columns")
    group.add_argument("--encoding", type=_encoding, metavar="NAME", help="such as utf-8, gbk or cp1252")
    group.add_argument("--separator", **_mark(SEPARATORS))
    group.add_argument("--decimal", **_mark({"point": ".", "comma": ","}))
    group.add_argument("--date-order", choices=["dmy", "mdy"], help="whether 03/04/2021 has the day or the month first")
    group.add_argument("--sheet", metavar="NAME", help="the sheet of a workbook (default: the first)")
    group.add_argument("--skip", type=_at_least(0), metavar="N", help="leave out the first N lines of DATA")


def _add_model_and_data(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("model", metavar="MODEL", help="a file from train --model, or from model.save in Python")
    parser.add_argument("data", metavar="DATA", help=_DATA)
    _add_reading(parser)


def _add_language(parser: argparse.ArgumentParser, of_what: str) -> None:
    parser.add_argument("--lang", choices=["en", "zh"], default="en", help=f"the language of {of_what}")


def _train(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s DATA [--labels FILE | --target COLUMN] [--model FILE] [--predict FILE [-o FILE]] [options]"
    parser.add_argument("data", metavar="DATA", help=_DATA)
    _add_columns(parser)
    parser.add_argument("--model", metavar="FILE", help="save the model to this file")
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--holdout", type=_fraction, metavar="FRACTION", help="test on this share; train on the rest")
    group.add_argument("--folds", type=_at_least(2), metavar="K", help="cross-validate, then train on every row")
    parser.add_argument("--json", action="store_true", help="print the result of --holdout or --folds as JSON")
    parser.add_argument("--predict", metavar="FILE", help="predict the rows of this file")
    _add_output(parser)
    _add_settings(parser)
    _add_reading(parser)


def _predict(parser: argparse.ArgumentParser) -> None:
    _add_output(parser)
    _add_model_and_data(parser)


def _evaluate(parser: argparse.ArgumentParser) -> None:
    _add_model_and_data(parser)
    _add_target(parser, "as in training")
    parser.add_argument("--json", action="store_true", help="print one JSON object")


def _plot(parser: argparse.ArgumentParser) -> None:
    _add_model_and_data(parser)
    parser.add_argument("-o", "--output", metavar="FILE", required=True, help="the picture: .png, .svg, .pdf or .jpg")
    parser.add_argument(
        "--kind",
        choices=["regions", "data", "effect", "errors", "weights", "confusion"],
        help="what to draw (default: regions, or confusion where there are not two columns of numbers)",
    )
    parser.add_argument(
        "--features",
        nargs="+",
        metavar="COLUMN",
        help="the two columns on the axes, or the one whose effect is drawn (default: the most telling)",
    )
    _add_language(parser, "the picture")
    _add_target(parser, "as in training")


def _verify(parser: argparse.ArgumentParser) -> None:
    parser.usage = "%(prog)s [DATA] [options]"
    parser.add_argument("data", metavar="DATA", nargs="?", help=f"{_DATA} (default: iris)")
    _add_columns(parser)
    _add_settings(parser, "backend", "kernel", "gamma", "degree", "coef0")
    _add_reading(parser)


def _demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--out", metavar="DIR", help="write three pictures to this folder")
    _add_language(parser, "the report and the pictures")


#: Each command's summary, example and arguments.
_COMMANDS = {
    "train": (
        "train on a table, then save the model or predict",
        "train_data.csv --labels train_label.csv --predict test_data.csv -o result.csv --index",
        _train,
    ),
    "predict": ("predict a label for each row", "model.npz new.csv -o result.csv --keep-columns id", _predict),
    "evaluate": ("compare predictions with true labels", "model.npz test.csv --json", _evaluate),
    "plot": ("draw a model and its data", "model.npz data.csv -o regions.png", _plot),
    "verify": ("check that both backends train the same model, bit for bit", "data.csv --classic", _verify),
    "demo": ("learn to tell irises apart", "--out pictures", _demo),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="perceptron-ext",
        description="Train a perceptron on a table, and predict with it.",
        epilog="example:\n  perceptron-ext train train.csv --predict test.csv -o result.csv",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, (summary, example, add_arguments) in _COMMANDS.items():
        command = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  perceptron-ext {name} {example}",
            formatter_class=parser.formatter_class,
        )
        add_arguments(command)
    return parser
