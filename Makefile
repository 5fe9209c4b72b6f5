# Each target makes what it needs. docs/building.md says what they do.
PYTHON ?= python3
VENV ?= .venv
PYTHONS ?= python3.11 python3.12 python3.13

PY = $(VENV)/bin/python
INSTALL = PYTHONWARNINGS="ignore:Editable installation" $(PY) -m pip install --quiet
ON_PATH = PATH="$(abspath $(VENV))/bin:$$PATH"
REQUIRE = PERCEPTRON_EXT_REQUIRE_CYTHON=1
ONLY = PERCEPTRON_EXT_INSTRUCTION_SET

CORE = perceptron_ext/_core/compiled
CYTHON = $(wildcard $(CORE)/*.pyx $(CORE)/*.pxd $(CORE)/*/*.pyx $(CORE)/*/*.pxd)
# With no binary in place the install is tried again, since a compiler may have arrived.
SOURCES = setup.py pyproject.toml $(CYTHON) $(wildcard $(CORE)/*.h $(CORE)/*/*.h) \
          $(if $(wildcard $(CORE)/perceptron*.so),,FORCE)

NEW_PYTHONS = check-python3.14 check-python3.14t
CHECKS = check-clang check-old-cpus check-contraction check-arm64 check-memory check-workflows \
         check-installs check-wheel check-oldest check-numpy-alone $(NEW_PYTHONS)

.PHONY: demo test stress lint bench accuracy digests dist check-all $(CHECKS) check-haswell check-nehalem clean FORCE

demo: $(VENV)/has-package
	$(VENV)/bin/perceptron-ext demo

test: $(VENV)/has-test
	$(PY) -m pytest -n auto $(ARGS)

stress: $(VENV)/has-test
	$(PY) -m pytest -m stress
	$(PY) -m pytest --hypothesis-profile=thorough tests/linear/test_state_machine.py

lint: $(VENV)/has-lint
	$(PY) -m ruff check .
	$(PY) -m ruff format --check .
	$(ON_PATH) cython-lint $(CYTHON)
	$(ON_PATH) lint-imports
	$(PY) -m mypy

bench: $(VENV)/has-bench
	$(PY) -m benchmarks.speed $(ARGS)

accuracy: $(VENV)/has-bench
	$(PY) -m benchmarks.accuracy $(ARGS)

digests: $(VENV)/has-package
	$(PY) tests/digests.py --write

# The wheel is built from the sdist. LDSHARED keeps the path of this Python's libraries out of it.
dist: $(VENV)/has-release
	rm -rf dist build/dist *.egg-info
	$(REQUIRE) $(ONLY)= LDSHARED="$(CC) -shared" $(PY) -m build --quiet --outdir build/dist
	$(ON_PATH) auditwheel repair --strip --wheel-dir dist build/dist/*.whl
	cp build/dist/*.tar.gz dist
	$(ON_PATH) abi3audit --strict dist/*.whl
	$(ON_PATH) twine check --strict dist/*

check-all: $(CHECKS) stress

# A check with a build of its own keeps it in build/<target>, and imports that in place of the checkout.
BUILD = $(REQUIRE) $(PY) setup.py --quiet build --build-base build/$@ --build-lib build/$@/lib
BUILT = PYTHONPATH=build/$@/lib

check-clang: $(VENV)/has-test
	CC=clang CFLAGS="-Ofast -march=native -ffast-math -ffp-contract=fast" $(BUILD)
	$(BUILT) $(PY) tests/digests.py

# Nehalem has no AVX, and Haswell no AVX-512. NumPy chooses its own loops by the CPU, so the fallback runs on both.
EMULATE = env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu
check-old-cpus: check-haswell check-nehalem

check-nehalem: $(VENV)/has-test
	$(EMULATE) Nehalem $(PY) tests/digests.py baseline numpy

check-haswell: $(VENV)/has-test
	$(EMULATE) Haswell,check=off $(PY) tests/digests.py avx2 numpy

check-contraction: $(VENV)/has-test
	CC="tools/contracting-cc.sh $(CC)" $(ONLY)=avx2 $(BUILD)
	! $(BUILT) $(PY) tests/digests.py avx2 > build/$@/log
	grep "other bits" build/$@/log

check-arm64: $(VENV)/has-test
	tools/check-arm64.sh $(PY) build/$@

check-memory: $(VENV)/has-test
	tools/check-memory.sh $(PY) build/$@ $(ARGS)

check-workflows:
	"$$(tools/program.sh actionlint actionlint)"

check-installs check-wheel check-numpy-alone: check-%: dist
	tools/check-install.sh $* $(if $(filter wheel,$*),$(PYTHONS),$(PYTHON))

check-oldest:
	tools/check-install.sh oldest $(PYTHON)

check-python3.14:
	tools/check-install.sh source $$(tools/program.sh python3.14 python=3.14 python-gil)

check-python3.14t:
	tools/check-install.sh free-threaded $$(tools/program.sh python3.14t python=3.14 python-freethreading)

clean:
	rm -rf build dist *.egg-info $(CORE)/*.so $(CORE)/*/*.so

$(VENV)/has-python:
	$(PYTHON) -m venv $(VENV)
	@touch $@

# Dependency groups need a recent pip. The demo does without.
$(VENV)/has-pip: $(VENV)/has-python
	$(INSTALL) "pip>=25.1"
	@touch $@

# This builds the vector loops for this CPU alone, so the tests and benchmarks must then build the others.
$(VENV)/has-package: $(SOURCES) $(VENV)/has-python
	@echo "Compiling the core for this CPU. The first time, this takes about a minute."
	@rm -f $(VENV)/has-test $(VENV)/has-bench
	$(ONLY)=native $(INSTALL) --editable .
	@touch $@

$(VENV)/has-test $(VENV)/has-bench: $(VENV)/has-%: $(SOURCES) $(VENV)/has-pip
	@echo "Installing libraries, and compiling the core for every CPU. The first time, this takes a few minutes."
	$(REQUIRE) $(ONLY)= $(INSTALL) --editable ".[$*]"
	@touch $@ $(VENV)/has-package

# mypy reads the types of the optional libraries, which the tests' environment has.
$(VENV)/has-lint: $(VENV)/has-test
	$(INSTALL) --group lint
	@touch $@

$(VENV)/has-release: pyproject.toml $(VENV)/has-pip
	$(INSTALL) --group release
	@touch $@
