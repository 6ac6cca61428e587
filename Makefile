PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin
# COMET's old pins have no wheels from Python 3.13 on.
EXTRAS ?= $(shell $(PYTHON) -c "import sys; print('test,ray,qlora' + ',comet' * (sys.version_info < (3, 13)))")
# A package index to take torch from, such as PyTorch's CPU-only one.
TORCH_INDEX ?=
TESTS ?=

.PHONY: demo test lint

demo: $(VENV)/.installed
	$(BIN)/pivotmt translate examples/german.txt --from de --to fr --preset lite --show-paths

test: $(VENV)/.installed-extras
	$(BIN)/python -m pytest $(TESTS)

lint: $(VENV)/.installed-extras
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/pyright --pythonpath $(BIN)/python

$(BIN)/python:
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --quiet --upgrade pip
	$(if $(TORCH_INDEX),$(BIN)/python -m pip install -c constraints.txt --index-url $(TORCH_INDEX) torch)

$(VENV)/.installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e .
	touch $@

$(VENV)/.installed-extras: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet -c constraints.txt -e '.[$(EXTRAS)]'
	touch $@ $(VENV)/.installed
