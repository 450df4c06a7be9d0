PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
READY := .venv/.installed

# nbval runs in book/, so a mirror given as a relative folder is made absolute first.
ifneq ($(shell test -d "$(MSA_DATA_MIRROR)" && echo folder),)
override MSA_DATA_MIRROR := $(shell cd "$(MSA_DATA_MIRROR)" && pwd)
export MSA_DATA_MIRROR
endif

.PHONY: demo install english lint test test-slow test-all book validate record bench gpu address

demo: $(READY)
	$(BIN)/python -m tools.book demo

install: $(READY)

$(READY): requirements.txt pyproject.toml
	test -x $(BIN)/python || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet -r requirements.txt
	touch $@

# spaCy's parser and GloVe vectors, which are otherwise fetched on first need.
english: $(READY)
	$(BIN)/python -m tools.english

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy

test: lint
	$(BIN)/pytest -m "not slow"

test-slow: english
	$(BIN)/pytest -m slow

test-all: test test-slow

book: english
	$(BIN)/python -m tools.book run $(CHAPTER)

validate: english
	$(BIN)/pytest --nbval --nbval-current-env book/*.ipynb

record: english
	$(BIN)/python -m tools.book record $(CHAPTER) $(DATASET)

address: $(READY)
	$(BIN)/python -m tools.address $(URL) $(if $(BRANCH),--branch $(BRANCH))

bench: english
	$(BIN)/python -m benchmarks $(SECTION)

gpu: english
	$(BIN)/python -c "import torch; torch.zeros(1).cuda()"
	$(BIN)/pytest -m cuda
	BENCH_DEVICE=cuda $(BIN)/python -m benchmarks
