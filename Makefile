PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
INSTALL = $(BIN)/python -m pip install --quiet --constraint constraints.txt --editable

.PHONY: run test lint bench

run: $(VENV)/has-app
	$(BIN)/calib

test: $(VENV)/has-test
	$(BIN)/python -m pytest --numprocesses 2

lint: $(VENV)/has-test $(VENV)/has-lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: $(VENV)/has-bench
	$(BIN)/python -m benchmarks $(PARTS)

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-app: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) .
	touch $@

$(VENV)/has-%: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) '.[$*]'
	touch $@
