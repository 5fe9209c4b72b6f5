"""Whole commands against a script that does the same with pandas and scikit-learn: time and peak memory.

    python -m benchmarks.commands [CASE ...] [--repeats N] [--folder DIR]

Each side is a new process with its default settings, and the best of the repeats counts. Both read a training file and
a test file, train, and write the predictions as CSV; the `predict` case loads a saved model instead of training.
The script's model is scikit-learn's Perceptron or, for text, LinearSVC on the TF-IDF of words and word pairs.
The exit status is 1 if a command is under twice as fast (five times on newsgroups), or takes more memory.
The newsgroups come from ../shared/data/text, and are left out where that is absent. Needs Linux or macOS.
"""

import argparse
import compileall
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
TEXTS = ROOT.parent / "shared" / "data" / "text"
LEAST = {"newsgroups": 5}  # the speed-up that is required, where it is not 2
OURS = [sys.executable, "-m", "perceptron_ext"]
START = "import sys, pandas as pd\nfrom sklearn.linear_model import Perceptron\nmodel = Perceptron()\n"
READ = "X, new = map(pd.read_csv, sys.argv[1:]); y = X.pop('target'); new = new[X.columns]\n"
FINISH = "pd.DataFrame({'result': model.fit(X, y).predict(new)}).to_csv('result.csv', index=False)"
MIXED = """
from sklearn.compose import make_column_transformer
from sklearn.impute import SimpleImputer
from sklearn.preprocessing import OneHotEncoder
numbers = (SimpleImputer(strategy='median'), list(X.select_dtypes('number')))
encoder = make_column_transformer(numbers, remainder=OneHotEncoder(handle_unknown='ignore'))
X, new = encoder.fit_transform(X), encoder.transform(new)
"""
LIBSVM = """
from sklearn.datasets import load_svmlight_files
X, y, new, _ = load_svmlight_files(sys.argv[1:])
for M in X, new: M.indices, M.indptr = M.indices.astype('i4'), M.indptr.astype('i4')
"""
TEXT = """
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC
encoder = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True)
model = LinearSVC()
X, new = encoder.fit_transform(X['text']), encoder.transform(new['text'])
"""
PREDICT = """
import pickle, sys, pandas as pd
model = pickle.load(open('model.pickle', 'rb'))
new = pd.read_csv(sys.argv[1])[model.feature_names_in_]
pd.DataFrame({'result': model.predict(new)}).to_csv('result.csv', index=False)
"""
CASES = {  # the rows and columns to train on, and how the script reads them
    "iris": (150, 4, READ),
    "tall": (1_000_000, 20, READ),
    "wide": (2_000, 5_000, READ),
    "mixed": (500_000, 20, READ + MIXED),
    "libsvm": (200_000, 10_000, LIBSVM),
    "predict": (1_000_000, 20, ""),
    "newsgroups": (11_314, 1, READ + TEXT),
}


def make_files(case):
    """Write the training file and a test file of its first tenth."""
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.csv
    from sklearn.datasets import load_iris

    n_rows, n_columns, _ = CASES[case]
    random = np.random.default_rng(0)
    weights = random.normal(size=n_columns)
    if case == "libsvm":
        indices = random.integers(n_columns // 25, size=(n_rows, 25)) + np.arange(0, n_columns, n_columns // 25)
        labels = (weights[indices].sum(axis=1) + random.normal(size=n_rows) > 0).astype(int)
        lines = [f"{y} {' '.join(f'{j + 1}:1' for j in row)}\n" for y, row in zip(labels, indices, strict=True)]
        Path("libsvm.test").write_text("".join(lines[: n_rows // 10]))
        Path("libsvm.train").write_text("".join(lines))
        return
    X = random.normal(size=(n_rows, n_columns)).round(6)
    X, y = load_iris(return_X_y=True) if case == "iris" else (X, X @ weights + random.normal(size=n_rows) / 2 > 0)
    frame = pd.DataFrame(X).add_prefix("x").assign(target=y.astype(int))
    if case == "mixed":
        for name in frame.columns[:5]:
            frame[name] = "kind" + (frame[name] * 3).round().astype(int).astype(str)
        frame.iloc[::50, 5:10] = np.nan
    for suffix, part in [("test", frame[: n_rows // 10]), ("train", frame)]:
        pyarrow.csv.write_csv(pa.Table.from_pandas(part, preserve_index=False), f"{case}.{suffix}")
    if case == "predict":
        save = "import pickle; pickle.dump(Perceptron().fit(X, y), open('model.pickle', 'wb'))"
        measure([sys.executable, "-c", START + READ + save, "predict.test", "predict.test"])
        measure([*OURS, "train", "predict.test", "--model", "model.npz"])


def measure(command):
    """The seconds and the peak MB of one run."""
    start = time.perf_counter()
    environment = {**os.environ, "PYTHONPATH": str(ROOT)}
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, env=environment) as process:
        report = process.stderr.read().decode()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(report)
    return time.perf_counter() - start, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)


def commands(case):
    if case == "help":
        return [*OURS, "--help"], [sys.executable, "-c", "import numpy"]
    train, test = f"{case}.train", f"{case}.test"
    if case == "newsgroups":
        train, test = (str(TEXTS / f"{case}-{part}.csv.gz") for part in ("train", "test"))
    elif not Path(train).exists():  # in another process, since a child's peak memory starts from its parent's
        maker = multiprocessing.Process(target=make_files, args=[case])
        maker.start()
        maker.join()
    if case == "predict":
        return [*OURS, "predict", "model.npz", train, "-o", "result.csv"], [sys.executable, "-c", PREDICT, train]
    script = START + CASES[case][2] + FINISH
    return [*OURS, "train", train, "--predict", test, "-o", "result.csv"], [sys.executable, "-c", script, train, test]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("cases", nargs="*", default=["help", *CASES], help=f"of help, {', '.join(CASES)}")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--folder", help="keep the data files here, for the next run")
    args = parser.parse_args()
    compileall.compile_dir(ROOT / "perceptron_ext", quiet=1)  # as pip has done for the peers
    missed = False
    print("| Case | Ours (s) | Peer (s) | Speed-up | Ours (MB) | Peer (MB) |\n|---|--:|--:|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        os.makedirs(args.folder or scratch, exist_ok=True)
        os.chdir(args.folder or scratch)
        for case in (case for case in args.cases if case != "newsgroups" or TEXTS.is_dir()):
            pair = commands(case)
            runs = [[measure(command) for command in pair] for _ in range(args.repeats)]
            (ours, our_mb), (peer, peer_mb) = map(min, zip(*runs, strict=True))
            missed |= ours > 2 * peer if case == "help" else peer < LEAST.get(case, 2) * ours or our_mb > peer_mb
            name = "--help, against import numpy" if case == "help" else "{}, {:,} × {:,}".format(case, *CASES[case])
            print(f"| {name} | {ours:.3f} | {peer:.3f} | {peer / ours:.1f}× | {our_mb:.0f} | {peer_mb:.0f} |")
    return int(missed)


if __name__ == "__main__":
    sys.exit(main())
