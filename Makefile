# Each target first makes the environment that it needs, in .venv.
PYTHON ?= python3
BIN := .venv/bin

.PHONY: serve test lint bench accuracy lock

serve: .venv/installed
	$(BIN)/treeserve serve $(ARGS)

test: .venv/installed-dev
	$(BIN)/python -m pytest $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

bench: .venv/installed-dev
	$(BIN)/python -m benchmarks $(ARGS)

accuracy: .venv/installed-dev
	$(BIN)/python -m benchmarks.accuracy $(ARGS)

# Pins what pyproject.toml asks for, for every platform and Python 3.11 or later.
PIN := $(BIN)/uv pip compile -q --universal --python-version 3.11 --no-header --no-annotate
lock: .venv/installed
	$(BIN)/pip install -q uv
	$(PIN) pyproject.toml --all-extras -o requirements.txt $(ARGS)
	$(PIN) pyproject.toml --all-extras --group dev -c requirements.txt -o requirements-dev.txt $(ARGS)

.venv/installed: pyproject.toml requirements.txt
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "treeserve needs Python 3.11 or later: try make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -r requirements.txt
	$(BIN)/pip install -q --no-deps -e .
	@touch $@

.venv/installed-dev: .venv/installed requirements-dev.txt
	$(BIN)/pip install -q -r requirements-dev.txt
	@touch $@
