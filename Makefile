PYTHON ?= python3
BIN := .venv/bin
LOWEST_TESTS := $(shell find tests -name '*.py' | grep -E 'test_(cli|columns|comparators|debezium|files|kinds|planner|queries|service)\.py')

.PHONY: demo demo-service quick test test-kernels test-lowest lint bench

demo: .venv/installed
	$(BIN)/onefold run examples/customers.csv -o .venv/customers.csv
	@echo
	@$(BIN)/python examples/demo.py

demo-service: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" deploy/local-demo

# The tests that need only Python, and are fast.
quick: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist worksteal --quiet -m 'not slow'

test: .venv/installed-dev
	$(MAKE) --jobs 2 lint test-kernels
	$(BIN)/pytest --numprocesses 3 --dist worksteal --quiet

# Tests start hundreds of processes, which should find all the code compiled.
test-kernels: .venv/installed-dev
	$(BIN)/python -m compileall -q clustering stream onefold
	NUMBA_BOUNDSCHECK=1 $(BIN)/onefold compile

# The oldest versions that pyproject.toml allows, on the tests that touch each library.
test-lowest: .venv/installed-dev
	$(BIN)/pip install --quiet uv
	$(BIN)/uv venv --quiet --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install --quiet --python .venv/lowest --resolution lowest-direct --editable '.[avro,msk,planner]'
	$(BIN)/uv pip freeze --quiet --python .venv/lowest --exclude-editable > .venv/lowest/pins.txt
	$(BIN)/uv pip install --quiet --python .venv/lowest --constraint .venv/lowest/pins.txt \
	  Faker==40.83.0 pandas polars pytest pytest-timeout pytest-xdist
	.venv/lowest/bin/pytest --numprocesses 2 --quiet $(LOWEST_TESTS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[bench]'
	$(BIN)/python -m benchmarks.speed $(PARTS)

.venv/installed: pyproject.toml constraints.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Onefold needs Python 3.11 or later; try make PYTHON=python3.12")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint constraints.txt --editable .
	@touch $@

.venv/installed-dev: .venv/installed
	$(BIN)/pip install --quiet --constraint constraints.txt --editable '.[dev]'
	@touch $@
