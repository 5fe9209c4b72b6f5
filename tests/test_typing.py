"""A type checker knows the public API's exact types, and refuses what would fail when it runs."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import perceptron_ext

#: mypy must object to exactly the lines that say so.
PROGRAM = """
from typing import assert_type

import numpy as np
from numpy.typing import NDArray

import perceptron_ext
from perceptron_ext import KernelPerceptron, Perceptron, TablePerceptron, load

model = Perceptron(keep="average", penalty=None, step="fixed", class_weight={"a": 2.0}, random_state=3)
assert_type(Perceptron.classic(max_iter=3).fit([[1]], [1]).set_params(eta0=2), Perceptron)
assert_type(KernelPerceptron.classic(kernel="poly", gamma="auto"), KernelPerceptron)
assert_type(TablePerceptron(model, roles={"age": "number"}).fit([{"age": 1}], [1]), TablePerceptron)
assert_type(model.coef_, NDArray[np.float64])
assert_type(model.predict_proba([[1]]), NDArray[np.float64])
assert_type(model.score([[1]], [1]), float)
assert_type(load("model.npz", KernelPerceptron), KernelPerceptron)
load("model.npz").predict([[1]])

Perceptron(keep="avg")  # refused
Perceptron(multiclass="ova")  # refused
Perceptron(step="cap")  # refused
Perceptron(penalty="L2")  # refused
Perceptron(backend="c")  # refused
Perceptron(class_weight="balance")  # refused
Perceptron(random_state="0")  # refused
Perceptron.classic(maxiter=3)  # refused
Perceptron.classic(keep="avg")  # refused
KernelPerceptron("sigmoid")  # refused
KernelPerceptron.classic(penalty="l2")  # refused
TablePerceptron(roles={"age": "numeric"})  # refused
load("model.npz").predikt([[1]])  # refused
load("model.npz", KernelPerceptron).coef_  # refused
perceptron_ext.Perceptrone  # refused
"""


def test_mypy_refuses_the_wrong_lines_and_no_others(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "program.py").write_text(PROGRAM)
    shutil.copytree(Path(perceptron_ext.__file__).parent, tmp_path / "perceptron_ext")
    (tmp_path / "mypy.ini").write_text(
        "[mypy]\nfollow_imports = silent\n"
        "[mypy-matplotlib.*,onnx.*,pandas.*,polars.*,pyarrow.*,sklearn.*]\nfollow_imports = skip\n"
    )
    done = subprocess.run([sys.executable, "-m", "mypy", "program.py"], cwd=tmp_path, capture_output=True, text=True)
    refused = {int(number) for number in re.findall(r"^program.py:(\d+): error", done.stdout, re.MULTILINE)}
    expected = {number for number, line in enumerate(PROGRAM.splitlines(), 1) if line.endswith("# refused")}
    assert refused == expected, done.stdout + done.stderr
