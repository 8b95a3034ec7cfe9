# Every target sets up an environment first, with the versions in constraints.txt.
PYTHON ?= python3
VENV ?= .venv
BIN = $(VENV)/bin

.PHONY: demo test lint check-install constraints

demo: $(VENV)/installed
	$(BIN)/textattack attack --recipe hydratext \
		--model-from-huggingface distilbert/distilbert-base-uncased-finetuned-sst-2-english \
		--dataset-from-file examples/reviews.py --num-examples -1
	$(BIN)/hydratext audit examples/reviews.csv --out "$$(mkdir -p out && mktemp -d out/demo-XXXX)" \
		--model distilbert/distilbert-base-uncased-finetuned-sst-2-english

test: $(VENV)/installed
	OMP_NUM_THREADS=1 $(BIN)/python -m pytest --numprocesses 2 --dist loadfile

lint: $(VENV)/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

check-install:
	$(PYTHON) tools/check_install.py

# Pins what is installed now. A local suffix such as +cpu would tie torch to one index.
constraints:
	pins=$$($(BIN)/python -m pip freeze --exclude-editable) && echo "$$pins" | sed 's/+.*//' > constraints.txt

$(VENV)/installed: setup.cfg constraints.txt
	$(PYTHON) -m venv $(VENV)
	$(BIN)/python -m pip install --constraint constraints.txt --editable '.[dev]'
	touch $@
