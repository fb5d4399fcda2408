PYTHON ?= python3
VENV ?= .venv
BIN := $(abspath $(VENV))/bin
export PATH := $(BIN):$(PATH)

EXTENSION := editors/vscode
NPM := npm --prefix $(EXTENSION)

.PHONY: demo test test-quick test-newest lint lint-extension vsix benchmark benchmark-edits benchmark-server

demo: $(VENV)/installed $(VENV)/eigen
	examples/eigen/demo.sh $(VENV)/eigen/cmeel.prefix/include/eigen3

test: lint $(if $(CI)$(shell command -v npm),lint-extension)
	$(BIN)/pytest --numprocesses auto --dist loadfile

test-quick: $(VENV)/installed
	$(BIN)/pytest -m quick

# The edit catalogue alone, for the compilers that YALLA_TEST_COMPILERS names.
test-newest: $(VENV)/installed
	$(BIN)/pytest -m newest --numprocesses auto --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

lint-extension: $(EXTENSION)/node_modules
	$(NPM) run --silent lint

# The extension carries the server's wheel, to install for users who do not have it.
vsix: $(EXTENSION)/node_modules | $(BIN)/pip
	rm -rf $(EXTENSION)/dist
	$(BIN)/pip wheel --quiet --no-deps --wheel-dir $(EXTENSION)/dist .
	$(NPM) run package

benchmark: $(VENV)/installed
	$(BIN)/python -m benchmarks

benchmark-edits: $(VENV)/installed
	$(BIN)/python -m benchmarks.replay benchmarks/edits.toml --chart docs/images/recompile.png

benchmark-server: $(VENV)/installed
	$(BIN)/python -m benchmarks.server
	$(BIN)/python -m benchmarks.server_before

$(BIN)/pip:
	$(PYTHON) -m venv --upgrade-deps $(VENV)

$(VENV)/installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@

$(VENV)/eigen: | $(VENV)/installed
	$(BIN)/pip install --quiet --no-deps --target $@ cmeel-eigen

$(EXTENSION)/node_modules: $(EXTENSION)/package-lock.json
	$(NPM) ci --ignore-scripts --no-audit --no-fund
	touch $@
