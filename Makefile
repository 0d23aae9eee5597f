PYTHON ?= python3
BIN := .venv/bin

.PHONY: demo test lint bench reference

demo: .venv/installed
	$(BIN)/likeliest tag train examples/tagged.txt -o .venv/demo.tagger
	$(BIN)/likeliest tag run .venv/demo.tagger examples/sentences.txt
	$(BIN)/likeliest hmm train examples/casino.txt -o .venv/casino.json
	$(BIN)/likeliest hmm decode .venv/casino.json examples/rolls.txt

test: lint
	$(BIN)/pytest -q -n 2 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

bench: .venv/installed-bench
	$(BIN)/python benchmarks/run.py $(ONLY)

reference: .venv/installed
	$(BIN)/python docs/reference.py

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable .
	touch $@

.venv/installed-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --editable '.[$*]'
	touch $@
