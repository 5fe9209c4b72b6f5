"""Imports decide how long a small command takes, and what it needs installed."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

import perceptron_ext

HEAVY = ["pandas", "sklearn", "matplotlib", "scipy"]


def without(libraries, line):
    """Run a command with `libraries` missing. The last line of its output lists the ones that it tried to import."""
    script = f"""
import sys
tried = set()
class Missing:
    def find_spec(name, path=None, target=None):
        if name in {libraries}:
            tried.add(name)
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, Missing)
from perceptron_ext.cli import main
status = main(sys.argv[1:])
print(sorted(tried))
sys.exit(status)
"""
    env = {**os.environ, "PYTHONPATH": str(Path(perceptron_ext.__file__).parents[1])}
    return subprocess.run([sys.executable, "-c", script, *line.split()], capture_output=True, text=True, env=env)


@pytest.mark.parametrize("command", ["train", "predict", "evaluate", "plot", "verify", "demo"])
def test_every_command_has_help_with_an_example(run, command):
    assert f"example:\n  perceptron-ext {command} " in run(f"{command} --help").out


@pytest.mark.parametrize("line", ["--help", "verify"])
def test_numpy_alone_is_enough(line):
    done = without([*HEAVY, "pyarrow", "tqdm", "chardet"], line)
    assert done.returncode == 0 and done.stdout.endswith("[]\n"), done.stderr


def test_a_missing_extra_is_named(iris):
    done = without(["pyarrow"], f"train {iris}")
    assert done.returncode == 1 and 'pip install ".[cli]"' in done.stderr and "Traceback" not in done.stderr


def test_tables_need_no_slow_import(put):
    pytest.importorskip("pyarrow")
    put("a,b,y\n1,red,是\nNA,blue,否\n3,red,是\n7,blue,否\n")
    for line in ["train data.csv --model m.npz --predict data.csv --scores --index", "evaluate m.npz data.csv"]:
        done = without(HEAVY, line)
        assert done.returncode == 0 and done.stdout.endswith("[]\n"), done.stderr
