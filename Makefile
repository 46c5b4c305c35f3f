PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint experiments

demo: .venv/.installed
	$(BIN)/python experiments/demo.py

test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses=4 --dist=worksteal

# Each ablation's quick mode.
experiments: .venv/.installed
	folder=$$(mktemp -d) && JAXVEC_CACHE=$$folder $(BIN)/python experiments/ablate.py --quick \
		--corpus=docstrings --similarity=experiments/quick_pairs.txt --workdir=$$folder && rm -r $$folder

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
