PYTHON ?= python3
BIN := .venv/bin
UV := $(BIN)/uv --quiet
COMPILE := $(UV) pip compile --python $(BIN)/python --universal --python-version 3.11 --no-header --no-annotate

.PHONY: run test install check format bench pins

run: install
	$(BIN)/routines serve --demo

test: .venv/dev
	$(BIN)/pytest -q -n auto

install: .venv/installed

check: .venv/dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/cfn-lint template.yaml

format: .venv/dev
	$(BIN)/ruff check --fix --quiet --exit-zero .
	$(BIN)/ruff format .

bench: .venv/dev
	$(BIN)/python -m bench $(ONLY)

# Brings the pins in line with pyproject.toml. UPGRADE=--upgrade moves them all forward.
pins: $(BIN)/uv
	$(COMPILE) $(UPGRADE) pyproject.toml -o requirements/run.txt >/dev/null
	$(COMPILE) $(UPGRADE) pyproject.toml --group dev -c requirements/run.txt -o requirements/dev.txt >/dev/null

$(BIN)/uv:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check -r requirements/uv.txt

.venv/installed: requirements/run.txt pyproject.toml | $(BIN)/uv
	$(UV) pip install --python $(BIN)/python -r requirements/run.txt -e .
	@touch $@

.venv/dev: requirements/dev.txt .venv/installed
	$(UV) pip install --python $(BIN)/python -r requirements/dev.txt
	@touch $@
