"""On free-threaded Python, the compiled core leaves the GIL off."""

import os
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

import perceptron_ext

PACKAGE = Path(perceptron_ext.__file__).parent


@pytest.mark.skipif(not sysconfig.get_config_var("Py_GIL_DISABLED"), reason="this Python always has the GIL")
def test_no_compiled_module_turns_the_gil_back_on():
    """The vector loops are one source, so the instruction set that the core itself imports stands for all."""
    binaries = [path for path in PACKAGE.rglob("*") if path.suffix in {".so", ".pyd"} and path.parent.name != "fast"]
    modules = [".".join(path.relative_to(PACKAGE.parent).parts).partition(".cp")[0] for path in binaries]
    assert modules
    env = {name: value for name, value in os.environ.items() if name != "PYTHON_GIL"}
    program = f"import sys, {', '.join(modules)}; print(sys._is_gil_enabled())"
    done = subprocess.run([sys.executable, "-c", program], cwd=PACKAGE.parent, env=env, capture_output=True, text=True)
    assert (done.stdout, done.stderr) == ("False\n", "")
