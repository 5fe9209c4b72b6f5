"""Builds the compiled core, and its vector loops once for each instruction set. docs/building.md lists the switches."""

import hashlib
import os
import re
import shutil
import subprocess
import sys
import sysconfig
import threading
from importlib.metadata import version
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CompileError

CORE = Path("perceptron_ext/_core/compiled")
FAST = CORE / "fast" / "paths.pyx"
INSTRUCTION_SETS = ["avx512", "avx2", "baseline"]
# Cython writes this module itself. It holds the code behind typed memoryviews, once for all the others.
SHARED = CORE / "memoryviews"
REQUIRED = os.environ.get("PERCEPTRON_EXT_REQUIRE_CYTHON") == "1"
CHECKED = os.environ.get("PERCEPTRON_EXT_CHECKED") == "1"
ONLY = os.environ.get("PERCEPTRON_EXT_INSTRUCTION_SET")
# One binary then serves Python 3.11 and later. Free-threaded Python has no stable ABI.
STABLE_ABI = sys.implementation.name == "cpython" and not sysconfig.get_config_var("Py_GIL_DISABLED")

DIRECTIVES = {
    "boundscheck": CHECKED,
    "initializedcheck": CHECKED,
    "wraparound": False,
    "cdivision": True,
    "auto_pickle": False,
    "freethreading_compatible": True,
    "binding": False,  # plain C functions: under the stable ABI, Cython's own kind makes a one-row call 6% slower
}

# This chooses no instructions. It stops GCC from parking integers in vector registers, a tenth of a sparse row's time.
TUNING = ["-mtune=znver2"]

# GCC would merge the vector loops into one function, and share its registers out badly. Clang has no such flag.
VECTOR = ["-O3", "-fno-tree-slp-vectorize", "-fno-inline-functions-called-once", "-Wno-ignored-optimization-argument"]

# A fused multiply-add rounds once where the numerical contract rounds twice, so contraction is off.
FLAGS = {
    "unix": {
        "all": ["-O2", "-g0", "-fno-wrapv", "-Wno-unused", "-Wno-uninitialized", "-fno-fast-math", "-ffp-contract=off"],
        "checked": ["-O1", "-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"],
        "baseline": VECTOR,
        "avx2": [*VECTOR, "-mavx2", "-mfma", *TUNING],
        "avx512": [*VECTOR, "-mavx512f", "-mavx512dq", "-mavx512bw", "-mavx512vl", "-mfma", *TUNING],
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


def instruction_sets_for(platform):
    """The instruction sets that a build for this platform has. On macOS, ARCHFLAGS overrides the platform's own CPU."""
    target = (platform.startswith("macosx") and os.environ.get("ARCHFLAGS")) or platform
    return INSTRUCTION_SETS if re.search("x86_64|amd64|universal2", target) else ["baseline"]


def flags_for(name, compiler, platform):
    flags = FLAGS["msvc" if compiler == "msvc" else "unix"]
    own = flags.get(name, [])
    if platform.startswith("macosx"):  # one command compiles both halves of a universal binary
        own = [word for flag in own for word in ("-Xarch_x86_64", flag)[not flag.startswith("-m") :]]
    return flags["all"] + own + (flags["checked"] if CHECKED else [])


def dotted(path):
    return ".".join(path.with_suffix("").parts)


def short_name(extension):
    return extension.name.rpartition(".")[2]


def inputs_of(source):
    """The text of all that a module is made from: its own file, and the declarations beside it and in CORE."""
    headers = [path for folder in {CORE, source.parent} for path in folder.iterdir() if path.suffix in {".pxd", ".h"}]
    return [path.read_bytes() for path in [Path(__file__), source, *sorted(headers)]]


def extension(module, source, macros=()):
    return Extension(
        dotted(module),
        [source.as_posix()],
        include_dirs=[CORE.as_posix(), source.parent.as_posix()],
        define_macros=[*macros] + [("Py_LIMITED_API", "0x030B0000")] * STABLE_ABI,
        py_limited_api=STABLE_ABI,
        optional=not REQUIRED,
    )


def extensions():
    """The vector loops are translated to C once, and macros give each instruction set's module its own name."""
    vector_loops = [
        extension(
            FAST.with_name(name),
            FAST,
            [(f"PX_{name.upper()}", None)]
            + [(f"{hook}_paths", f"{hook}_{name}") for hook in ("PyInit", "PyModExport")],
        )
        for name in INSTRUCTION_SETS
    ]
    others = [extension(source, source) for source in sorted(CORE.rglob("*.pyx")) if source != FAST]
    # The slow ones are spread out, so that no core waits for a translation or idles at the end.
    return [vector_loops[0], *others[:3], *vector_loops[1:], *others[3:], extension(SHARED, CORE / "__init__.py")]


class BuildCore(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        unwanted = set(INSTRUCTION_SETS) - set(instruction_sets_for(self.plat_name))
        unwanted |= set(INSTRUCTION_SETS) - {ONLY} if ONLY else set()
        self.extensions = [ext for ext in self.extensions if short_name(ext) not in unwanted]
        self.locks, self.translated = {ext.sources[0]: threading.Lock() for ext in self.extensions}, set()

    def run(self):
        # Whatever then fails, no binary of older sources is left to be imported or packed.
        for folder in [self.build_lib / CORE, *([CORE] if self.inplace else [])]:
            for binary in [*folder.rglob("*.so"), *folder.rglob("*.pyd")]:
                binary.unlink()
        super().run()

    def build_extensions(self):
        self.commands = {
            role: [word for word in getattr(self.compiler, role) if not UNWANTED.fullmatch(word)]
            for role in ("compiler_so", "linker_so")
            if hasattr(self.compiler, role)
        }
        self.compiler.set_executables(**self.commands)
        self.cache = Path(self.get_finalized_command("build").build_base, "core")
        super().build_extensions()

    def translate(self, ext):
        """The C of an extension's source. Each source is translated once."""
        source, is_shared = ext.sources[0], ext.name == dotted(SHARED)
        c = self.cache / "c" / f"{dotted(SHARED if is_shared else Path(source))}.c"
        directives = ",".join(f"{key}={value}" for key, value in DIRECTIVES.items())
        task = [f"--generate-shared={c}"] if is_shared else [f"--shared={dotted(SHARED)}", source, "-o", str(c)]
        with self.locks[source]:
            c.parent.mkdir(parents=True, exist_ok=True)
            if c not in self.translated and subprocess.call(
                [sys.executable, "-m", "cython", "-3", "-X", directives, *task]
            ):
                raise CompileError(f"Cython could not translate {source}")
            self.translated.add(c)
        return c

    def build_extension(self, ext):
        """Compile, unless the last binary came from the same sources and commands. File times can't tell that."""
        source, target = ext.sources[0], Path(self.get_ext_fullpath(ext.name))
        ext.extra_compile_args = flags_for(short_name(ext), self.compiler.compiler_type, self.plat_name)
        ext.extra_link_args = [flag for flag in ext.extra_compile_args if flag.startswith("-fsanitize")]
        tools = self.commands, ext.extra_compile_args, self.plat_name, sys.version, version("Cython")
        folder = self.cache / ext.name
        kept = folder / hashlib.sha256(repr((inputs_of(Path(source)), tools)).encode()).hexdigest()
        if kept.exists() and not self.force:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kept, target)
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        ext.sources = [shutil.copy(self.translate(ext), str(folder / f"{short_name(ext)}.c"))]
        try:
            super().build_extension(ext)
        finally:
            ext.sources = [source]  # the list of the project's files names no generated C
        Path(shutil.copy(target, folder)).replace(kept)


if __name__ == "__main__":
    setup(
        ext_modules=extensions(),
        cmdclass={"build_ext": BuildCore},
        options={"bdist_wheel": {"py_limited_api": "cp311"}} if STABLE_ABI else {},
    )
