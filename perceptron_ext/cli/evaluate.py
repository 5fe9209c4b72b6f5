"""The evaluate command."""

import json
from argparse import Namespace

import numpy as np

from .inputs import load_labelled, load_trained
from .metrics import as_text, measure
from .paths import check_paths


def run(args: Namespace) -> int:
    check_paths([args.data, args.labels], [])
    trained = load_trained(args.model)
    predicted, truth, unseen = load_labelled(args, trained, keep=trained.predict_codes)
    result = measure(trained.schema.labels, unseen, truth[truth >= 0], np.concatenate(predicted)[truth >= 0])
    print(json.dumps(result) if args.json else as_text(result))
    return 0
