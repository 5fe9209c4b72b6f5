"""The evaluate command."""

import json
from argparse import Namespace

import numpy as np

from .metrics import Predictions, as_text, measure, predictions_of
from .new_rows import read_labelled
from .paths import check_paths
from .trained import load_trained


def run(args: Namespace) -> int:
    check_paths([args.data, args.labels], [])
    trained = load_trained(args.model)
    parts, truth, unseen = read_labelled(args, trained, lambda X: predictions_of(trained, X))
    codes, scores = (np.concatenate(each)[truth >= 0] for each in zip(*parts, strict=True))
    result = measure(trained.labels, unseen, [(truth[truth >= 0], Predictions(codes, scores))])
    print(json.dumps(result) if args.json else as_text(result))
    return 0
