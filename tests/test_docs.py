"""The examples in the README, the docs and the docstrings run, and print what they show."""

import doctest
import os
import re
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import perceptron_ext

ROOT = Path(__file__).resolve().parents[1]
PACKAGE = Path(perceptron_ext.__file__).parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
MODULES = [
    ".".join(path.relative_to(PACKAGE.parent).with_suffix("").parts).removesuffix(".__init__")
    for path in sorted(PACKAGE.rglob("*.py"))
    if ">>> " in path.read_text(encoding="utf-8")
]
FENCE = re.compile(r"^( *)```(\w*)\n(.*?)^\1```", re.MULTILINE | re.DOTALL)


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    yield
    if pyplot := sys.modules.get("matplotlib.pyplot"):
        pyplot.close("all")


def run_doctest(test):
    report = []
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    assert not runner.run(test, out=report.append, clear_globs=False).failed, "".join(report)


def run_command(line):
    command = f'"{sys.executable}" -m perceptron_ext {line.removeprefix("perceptron-ext ")}'
    env = os.environ | {"PYTHONPATH": str(PACKAGE.parent)}
    done = subprocess.run(command, shell=True, capture_output=True, env=env)
    assert done.returncode == 0, f"{line}\n{done.stderr.decode(errors='replace')}"


def run_page(text, name):
    """Run the blocks in order and in one namespace."""
    namespace = {"__name__": "__main__"}
    for block in FENCE.finditer(text):
        language, code, line = block[2], textwrap.dedent(block[3]), text.count("\n", 0, block.start(3))
        if language == "python" and re.search("^>>> ", code, re.MULTILINE):
            test = doctest.DocTestParser().get_doctest(code, {}, name, name, line)
            test.globs = namespace
            run_doctest(test)
        elif language == "python":
            exec(compile("\n" * line + code, name, "exec"), namespace)
        elif language == "sh":
            for command in re.findall("^perceptron-ext .*", code.replace("\\\n", ""), re.MULTILINE):
                run_command(command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_a_pages_examples_run(page):
    for library in ("dask", "matplotlib", "onnxruntime", "pandas", "pyarrow", "scipy", "skl2onnx", "sklearn", "skops"):
        pytest.importorskip(library)
    run_page(page.read_text(encoding="utf-8"), str(page))


@pytest.mark.parametrize("name", MODULES)
def test_a_modules_docstring_examples_run(name):
    module = pytest.importorskip(name)
    # An estimator's `__module__` is the public one, so doctest would pass over it here.
    classes = [kind for kind in vars(module).values() if isinstance(kind, type) and kind.__module__ != name]
    owners = [module, *(kind for kind in classes if getattr(kind.__init__, "__module__", None) == name)]
    found = (test for owner in owners for test in doctest.DocTestFinder().find(owner, globs=dict(vars(module))))
    tests = [test for test in found if test.examples]
    assert tests
    for test in tests:
        run_doctest(test)


@pytest.mark.parametrize(
    "block",
    [
        "```python\nassert x == 2\n```",
        "```python\n>>> x\n2\n```",
        "- A list:\n  ```python\n  assert x == 2\n  ```",
        "```sh\nperceptron-ext demo \\\n  --no-such-option\n```",
    ],
)
def test_a_wrong_example_fails(block):
    start = "```python\n>>> x = 1\n```\n```text\nx = 2\n```\n"
    with pytest.raises(AssertionError):
        run_page(start + block, "page")
