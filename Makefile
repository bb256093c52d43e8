# The placer has wheels up to Python 3.12, so that comes first. Override with `make PYTHON=...`.
PYTHON ?= $(shell for p in python3.12 python3.11 python3.13 python3; do \
	$$p -c '' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin

.PHONY: run test lint setup system lock

run: setup
	$(BIN)/python -m evoharness +experiment=mac1500

# A worker more than there are cores runs while the others wait for a disk or a timer.
test: setup
	sh .ci/packages tests
	$(BIN)/python -m pytest -q -n $$(($$(nproc) + 1)) --maxprocesses 4 --dist worksteal

lint: setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

setup: .venv/installed
	$(BIN)/python -m evoharness.eda_flow.nangate45

system:
	sh .ci/packages tools

.venv/installed: pyproject.toml constraints.txt | system
	@$(or $(PYTHON),python3) -c 'import sys; (3, 11) <= sys.version_info[:2] <= (3, 13) or sys.exit(\
	"evoharness needs Python 3.11 to 3.13. Install one and run: make PYTHON=/path/to/python3.12")'
	$(or $(PYTHON),python3) -m venv .venv
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[dev]'
	$(BIN)/python -m compileall -q evoharness eda_flow analysis
	touch $@

# Rewrites the pinned versions; needs uv.
lock:
	uv pip compile -q pyproject.toml --all-extras --universal --python-version 3.11 \
		--no-header --no-annotate -o constraints.txt
