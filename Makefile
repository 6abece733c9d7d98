PYTHON ?= python3
export PATH := $(CURDIR)/.venv/bin:$(PATH)

.PHONY: repro test test-slow lint

repro: .venv/installed  ## run the pipeline
	.venv/bin/dvc repro

test: .venv/installed  ## the quick tests
	.venv/bin/pytest -n 2

test-slow: .venv/installed  ## also all tables, all datasets, kills and the cluster
	.venv/bin/pytest -n 2 -m "slow or not slow"

lint: .venv/installed
	.venv/bin/ruff check .
	.venv/bin/ruff format --check .
	.venv/bin/mypy

.venv/installed: requirements.txt pyproject.toml
	test -x .venv/bin/pip || $(PYTHON) -m venv .venv
	.venv/bin/pip install --quiet --requirement requirements.txt
	.venv/bin/pip install --quiet --no-deps --no-build-isolation --editable .
	git init --quiet data/own  # `git clean` passes over another repository, and so spares recordings
	touch $@
