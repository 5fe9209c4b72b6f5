#!/usr/bin/env bash
# Installs the package into clean environments outside the checkout, and runs it there.
# The first three checks take what `make dist` built, and the others build from source.
# Usage: check-install.sh installs|wheel|numpy-alone|oldest|source|free-threaded PYTHON...
set -euo pipefail
checkout=$PWD
wheel=$(echo "$checkout"/dist/*.whl) sdist=$(echo "$checkout"/dist/*.tar.gz)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH PYTHONDONTWRITEBYTECODE PERCEPTRON_EXT_BACKEND PERCEPTRON_EXT_REQUIRE_CYTHON
: "${2:?no Python to check}"

# The tests run without the package's source beside them, and find the public data where they expect it.
mkdir "$work/project"
cp -r README.md pyproject.toml benchmarks docs tests "$work/project"
ln -s "$checkout/../shared" "$work/shared"

fresh() {
    printf '\n== %s: %s\n' "$("$python" --version)" "$1"
    "$python" -m venv --clear "$work/venv"
}

install() {
    "$work/venv/bin/python" -m pip install --quiet --no-compile "$@"
}

# Builds a copy of the source, for this CPU alone: these checks are about versions, not about instruction sets.
build_and_install() {
    rm -rf "$work/source"
    mkdir -p "$work/source/build"
    cp -r README.md pyproject.toml setup.py perceptron_ext "$work/source"
    [ ! -d build/cython ] || cp -r build/cython "$work/source/build"
    PERCEPTRON_EXT_REQUIRE_CYTHON=1 PERCEPTRON_EXT_INSTRUCTION_SET=native install "$work/source$1" "${@:2}"
}

run_tests() {
    "$work/venv/bin/python" -m pip freeze | grep -iE '^(numpy|scikit-learn|cython)==' | xargs
    env --chdir "$work/project" --default-signal=INT "$work/venv/bin/python" \
        -m pytest -q -n auto --ignore tests/core/test_build.py "$@"
}

optional_libraries() {
    "$python" - <<'END'
import tomllib
with open("pyproject.toml", "rb") as file:
    extras = tomllib.load(file)["project"]["optional-dependencies"]
del extras["bench"], extras["onnx"]  # without skl2onnx, the newest scikit-learn gets tested
print(*sorted({name for extra in extras.values() for name in extra if not name.startswith("perceptron-ext")}))
END
}

# Runs the demo, and expects this backend and this many warnings about the fallback.
demo() {
    (cd "$work" && venv/bin/perceptron-ext demo 2>&1) | tee "$work/output"
    grep -qx "Backend: $1" "$work/output"
    [ "$(grep -c 'compiled core is not built' "$work/output")" = "$2" ]
}

check_installs() {
    for source in "$wheel" "$sdist" "git+file://$checkout"; do
        fresh "$source"
        install --no-cache-dir "$source"
        demo cython 0
    done
    fresh "no compiler"
    if CC=false PERCEPTRON_EXT_REQUIRE_CYTHON=1 install --no-cache-dir "$sdist" > "$work/output" 2>&1; then
        echo "The core was required, and yet the install succeeded without it."
        exit 1
    fi
    CC=false install --no-cache-dir "$sdist"
    demo numpy 1
}

check_wheel() {
    fresh "the wheel"
    install "${wheel}[test]"
    run_tests
}

check_oldest() {
    fresh "the oldest version of everything that pyproject.toml names, the build tools too"
    grep -oE '"[A-Za-z][^" ]*>=[0-9.]+"' pyproject.toml | sed -E 's/"|\[.*\]//g; s/>=/==/' > "$work/oldest.txt"
    install --constraint "$work/oldest.txt" --upgrade setuptools Cython
    build_and_install "[test]" --constraint "$work/oldest.txt" --no-build-isolation
    # Where no thread can start, PyArrow 25 and earlier abort the process.
    run_tests --deselect tests/cli/test_damaged_tables.py::test_a_table_is_read_where_no_thread_can_start
}

check_numpy_alone() {
    fresh "the wheel with NumPy alone"
    install "$wheel" pytest pytest-xdist hypothesis
    # These are written with the extras.
    run_tests --ignore tests/table --ignore tests/cli \
        --deselect "tests/test_docs.py::test_a_modules_docstring_examples_run[perceptron_ext.textbook._separability]"
}

check_source() {
    fresh "built from source"
    build_and_install "[test]"
    run_tests
}

check_free_threaded() {
    fresh "built from source, with each optional library that has a free-threaded wheel"
    build_and_install "" pytest pytest-xdist hypothesis
    for library in $(optional_libraries); do
        install --only-binary :all: "$library" 2> /dev/null || echo "Left out: $library"
    done
    local skipped=()
    "$work/venv/bin/python" -c "import polars" 2> /dev/null || skipped=(--ignore tests/table/test_table_libraries.py)
    # Another library may ask for the GIL. One test starts a Python without PYTHON_GIL, to see that the core does not.
    # This Python's allocator would reserve a gigabyte of addresses, which is all that some tests allow.
    PYTHON_GIL=0 MIMALLOC_ARENA_RESERVE=64MiB run_tests "${skipped[@]}"
}

for python in "${@:2}"; do
    "check_${1//-/_}"
done
