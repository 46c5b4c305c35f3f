PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint

demo: .venv/.installed
	$(BIN)/python experiments/demo.py

test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses=4 --dist=worksteal

lint: .venv/.lint
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

.venv/.installed: requirements.txt pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install -q -e .
	touch $@

.venv/.test .venv/.lint: .venv/.%: .venv/.installed
	$(BIN)/pip install -q -e '.[$*]'
	touch $@
