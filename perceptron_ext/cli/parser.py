"""The arguments of every command."""

import argparse
from typing import Any

from .. import __version__
from .readers import SEPARATORS

_DATA = "CSV, TSV, space-separated, LIBSVM or xlsx file, gzipped or not; - for standard input"


def _fraction(text: str) -> float:
    if not 0 < (value := float(text)) < 1:
        raise argparse.ArgumentTypeError(f"{text} is not between 0 and 1")
    return value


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
SETTINGS: dict[str, dict[str, Any]] = {
    "eta0": {"type": float, "metavar": "RATE", "help": "learning rate"},
    "max_iter": {"type": int, "metavar": "N", "help": "most epochs to train for"},
    "tol": {"type": _number_or_word, "help": "least improvement that counts; 'none' never stops for lack of one"},
    "n_iter_no_change": {"type": int, "metavar": "N", "help": "stop after this many epochs without improvement"},
    "margin": {"type": float, "help": "also update on rows that are right by no more than this"},
    "keep": {"choices": ["average", "last", "best"], "help": "which weights to keep"},
    "multiclass": {"choices": ["joint", "ovr"], "help": "train the classes together, or each against the rest"},
    "scale": {**_SWITCH, "help": "standardise the columns"},
    "shuffle": {**_SWITCH, "help": "shuffle the rows in each epoch"},
    "fit_intercept": {**_SWITCH, "help": "learn an intercept"},
    "random_state": {"type": int, "metavar": "SEED", "help": "seed of the shuffle and of --holdout"},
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


def _add_settings(parser: argparse.ArgumentParser, *without: str) -> None:
    group = parser.add_argument_group("settings of the perceptron (the defaults are the library's)")
    group.add_argument("--classic", action="store_true", help="start from Rosenblatt's rule and nothing more")
    for name, details in SETTINGS.items():
        if name not in without:
            group.add_argument(flag(name), default=argparse.SUPPRESS, **details)


def _add_target(parser: argparse.ArgumentParser, default: str) -> None:
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--labels", metavar="FILE", help="a file with one label for each row of DATA")
    group.add_argument("--target", metavar="COLUMN", help=f"the labels' column, by name or from 1 (default: {default})")


def _add_columns(parser: argparse.ArgumentParser) -> None:
    _add_target(parser, "the last")
    for name, text in [("drop", "leave out"), ("categories", "read as categories"), ("numbers", "read as numbers")]:
        parser.add_argument(
            f"--{name}", nargs="+", action="extend", default=[], metavar="COLUMN", help=f"columns to {text}"
        )
    parser.add_argument("--match-case", action="store_true", help="keep Yes and yes apart in labels and categories")


def _add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "-o", "--output", metavar="FILE", help="CSV file for the predictions (default: standard output)"
    )
    parser.add_argument("--scores", action="store_true", help="add the scores behind each prediction")
    parser.add_argument("--index", action="store_true", help="add the leading row number that pandas writes")


def _add_reading(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("reading files (each is found out unless given)")
    group.add_argument("--header", **_SWITCH, help="whether the table's first row names its columns")
    group.add_argument("--encoding", type=_encoding, metavar="NAME", help="such as utf-8, gbk or cp1252")
    group.add_argument("--separator", **_mark(SEPARATORS))
    group.add_argument("--decimal", **_mark({"point": ".", "comma": ","}))
    group.add_argument("--sheet", metavar="NAME", help="the sheet of an xlsx file (default: the first)")


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="perceptron-ext",
        description="Train a perceptron on a table, and predict with it.",
        epilog="example:\n  perceptron-ext train train.csv --predict test.csv -o result.csv",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    commands = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")

    def command(name: str, summary: str, example: str, with_model: bool = False) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name,
            help=summary,
            description=f"{summary[0].upper()}{summary[1:]}.",
            epilog=f"example:\n  perceptron-ext {name} {example}",
            formatter_class=parser.formatter_class,
        )
        if with_model:
            sub.add_argument("model", metavar="MODEL", help="a file from train --model, or from model.save in Python")
            sub.add_argument("data", metavar="DATA", help=_DATA)
            _add_reading(sub)
        return sub

    train = command(
        "train",
        "train on a table, then save the model or predict",
        "train_data.csv --labels train_label.csv --predict test_data.csv -o result.csv --index",
    )
    train.usage = "%(prog)s DATA [--labels FILE | --target COLUMN] [--model FILE] [--predict FILE [-o FILE]] [options]"
    train.add_argument("data", metavar="DATA", help=_DATA)
    _add_columns(train)
    train.add_argument("--model", metavar="FILE", help="save the model to this file")
    train.add_argument(
        "--holdout", type=_fraction, metavar="FRACTION", help="test on this share, and train on the rest"
    )
    train.add_argument("--predict", metavar="FILE", help="predict the rows of this file")
    _add_output(train)
    _add_settings(train)
    _add_reading(train)

    _add_output(command("predict", "predict a label for each row", "model.npz new.csv -o result.csv", with_model=True))

    evaluate = command("evaluate", "compare predictions with true labels", "model.npz test.csv --json", with_model=True)
    _add_target(evaluate, "as in training")
    evaluate.add_argument("--json", action="store_true", help="print one JSON object")

    plot = command("plot", "draw a model and its data", "model.npz data.csv -o regions.png", with_model=True)
    plot.add_argument("-o", "--output", metavar="FILE", required=True, help="the picture: .png, .svg, .pdf or .jpg")
    plot.add_argument(
        "--kind",
        choices=["regions", "data", "errors", "weights", "confusion"],
        help="what to draw (default: regions, or confusion where there are not two columns of numbers)",
    )
    plot.add_argument("--features", nargs=2, metavar="COLUMN", help="the two columns on the axes")
    _add_target(plot, "as in training")

    verify = command("verify", "check that both backends train the same model, bit for bit", "data.csv --classic")
    verify.usage = "%(prog)s [DATA] [options]"
    verify.add_argument("data", metavar="DATA", nargs="?", help=f"{_DATA} (default: iris)")
    _add_columns(verify)
    _add_settings(verify, "backend", "kernel", "gamma", "degree", "coef0")
    _add_reading(verify)

    demo = command("demo", "learn to tell irises apart", "--out pictures")
    demo.add_argument("--out", metavar="DIR", help="write three pictures to this folder")
    demo.add_argument("--lang", choices=["en", "zh"], default="en", help="the language of the report and the pictures")
    return parser
