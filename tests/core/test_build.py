"""What setup.py promises. The builds use the real setup.py and vector.h on a core of one function, to be quick."""

import ast
import importlib
import os
import runpy
import shutil
import subprocess
import sys
import sysconfig
import tarfile
from pathlib import Path

import pytest
from support import engines

from perceptron_ext import _core

pytest.importorskip("Cython")
pytest.importorskip("setuptools")

ROOT = Path(__file__).resolve().parents[2]
CORE = Path("perceptron_ext/_core/compiled")
SETUP = ROOT / "setup.py"
TINY_CORE = """
cdef extern from "cpu.h":
    pass

def score(double x, double w, double b):
    return x * w + b
"""


@pytest.fixture(scope="module")
def built_once(tmp_path_factory):
    folder = tmp_path_factory.mktemp("project")
    (folder / CORE / "fast").mkdir(parents=True)
    shutil.copy(ROOT / CORE / "cpu.h", folder / CORE)
    # Only the vector loops are built, since the shared module takes seconds and shows nothing more.
    (folder / "setup.py").write_text(SETUP.read_text().replace("=extensions()", "=extensions()[:-1]"))
    (folder / CORE / "fast" / "paths.pyx").write_text(TINY_CORE)
    assert build(folder).returncode == 0
    return folder


@pytest.fixture
def project(built_once, tmp_path):
    return shutil.copytree(built_once, tmp_path / "project")


def build(folder, **variables):
    """Build in place, for a platform that has only the baseline module."""
    env = {name: value for name, value in os.environ.items() if not name.startswith("PERCEPTRON_EXT")}
    command = [sys.executable, "setup.py", "build", "--build-lib", "build/lib", "build_ext", "--inplace"]
    env |= {"_PYTHON_HOST_PLATFORM": "linux-riscv64", "CFLAGS": "-O2"} | variables
    return subprocess.run(command, cwd=folder, env=env, capture_output=True, text=True)


def binaries(folder):
    return [path.read_bytes() for path in sorted(folder.rglob("*.so")) if "core" not in path.relative_to(folder).parts]


@pytest.fixture
def setup(monkeypatch):
    monkeypatch.chdir(ROOT)
    return runpy.run_path(SETUP)


def test_a_users_flags_do_not_change_the_binary(project):
    plain = binaries(project)
    flags = "-Ofast -ffast-math -funsafe-math-optimizations -fsingle-precision-constant -march=native -mavx2 -mfma"
    done = build(project, CFLAGS=f"{flags} -ffp-contract=fast -mfpmath=387 -DREBUILD", LDFLAGS="-Ofast")
    assert "-DREBUILD" in done.stdout + done.stderr
    assert binaries(project) == plain != []


@pytest.mark.skipif(sys.platform != "linux", reason="the wrapper is written for GCC and Clang on Linux")
def test_fast_math_that_setup_cannot_see_is_refused(project):
    (project / "cc.sh").write_text('exec cc "$@" -ffast-math\n')
    assert "no fast math" in build(project, CC="sh cc.sh").stderr
    assert binaries(project) == []


@pytest.mark.parametrize("required", [False, True])
@pytest.mark.parametrize("broken", ["compiler", "fast/paths.pyx", "cpu.h"])
def test_a_failed_rebuild_leaves_no_binary_and_is_fatal_only_if_the_core_is_required(project, broken, required):
    variables = {"PERCEPTRON_EXT_REQUIRE_CYTHON": "1"} if required else {}
    if broken == "compiler":
        variables["CC"] = "false"
    else:
        (project / CORE / broken).write_text("this is no code (\n")
        os.utime(project / CORE / broken, (0, 0))  # as after a checkout or an unpacking, the time says nothing
    assert build(project, **variables).returncode == required
    assert binaries(project) == []


def test_an_unchanged_core_is_not_compiled_again_and_displaces_other_binaries(project):
    before = binaries(project)
    (project / CORE / "fast/baseline.cpython-311-x86_64-linux-gnu.so").write_text("would be imported first")
    done = build(project)
    assert "-ffp-contract" not in done.stdout + done.stderr
    assert binaries(project) == before


@pytest.mark.skipif(sys.platform != "linux", reason="the names of the binaries are those on Linux")
def test_a_native_build_has_just_the_instruction_set_that_this_cpu_runs_best(project):
    done = build(project, PERCEPTRON_EXT_INSTRUCTION_SET="native", _PYTHON_HOST_PLATFORM=sysconfig.get_platform())
    built = [path.name.partition(".")[0] for path in (project / CORE).rglob("*.so")]
    assert built == engines()[1:2], done.stderr


def test_an_instruction_set_that_the_platform_lacks_is_refused_by_name(project):
    done = build(project, PERCEPTRON_EXT_INSTRUCTION_SET="avx2")
    assert done.returncode != 0
    assert "PERCEPTRON_EXT_INSTRUCTION_SET is 'avx2'" in done.stderr


def test_a_native_build_without_a_compiler_leaves_the_fallback(project):
    assert build(project, PERCEPTRON_EXT_INSTRUCTION_SET="native", CC="false").returncode == 0
    assert binaries(project) == []


@pytest.mark.parametrize(
    ("platform", "archflags", "has_avx"),
    [
        ("linux-x86_64", "", True),
        ("linux-aarch64", "-arch x86_64", False),
        ("win-amd64", "", True),
        ("win-arm64", "", False),
        ("macosx-11.0-arm64", "", False),
        ("macosx-11.0-arm64", "-arch x86_64", True),
        ("macosx-10.9-universal2", "", True),
        ("macosx-10.9-universal2", "-arch arm64", False),
        ("macosx-10.9-x86_64", "-arch arm64 -arch x86_64", True),
    ],
)
def test_the_modules_are_those_of_the_target(setup, monkeypatch, platform, archflags, has_avx):
    monkeypatch.setenv("ARCHFLAGS", archflags)
    assert setup["instruction_sets_for"](platform) == ["avx512", "avx2"] * has_avx + ["baseline"]


def test_only_the_x86_half_of_a_universal_binary_gets_avx_flags(setup):
    flags = " ".join(setup["flags_for"]("avx2", "unix", "macosx-10.9-universal2"))
    assert flags.count(" -m") == flags.count("-Xarch_x86_64 -m") > 0


def test_the_sdist_has_every_source_and_nothing_built(tmp_path):
    skipped = shutil.ignore_patterns(".*", "build", "dist", "*.egg-info", "__pycache__")
    folder = shutil.copytree(ROOT, tmp_path / "project", ignore=skipped)
    sources = {path.name for path in (folder / CORE).rglob("*.*") if path.suffix != ".so"}
    (folder / CORE / "baseline.c").touch()
    subprocess.run([sys.executable, "setup.py", "--quiet", "sdist"], cwd=folder, check=True, capture_output=True)
    with tarfile.open(next(folder.glob("dist/*.tar.gz"))) as sdist:
        assert {Path(name).name for name in sdist.getnames() if "/compiled/" in name and Path(name).suffix} == sources


def test_both_backends_have_all_that_the_interface_names():
    stub = ast.parse(Path(_core.__file__).with_name("interface.pyi").read_text(encoding="utf-8"))
    members = next(node for node in stub.body if getattr(node, "name", None) == "Backend").body
    names = {getattr(node, "name", None) or node.target.id for node in members}
    compiled, fallback = (importlib.import_module(f"perceptron_ext._core.{name}") for name in ("compiled", "fallback"))
    assert set(compiled.__all__) == names == {*fallback.__all__, "read_lists"}
