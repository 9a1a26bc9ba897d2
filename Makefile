PYTHON ?= python3
VENV := .venv
BIN := $(VENV)/bin
READY := $(VENV)/.ready

TRANSCRIPTS ?= $(firstword $(wildcard ../shared/samples/home) $(HOME))
MB ?= 1000

.PHONY: all test lint demo soak bench man clean

all: $(READY)

$(READY): pyproject.toml
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(BIN)/python -m pip install --quiet --group dev --editable '.[agent]'
	touch $@

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check --quiet
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

test: lint
	$(BIN)/pytest -q -n auto

bench: $(READY)
	$(BIN)/python -m bench --transcripts $(TRANSCRIPTS) --mb $(MB) $(SUITES)
