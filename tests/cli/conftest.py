import io
import sys
from pathlib import Path
from typing import NamedTuple

import pytest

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


@pytest.fixture
def read(put):
    """Read the content of a file as `train` does."""
    from perceptron_ext.cli.readers.source import Options
    from perceptron_ext.cli.readers.training_set import Request, read_training_set

    def training_set(content, **told):
        options = Options(**{name: told.pop(name) for name in Options._fields if name in told})
        return read_training_set(put(content), options, Request(**told))

    return training_set


@pytest.fixture(params=[2**21, 16], ids=["one block", "many blocks"])
def blocks(request, monkeypatch):
    """Run the test on a file read whole, and again on one cut every few bytes."""
    monkeypatch.setattr("perceptron_ext.cli.readers.source.BLOCK_BYTES", request.param)


@pytest.fixture
def iris(put):
    """The name of a CSV of the irises, with a header."""
    from perceptron_ext.datasets import load_iris

    rows = [",".join([*map(str, x), str(label)]) for x, label in zip(*load_iris(), strict=True)]
    return put("\n".join(["sl,sw,pl,pw,species", *rows]) + "\n", "iris.csv")
