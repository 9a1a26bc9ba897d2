PYTHON ?= python3
PREFIX ?= $(HOME)/.local
# What `make install` includes beyond the core: any of the extras in pyproject.toml.
EXTRAS ?= agent
# `make bench` builds histories of MB and of ten times MB megabytes from the transcripts under TRANSCRIPTS.
TRANSCRIPTS ?= $(firstword $(wildcard ../shared/history ../shared/samples/home) $(HOME))
MB ?= 400
SUITES ?=
FUZZ_SECONDS ?= 120

BIN := $(CURDIR)/.venv/bin
PIP := "$(BIN)/python" -m pip install --quiet
COMMANDS := $(notdir $(wildcard bin/*))
INSTALLED := $(abspath $(PREFIX))/lib/smith
export PATH := $(BIN):$(PATH)

.PHONY: all demo lint test soak agents bench figures man install uninstall

all: .venv/core
	@"$(BIN)/python" -m compileall -q smithlib

.venv/core: pyproject.toml
	test -x "$(BIN)/python" || $(PYTHON) -m venv .venv
	$(PIP) --upgrade 'pip>=25.1'
	$(PIP) --editable .
	touch $@

.venv/dev: .venv/core
	$(PIP) --group dev --editable '.[agent,openai-agents,claude-agent-sdk,mcp,s3,dask]'
	touch $@

.venv/soak .venv/bench: .venv/dev
	$(PIP) --group $(@F)
	touch $@

demo: all
	@examples/demo.sh

lint: .venv/dev
	"$(BIN)/ruff" check
	"$(BIN)/ruff" format --check --quiet
	"$(BIN)/mypy"
	"$(BIN)/lint-imports" --no-logo

test: all lint
	"$(BIN)/pytest" -q -n auto

soak: all .venv/soak
	SMITH_TEST_EFFORT=10 "$(BIN)/pytest" -q -n auto --timeout 3000
	for target in records reader importers; do \
		"$(BIN)/python" -m tests.fuzz.$$target -max_total_time=$(FUZZ_SECONDS) -timeout=10 -len_control=0 -max_len=64 || exit; \
	done

# Install the current agents from npm, and drive each against a scripted server, with no other network.
agents: all .venv/dev
	"$(BIN)/python" -m tests.real_agents --update -q

# The commands are timed from a plain install, made by the pip that comes with Python.
bench: all .venv/bench
	$(PYTHON) -m venv --clear .venv/plain
	.venv/plain/bin/pip install --quiet --disable-pip-version-check '.[mcp]'
	SMITH_BENCH_BIN="$(CURDIR)/.venv/plain/bin" "$(BIN)/python" -m bench --transcripts "$(TRANSCRIPTS)" --mb $(MB) --save .venv/bench.json $(SUITES)

# Rewrite the table and chart in docs/performance.md from the last `make bench`.
figures: .venv/bench
	"$(BIN)/python" -m bench.figures .venv/bench.json

# Regenerate the man pages' options and the completions from the flag tables.
man: all
	"$(BIN)/python" -m tools

install:
	$(PYTHON) -m venv "$(INSTALLED)"
	"$(INSTALLED)/bin/python" -m pip install --quiet --upgrade pip
	"$(INSTALLED)/bin/python" -m pip install --quiet '.$(if $(EXTRAS),[$(EXTRAS)])'
	mkdir -p "$(PREFIX)/bin"
	for command in $(COMMANDS); do ln -sf "$(INSTALLED)/bin/$$command" "$(PREFIX)/bin/"; done
	"$(INSTALLED)/bin/smith-setup" --prefix "$(PREFIX)"

uninstall:
	"$(INSTALLED)/bin/smith-setup" --prefix "$(PREFIX)" --remove
	for command in $(COMMANDS); do rm -f "$(PREFIX)/bin/$$command"; done
	rm -rf "$(INSTALLED)"
