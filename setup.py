"""Builds the compiled core, once for each instruction set. Everything else is in pyproject.toml."""

import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

CORE = Path("perceptron_ext/_core")
REQUIRED = os.environ.get("PERCEPTRON_EXT_REQUIRE_CYTHON") == "1"

# A fused multiply-add rounds once where the numerical contract rounds twice, so contraction is off.
FLAGS = {
    "unix": {
        "all": ["-O3", "-g0", "-ffp-contract=off", "-fno-fast-math", "-fno-wrapv", "-Wno-unused-function"],
        "avx2": ["-mavx2", "-mfma"],
        "avx512": ["-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma"],
    },
    "msvc": {"all": ["/O2", "/fp:precise", "/std:c11"], "avx2": ["/arch:AVX2"], "avx512": ["/arch:AVX512"]},
}


class BuildCore(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()

    def build_extension(self, ext):
        flags = FLAGS["msvc" if self.compiler.compiler_type == "msvc" else "unix"]
        ext.extra_compile_args = flags["all"] + flags.get(ext.name.rpartition(".")[2], [])
        super().build_extension(ext)


def extensions():
    x86 = sysconfig.get_platform().endswith(("x86_64", "amd64"))
    modules = cythonize(
        [
            Extension(
                f"perceptron_ext._core.{name}",
                [(CORE / f"{name}.pyx").as_posix()],
                include_dirs=[CORE.as_posix()],
                depends=[(CORE / "vector.h").as_posix()],
                define_macros=[(f"PX_{name.upper()}", None)],
            )
            for name in (["baseline", "avx2", "avx512"] if x86 else ["baseline"])
        ],
        build_dir="build/cython",
        compiler_directives={
            "language_level": 3,
            "boundscheck": False,
            "wraparound": False,
            "cdivision": True,
            "initializedcheck": False,
            "auto_pickle": False,
        },
    )
    for module in modules:
        module.optional = not REQUIRED  # cythonize() drops this, so it is set afterwards
    return modules


setup(ext_modules=extensions(), cmdclass={"build_ext": BuildCore})
