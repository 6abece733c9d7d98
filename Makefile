BIN := $(CURDIR)/.venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
IN_VENV := PATH="$(BIN):$$PATH"
# A finished .venv keeps its Python, unless another is named: make PYTHON=python3.13
PYTHON ?= $(shell test -f .venv/installed && test -x "$(BIN)/python" && echo "$(BIN)/python" || echo python3)

.PHONY: repro test test-slow lint install

repro: install  ## run the pipeline
	$(IN_VENV) dvc repro

test: install  ## the quick tests
	$(IN_VENV) pytest -n 2 --dist worksteal

test-slow: install  ## also all tables, all datasets, kills, the cluster and the real encoder
	$(IN_VENV) pytest -n 2 --dist worksteal -m "slow or not slow"

lint: install
	$(IN_VENV) ruff check .
	$(IN_VENV) ruff format --check .
	$(IN_VENV) mypy

install:  ## build .venv, if need be
	@"$(PYTHON)" install.py
