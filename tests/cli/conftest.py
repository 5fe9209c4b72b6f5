import io
import os
import subprocess
import sys
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pytest

import perceptron_ext
from perceptron_ext.cli import main


class Outcome(NamedTuple):
    status: int
    out: str
    err: str


@pytest.fixture
def put(tmp_path, monkeypatch):
    """Write a file in an empty working folder, and return its name."""
    monkeypatch.chdir(tmp_path)

    def write(content, name="data.csv"):
        Path(name).write_bytes(content.encode() if isinstance(content, str) else content)
        return name

    return write


@pytest.fixture
def run(put, capsys, monkeypatch):
    """Run a command line in that folder, and check its exit status. The arguments after the first are kept whole."""

    def command(line, *more, status=0, stdin=b""):
        monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BufferedReader(io.BytesIO(stdin))))
        outcome = Outcome(main([*line.split(), *map(str, more)]), *capsys.readouterr())
        assert status is None or outcome.status == status, outcome.err
        return outcome

    return command


class Reading(NamedTuple):
    names: list | None
    columns: list[list]  # those that a model would use; a missing number is None
    labels: list
    lines: list[int]

    @property
    def rows(self):
        return [list(row) for row in zip(*self.columns, strict=True)]


@pytest.fixture
def read(put):
    """Read the content of a file as `train` does, with its flags."""
    from perceptron_ext.cli.parser import build_parser
    from perceptron_ext.cli.training_set import read_training_set

    def values(column, role):
        cells = [cell.strip() if isinstance(cell, str) else cell for cell in column.to_pylist()]
        if role != "number":
            return cells
        return [None if cell in (None, "") or cell != cell else float(cell) for cell in cells]

    def reading(content, flags=""):
        data = read_training_set(build_parser().parse_args(["train", put(content), *flags.split()]))
        labels = [data.classes.spellings[code] if code >= 0 else None for code in data.classes.codes]
        if not data.positions:
            return Reading(None, data.X.toarray().T.tolist(), labels, data.lines.tolist())
        with data.locating(np.arange(len(labels))):
            roles = perceptron_ext.TablePerceptron(roles=data.roles).fit(data.X, data.classes.codes).roles_
        used = [key for key in data.X if roles[key].role != "drop"]
        columns = [values(data.X[key], roles[key].role) for key in used]
        return Reading(data.file.names and used, columns, labels, data.lines.tolist())

    return reading


@pytest.fixture(params=[2**21, 16], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    """Run the test on a file read whole, and again on one cut every few bytes."""
    monkeypatch.setattr("perceptron_ext.cli.readers.packing.PIECE_BYTES", request.param)


@pytest.fixture
def process(put):
    """Run the command in a new process, after some lines of Python."""

    def command(line, before="", **options):
        script = f"{before}\nimport sys\nfrom perceptron_ext.cli import main\nsys.exit(main(sys.argv[1:]))"
        env = {**os.environ, "PYTHONPATH": str(Path(perceptron_ext.__file__).parents[1])}
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "env": env} | options
        return subprocess.run([sys.executable, "-c", script, *line.split()], **options)

    return command


@pytest.fixture
def iris(put):
    """The name of a CSV of the irises, with a header."""
    from perceptron_ext.datasets import load_iris

    rows = [",".join([*map(str, x), str(label)]) for x, label in zip(*load_iris(), strict=True)]
    return put("\n".join(["sl,sw,pl,pw,species", *rows]) + "\n", "iris.csv")
