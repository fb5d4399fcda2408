PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

.PHONY: demo test lint benchmark

demo: $(VENV)/installed $(VENV)/eigen
	examples/eigen/demo.sh $(VENV)/eigen/cmeel.prefix/include/eigen3

test: lint
	$(BIN)/pytest --numprocesses auto --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

benchmark: $(VENV)/installed
	$(BIN)/python -m benchmarks

$(VENV)/installed: pyproject.toml
	$(PYTHON) -m venv --upgrade-deps $(VENV)
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/eigen: | $(VENV)/installed
	$(BIN)/pip install --quiet --no-deps --target $@ cmeel-eigen
