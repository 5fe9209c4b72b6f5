"""The train command."""

import json
import os
import sys
import time
from argparse import Namespace
from collections.abc import Iterable

import numpy as np

from ..exceptions import InputError
from . import splits
from .metrics import as_text, measure, predictions_of
from .new_rows import NewRows
from .parser import flag, reading_options
from .paths import check_paths, is_standard_output
from .predict import check_output_name, write_predictions
from .report import report_training
from .settings import build_classifier, build_table_model
from .trained import Trained
from .training_set import TrainingSet, read_training_set
from .wording import say

_OUTPUT_OPTIONS = ("output", "index", "scores", "probabilities", "keep_columns", "result_name")


def run(args: Namespace) -> int:
    _check_options(args)
    data = read_training_set(args)
    codes, seed = data.classes.codes, getattr(args, "random_state", 0)
    rows, held_out = splits.holdout(codes, args.holdout, seed) if args.holdout else (data.labelled_rows(), None)
    start = time.perf_counter()
    trained = _fit(data, rows, args)
    report_training(data, trained, rows, time.perf_counter() - start, args.target)

    if held_out is not None:
        _test("Held-out rows", data, [(trained, held_out)], args)
    if args.folds:
        tests = ((_fit(data, training, args), test) for training, test in splits.folds(codes, args.folds, seed))
        _test(f"Cross-validation in {args.folds} folds", data, tests, args)
    # --skip belongs to DATA. The model's headings show where the table to predict begins.
    new_rows = args.predict and NewRows(args.predict, reading_options(args)._replace(skip=None), trained, args, None)
    if args.model is not None:
        trained.save(args.model)
        say(f"Saved the model to {args.model}")
    if new_rows:
        write_predictions(trained, new_rows, args)
    elif args.model is None:
        say("The model was not saved: --model FILE keeps it, and --predict FILE uses it")
    return 0


def _check_options(args: Namespace) -> None:
    """Refuse what cannot work before any file is read."""
    for option in _OUTPUT_OPTIONS:
        if args.predict is None and getattr(args, option):
            raise InputError(f"{flag(option)} goes with --predict FILE. To save the model, use --model FILE.")
    if args.json and not (args.holdout or args.folds):
        raise InputError("--json goes with --holdout or --folds.")
    if args.json and args.predict is not None and is_standard_output(args.output):
        raise InputError("--json takes standard output, so the predictions need a file: add -o FILE.")
    if args.model == "-":
        raise InputError("--model needs the name of a file.")
    check_paths([args.data, args.labels, args.predict], [args.model, args.output])
    check_output_name(args.output)
    if args.predict not in (None, "-"):
        os.stat(args.predict)  # a mistyped name is reported now, and not after a long fit
    build_classifier(args)


def _fit(data: TrainingSet, rows: np.ndarray, args: Namespace) -> Trained:
    classifier = build_classifier(args).set_params(verbose=int(sys.stderr.isatty()))
    model = build_table_model(classifier, data.roles, args) if data.positions else classifier
    with data.locating(rows):
        model.fit(data.features(rows), data.targets(rows))
    for each in (classifier, getattr(model, "classifier_", classifier)):
        each.set_params(verbose=0)  # the saved file does not depend on the terminal
    return data.memory._replace(model=model)


def _test(title: str, data: TrainingSet, tests: Iterable[tuple[Trained, np.ndarray]], args: Namespace) -> None:
    """Print how well each model predicts the rows that it was not trained on."""
    outcomes, code_of = [], {value: code for code, value in enumerate(data.classes.values.tolist())}
    for trained, rows in tests:
        places = np.array([code_of[value] for value in trained.model.classes_.tolist()], np.int64)  # it may lack some
        with data.locating(rows):
            predictions = predictions_of(trained, data.features(rows))
        outcomes.append((data.classes.codes[rows], predictions._replace(codes=places[predictions.codes])))
    result = measure(data.classes.spellings, [], outcomes)
    stdout_is_taken = args.predict is not None and is_standard_output(args.output)
    text = json.dumps(result) if args.json else f"{title}\n{as_text(result)}"
    print(text, file=sys.stderr if stdout_is_taken else sys.stdout)
