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
from setuptools.errors import CompileError, LinkError, OptionError

CORE = Path("perceptron_ext/_core/compiled")
FAST = CORE / "fast" / "paths.pyx"
INSTRUCTION_SETS = ["avx512", "avx2", "baseline"]
# Cython writes this module itself. It holds the code behind typed memoryviews, once for all the others.
SHARED = CORE / "memoryviews"
# Cython's C is the same for every compiler, platform and Python, so all builds in a checkout share it.
TRANSLATIONS = Path("build/cython")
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
    "show_performance_hints": False,  # in a checked build, one for each bounds check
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


def fingerprint(source, *settings):
    """A hash of all that a module is made from: its file, the declarations beside it and in CORE, and the settings."""
    headers = [path for folder in {CORE, source.parent} for path in folder.iterdir() if path.suffix in {".pxd", ".h"}]
    texts = [path.read_bytes() for path in [source, *sorted(headers)]]
    return hashlib.sha256(repr((texts, DIRECTIVES, version("Cython"), settings)).encode()).hexdigest()[:16]


def translate(module, source):
    """The C file for a module's source. Cython runs only if this source has not been translated yet."""
    c = TRANSLATIONS / ("checked" if CHECKED else "unchecked") / module / f"{fingerprint(source)}.c"
    if not c.exists():
        shutil.rmtree(c.parent, ignore_errors=True)
        c.parent.mkdir(parents=True)
        draft, shared = c.with_name(f"{module}.c"), dotted(SHARED)
        task = [f"--generate-shared={draft}"] if module == shared else [f"--shared={shared}", source, "-o", draft]
        directives = ",".join(f"{key}={value}" for key, value in DIRECTIVES.items())
        if subprocess.call([sys.executable, "-m", "cython", "-3", "-X", directives, *task]):
            raise CompileError(f"Cython could not translate {source}")
        draft.replace(c)
    return c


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
    # The vector loops take longest, so they start early. While one core translates them, the next has other work.
    return [vector_loops[0], *others[:2], *vector_loops[1:], *others[2:], extension(SHARED, CORE / "__init__.py")]


class BuildCore(build_ext):
    def finalize_options(self):
        super().finalize_options()
        self.parallel = self.parallel or os.cpu_count()
        self.locks = {ext.sources[0]: threading.Lock() for ext in self.extensions}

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
        unwanted = set(INSTRUCTION_SETS) - set(self.instruction_sets())
        self.extensions = [ext for ext in self.extensions if short_name(ext) not in unwanted]
        super().build_extensions()

    def instruction_sets(self):
        offered = instruction_sets_for(self.plat_name)
        if ONLY and ONLY not in [*offered, "native"]:
            raise OptionError(f"PERCEPTRON_EXT_INSTRUCTION_SET is {ONLY!r}; it must be native or one of {offered}.")
        return [self.native_instruction_set() if ONLY == "native" else ONLY] if ONLY else offered

    def native_instruction_set(self):
        """The best one that this CPU runs, by the probe that the core itself uses."""
        folder = self.cache / "probe"
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "probe.c").write_text('#include "cpu.h"\nint main(void) { return cpu_level(); }\n')
        try:
            objects = self.compiler.compile([str(folder / "probe.c")], str(folder), include_dirs=[str(CORE)])
            self.compiler.link_executable(objects, "probe", str(folder))
        except (CompileError, LinkError):
            return "baseline"  # its build then fails like any other
        return INSTRUCTION_SETS[2 - subprocess.call([folder / "probe"])]

    def build_extension(self, ext):
        """Compile, unless the last binary came from the same sources and commands. File times can't tell that."""
        source, target = ext.sources[0], Path(self.get_ext_fullpath(ext.name))
        ext.extra_compile_args = flags_for(short_name(ext), self.compiler.compiler_type, self.plat_name)
        ext.extra_link_args = [flag for flag in ext.extra_compile_args if flag.startswith("-fsanitize")]
        tools = self.commands, ext.extra_compile_args, ext.define_macros, self.plat_name, sys.version
        folder = self.cache / ext.name
        kept = folder / fingerprint(Path(source), *tools)
        if kept.exists() and not self.force:
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(kept, target)
            return
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)
        with self.locks[source]:
            c = translate(dotted(FAST) if Path(source) == FAST else ext.name, Path(source))
        ext.sources = [shutil.copy(c, str(folder / f"{short_name(ext)}.c"))]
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
