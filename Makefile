PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint experiments smoke lowest

demo: .venv/.installed
	$(BIN)/python experiments/examples/demo.py

test: .venv/.test
	$(BIN)/pytest -q -n auto --maxprocesses=4 --dist=worksteal

# Trains with XLA's optimisations on, which the tests turn off.
smoke: .venv/.installed
	env -u XLA_FLAGS $(BIN)/python .ci/smoke.py

# The same, with every dependency at the lower bound in requirements.txt.
lowest: .venv/.installed
	$(BIN)/pip install -q uv
	$(BIN)/uv venv -q --clear --python $(BIN)/python .venv/lowest
	$(BIN)/uv pip install -q --python .venv/lowest/bin/python --resolution lowest-direct -r requirements.txt
	env -u XLA_FLAGS PYTHONPATH="$(CURDIR)" .venv/lowest/bin/python .ci/smoke.py

# Each ablation's quick mode.
experiments: .venv/.installed
	folder=$$(mktemp -d) && JAXVEC_CACHE=$$folder $(BIN)/python experiments/ablations/run.py --quick \
		--corpus=docstrings --similarity=experiments/ablations/quick_pairs.txt --workdir=$$folder && rm -r $$folder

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
