"""The train command."""

import sys
import time
from argparse import Namespace

from ..exceptions import InputError
from .inputs import Trained, load_training_set, options
from .metrics import as_text, measure
from .paths import check_paths
from .predict import check_output_name, write_predictions
from .readers.new_rows import NewRows
from .report import report_fit, say
from .settings import build_estimator


def run(args: Namespace) -> int:
    if args.predict is None and (args.output is not None or args.index or args.scores):
        raise InputError("-o, --index and --scores go with --predict FILE. To save the model, use --model FILE.")
    if args.model == "-":
        raise InputError("--model needs the name of a file.")
    check_paths([args.data, args.labels, args.predict], [args.model, args.output])
    check_output_name(args.output)
    model = build_estimator(args)
    data = load_training_set(args)
    # Columns that do not match are found now, and not after a long fit.
    new_rows = None if args.predict is None else NewRows(args.predict, options(args), data.schema, data.X.shape[1])

    X, codes = data.rows()
    y = data.classes.values[codes]
    start = time.perf_counter()
    model.set_params(verbose=int(sys.stderr.isatty())).fit(X, y).set_params(verbose=0)
    report_fit(model, len(y), time.perf_counter() - start, model.score(X, y))
    trained = Trained(model, data.schema)

    if args.holdout:
        X, codes = data.rows(held_out=True)
        stdout_is_taken = new_rows is not None and args.output in (None, "-")
        result = as_text(measure(data.schema.labels, [], codes, trained.predict_codes(X)))
        print(f"Held-out rows\n{result}", file=sys.stderr if stdout_is_taken else sys.stdout)
    if args.model is not None:
        model._save(args.model, data.schema.to_extra())
        say(f"Saved the model to {args.model}")
    if new_rows is not None:
        write_predictions(trained, new_rows, args)
    elif args.model is None:
        say("The model was not saved: --model FILE keeps it, and --predict FILE uses it")
    return 0
