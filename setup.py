"""Builds the compiled core, once for each instruction set. docs/building.md lists the switches."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
from importlib.metadata import version
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

CORE = Path("perceptron_ext/_core")
SOURCES = sorted(path for path in CORE.iterdir() if path.suffix in {".pyx", ".pxi", ".pxd", ".h"})
REQUIRED = os.environ.get("PERCEPTRON_EXT_REQUIRE_CYTHON") == "1"
CHECKED = os.environ.get("PERCEPTRON_EXT_CHECKED") == "1"
# One binary then serves Python 3.11 and later. Free-threaded Python has no stable ABI.
STABLE_ABI = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")

DIRECTIVES = {
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "binding": False,  # plain C functions: under the stable ABI, Cython's own kind makes a one-row call 6% slower
}

# These choose no instructions. They stop GCC from parking integers in vector registers, a tenth of a sparse row's time.
TUNING = ["-mtune=znver2", "-fno-tree-slp-vectorize"]

# GCC would merge the training loops into one function, and share its registers out badly. Clang has no such flag.
APART = ["-fno-inline-functions-called-once", "-Wno-ignored-optimization-argument"]

# A fused multiply-add rounds once where the numerical contract rounds twice, so contraction is off.
FLAGS = {
    "unix": {
        "all": ["-O3", "-g0", "-fno-wrapv", "-Wno-unused", "-fno-fast-math", "-ffp-contract=off", *APART],
        "checked": ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
        "avx2": ["-mavx2", "-mfma", *TUNING],
        "avx512": ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", *TUNING],
    },
    "msvc": {
        "all": ["/O2", "/fp:precise", "/std:c11"],
        "checked": ["/Zi", "/fsanitize=address"],
        "avx2": ["/arch:AVX2"],
        "avx512": ["/arch:AVX512"],
    },
}

# Inherited flags that change arithmetic or choose a CPU. No later flag undoes them all: given to the linker,
# -Ofast makes the whole process flush tiny numbers to zero. The -m flags that stay choose an ABI or harden the code.
UNWANTED = re.compile(
    r"-Ofast|-f(\S*-math\S*|fp-\S+|single-precision-constant|denormal-fp\S+|no-honor-\w+|no-signed-zeros|approx-func)"
    r"|-m(?!32|64|abi|float-abi|fpu=|macos|ios|branch-protection|no-omit|llvm)\S+"
)


def modules_for(platform):
    """The modules that a build for this platform has. On macOS, ARCHFLAGS overrides the platform's own CPU."""
    target = (platform.startswith("macosx") and os.environ.get("ARCHFLAGS")) or platform
    return ["baseline", "avx2", "avx512"] if re.search("x86_64|amd64|universal2", target) else ["baseline"]


def flags_for(name, compiler, platform):
    flags = FLAGS["msvc" if compiler == "msvc" else "unix"]
    own = flags.get(name, [])
    if platform.startswith("macosx"):  # one command compiles both halves of a universal binary
        own = [word for flag in own for word in ("-Xarch_x86_64", flag)]
    return flags["all"] + own + (flags["checked"] if CHECKED else [])


def short_name(extension):
    return extension.name.rpartition(".")[2]


class BuildCore(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        self.extensions = [ext for ext in self.extensions if short_name(ext) in modules_for(self.plat_name)]

    def run(self):
        # Whatever then fails, no binary of older sources is left to be imported or packed.
        for folder in [self.build_lib / CORE, *([CORE] if self.inplace else [])]:
            for binary in [*folder.glob("*.so"), *folder.glob("*.pyd")]:
                binary.unlink()
        super().run()

    def build_extensions(self):
        self.commands = {
            role: [word for word in getattr(self.compiler, role) if not UNWANTED.fullmatch(word)]
            for role in ("compiler_so", "linker_so")
            if hasattr(self.compiler, role)
        }
        self.compiler.set_executables(**self.commands)
        super().build_extensions()

    def build_extension(self, ext):
        """Compile, unless the last binary came from the same sources and commands. File times can't tell that."""
        name, target = short_name(ext), Path(self.get_ext_fullpath(ext.name))
        ext.extra_compile_args = flags_for(name, self.compiler.compiler_type, self.plat_name)
        ext.extra_link_args = [flag for flag in ext.extra_compile_args if flag.startswith("-fsanitize")]
        sources = [path.read_bytes() for path in [Path(__file__), *SOURCES]]
        recipe = sources, self.commands, ext.extra_compile_args, self.plat_name, sys.version, version("Cython")
        folder = Path(self.get_finalized_command("build").build_base, "core", name)
        kept = folder / hashlib.sha256(repr(recipe).encode()).hexdigest()
        if kept.exists() and not self.force:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kept, target)
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        pyx, c = ext.sources[0], str(folder / f"{name}.c")
        directives = ",".join(f"{key}={value}" for key, value in DIRECTIVES.items())
        if subprocess.call([sys.executable, "-m", "cython", "-3", "-X", directives, pyx, "-o", c]):
            raise CompileError(f"Cython could not translate {pyx}")
        ext.sources = [c]
        try:
            super().build_extension(ext)
        finally:
            ext.sources = [pyx]  # the list of the project's files names no generated C
        Path(shutil.copy(target, folder)).replace(kept)


if __name__ == "__main__":
    setup(
        ext_modules=[
            Extension(
                f"perceptron_ext._core.{name}",
                [(CORE / f"{name}.pyx").as_posix()],
                include_dirs=[CORE.as_posix()],
                define_macros=[(f"PX_{name.upper()}", None)] + [("Py_LIMITED_API", "0x030B0000")] * STABLE_ABI,
                py_limited_api=STABLE_ABI,
                optional=not REQUIRED,
            )
            for name in modules_for("x86_64")
        ],
        cmdclass={"build_ext": BuildCore},
        options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
    )
