# Each target makes what it needs. docs/building.md says what they do.
PYTHON ?= python3
VENV ?= .venv
PYTHONS ?= python3.11 python3.12 python3.13

PY = $(VENV)/bin/python
INSTALL = PYTHONWARNINGS="ignore:Editable installation" $(PY) -m pip install --quiet
ON_PATH = PATH="$(abspath $(VENV))/bin:$$PATH"
REQUIRE = PERCEPTRON_EXT_REQUIRE_CYTHON=1

CORE = perceptron_ext/_core/compiled
CYTHON = $(wildcard $(CORE)/*.pyx $(CORE)/*.pxd $(CORE)/*/*.pyx $(CORE)/*/*.pxd)
# With no binary in place the install is tried again, since a compiler may have arrived.
SOURCES = setup.py pyproject.toml $(CYTHON) $(wildcard $(CORE)/*.h $(CORE)/*/*.h) \
          $(if $(wildcard $(CORE)/perceptron*.so),,FORCE)

CHECKS = check-clang check-old-cpus check-contraction check-arm64 check-memory check-workflows \
         check-installs check-wheel check-oldest check-numpy-alone

.PHONY: demo test stress lint bench accuracy digests dist check-all $(CHECKS) clean FORCE

demo: $(VENV)/has-package
	$(VENV)/bin/perceptron-ext demo

test: $(VENV)/has-test
	$(PY) -m pytest -n auto $(ARGS)

stress: $(VENV)/has-test
	$(PY) -m pytest -m stress
	$(PY) -m pytest --hypothesis-profile=thorough tests/test_state_machine.py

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
	$(REQUIRE) LDSHARED="$(CC) -shared" $(PY) -m build --quiet --outdir build/dist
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

# Nehalem has no AVX, and Haswell no AVX-512. The fallback is left out on Haswell: under QEMU 7.2, and not on a real
# CPU, NumPy's own AVX2 loops give other results.
EMULATE = env -u OPENBLAS_CORETYPE qemu-x86_64 -cpu
check-old-cpus: $(VENV)/has-test
	$(EMULATE) Nehalem $(PY) tests/digests.py
	$(EMULATE) Haswell,check=off $(PY) tests/digests.py avx2

check-contraction: $(VENV)/has-test
	CC="tools/contracting-cc.sh $(CC)" $(BUILD)
	! $(BUILT) $(PY) tests/digests.py > build/$@/log
	grep "other bits" build/$@/log

check-arm64: $(VENV)/has-test
	tools/check-arm64.sh $(PY) build/$@

check-memory: $(VENV)/has-test
	tools/check-memory.sh $(PY) build/$@ $(ARGS)

check-workflows:
	command -v actionlint || test -d build/$@ || micromamba create -qy -p $(CURDIR)/build/$@ -c conda-forge actionlint
	PATH="$$PATH:$(CURDIR)/build/$@/bin" actionlint

check-installs check-wheel check-oldest check-numpy-alone: check-%: dist
	tools/check-install.sh $* $(if $(filter wheel,$*),$(PYTHONS),$(PYTHON))

clean:
	rm -rf build dist *.egg-info $(CORE)/*.so $(CORE)/*/*.so

$(VENV)/has-pip:
	$(PYTHON) -m venv $(VENV)
	$(INSTALL) "pip>=25.1"
	@touch $@

$(VENV)/has-package: $(SOURCES) $(VENV)/has-pip
	$(INSTALL) --editable .
	@touch $@

$(VENV)/has-test $(VENV)/has-bench: $(VENV)/has-%: $(SOURCES) $(VENV)/has-pip
	$(REQUIRE) $(INSTALL) --editable ".[$*]"
	@touch $@ $(VENV)/has-package

# mypy reads the types of the optional libraries, which the tests' environment has.
$(VENV)/has-lint: $(VENV)/has-test
	$(INSTALL) --group lint
	@touch $@

$(VENV)/has-release: pyproject.toml $(VENV)/has-pip
	$(INSTALL) --group release
	@touch $@
