PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo demo-service test lint bench

demo: .venv/installed
	$(BIN)/onefold run examples/customers.csv -o .venv/customers.csv
	@echo
	@$(BIN)/python examples/demo.py

demo-service: .venv/installed
	PATH="$(CURDIR)/$(BIN):$$PATH" deploy/local-demo

test: lint
	$(BIN)/pytest --numprocesses 2 --quiet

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
