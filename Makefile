# Each target makes what it needs. docs/building.md says what they do.
PYTHON ?= python3
VENV ?= .venv
PY = $(VENV)/bin/python
INSTALL = $(PY) -m pip install --quiet
REQUIRE = PERCEPTRON_EXT_REQUIRE_CYTHON=1

CORE = perceptron_ext/_core
CYTHON = $(wildcard $(CORE)/*.pyx $(CORE)/*.pxi $(CORE)/*.pxd)
# With no binary in place the install is tried again, since a compiler may have arrived.
SOURCES = setup.py pyproject.toml $(CYTHON) $(wildcard $(CORE)/*.h) $(if $(wildcard $(CORE)/baseline*.so),,FORCE)

.PHONY: demo test stress lint bench accuracy clean FORCE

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
	PATH="$(VENV)/bin:$$PATH" cython-lint $(CYTHON)
	$(PY) -m mypy

bench: $(VENV)/has-bench
	$(PY) -m benchmarks.speed $(ARGS)

accuracy: $(VENV)/has-bench
	$(PY) -m benchmarks.accuracy $(ARGS)

clean:
	rm -rf build dist *.egg-info $(CORE)/*.so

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
