#!/usr/bin/env bash
# Installs what `make dist` built into clean environments outside the checkout, and runs it there.
# Usage: check-install.sh installs|wheel|oldest|numpy-alone|source|free-threaded PYTHON...
set -euo pipefail
checkout=$PWD
wheel=$(echo "$checkout"/dist/*.whl) sdist=$(echo "$checkout"/dist/*.tar.gz)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
unset PYTHONPATH PYTHONDONTWRITEBYTECODE PERCEPTRON_EXT_BACKEND PERCEPTRON_EXT_REQUIRE_CYTHON
: "${2:?no Python to check}"

# The tests come from the sdist, without the package's source, and find the public data where they expect it.
mkdir "$work/project"
tar --extract --file "$sdist" --directory "$work/project" --strip-components 1
rm -r "$work"/project/perceptron_ext*
ln -s "$checkout/../shared" "$work/shared"

fresh() {
    printf '\n== %s: %s\n' "$("$python" --version)" "$1"
    "$python" -m venv --clear "$work/venv"
}

install() {
    "$work/venv/bin/python" -m pip install --quiet --no-compile "$@"
}

run_tests() {
    "$work/venv/bin/python" -m pip freeze | grep -iE '^(numpy|scikit-learn|cython)==' | xargs
    env --chdir "$work/project" --default-signal=INT "$work/venv/bin/python" \
        -m pytest -q -n auto --ignore tests/core/test_build.py
}

optional_libraries() {
    "$python" - <<'END'
import tomllib
with open("pyproject.toml", "rb") as file:
    extras = tomllib.load(file)["project"]["optional-dependencies"]
del extras["bench"]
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
    PERCEPTRON_EXT_REQUIRE_CYTHON=1 install --constraint "$work/oldest.txt" --no-build-isolation "${sdist}[test]"
    run_tests
}

check_numpy_alone() {
    fresh "the wheel with NumPy alone"
    install "$wheel" pytest pytest-xdist hypothesis
    run_tests
}

check_source() {
    fresh "built from the checkout"
    PERCEPTRON_EXT_REQUIRE_CYTHON=1 install "${checkout}[test]"
    run_tests
}

check_free_threaded() {
    fresh "built from the checkout, with each optional library that has a free-threaded wheel"
    PERCEPTRON_EXT_REQUIRE_CYTHON=1 install "$checkout" pytest pytest-xdist hypothesis
    for library in $(optional_libraries); do
        install --only-binary :all: "$library" 2> /dev/null || echo "Left out: $library"
    done
    # Another library may ask for the GIL. One test starts a Python without this setting, to see that the core does not.
    PYTHON_GIL=0 run_tests
}

for python in "${@:2}"; do
    "check_${1//-/_}"
done
