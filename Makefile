PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# A folder of sets of real recordings: see benchmarks/README.md.
DATA ?= data
PACKAGES := bridges cli client core daemon drivers formats lab models workbench

.PHONY: demo test lint test-services test-vm test-arm bench accuracy reproduce soak fuzz clean

demo: $(VENV)/has-all
	$(BIN)/enose demo

test: $(VENV)/has-test
	$(BIN)/pytest -q -n 2

lint: $(VENV)/has-lint $(VENV)/has-all
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	@# mypy cannot follow the mapping of the root folder to `enose`, so it gets a link of that name.
	mkdir -p build/types && ln -sfn ../.. build/types/enose
	MYPYPATH=build/types $(BIN)/mypy $(PACKAGES:%=-p enose.%)
	PYTHONPATH=build/types $(BIN)/lint-imports --no-cache

test-services: $(VENV)/has-test $(VENV)/has-browser
	$(BIN)/pytest -q -m services

test-vm: $(VENV)/has-test
	$(BIN)/python tests/vm/run.py

test-arm: $(VENV)/has-test
	tests/arm/run.sh

bench: $(VENV)/has-bench
	$(BIN)/python benchmarks/run.py --data $(DATA) $(ONLY)

accuracy: $(VENV)/has-bench
	$(BIN)/python benchmarks/accuracy --data $(DATA) $(ONLY)

reproduce: $(VENV)/has-bench
	$(BIN)/python benchmarks/reproduce --data $(DATA)

soak: $(VENV)/has-test
	$(BIN)/python tests/soak/run.py

fuzz: $(VENV)/has-test
	$(BIN)/python tests/fuzz/run.py

clean:
	rm -rf $(VENV) build *.egg-info

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)

$(VENV)/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --disable-pip-version-check --editable ".[$*]"
	touch $@
