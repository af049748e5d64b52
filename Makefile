PYTHON ?= python3
BIN := .venv/bin
DEMO := build/demo
export PATH := $(CURDIR)/$(BIN):$(PATH)

.PHONY: demo test lint docs gallery samples bench bench-quick rates clean

demo: .venv/installed
	mkdir -p $(DEMO)
	$(BIN)/pca fit sample_data/wine.csv --scale -k 3 -o $(DEMO)/model.json
	$(BIN)/pca components -m $(DEMO)/model.json
	$(BIN)/pca project sample_data/wine.csv -m $(DEMO)/model.json -o $(DEMO)/scores.csv
	$(BIN)/pca plot sample_data/wine.csv -m $(DEMO)/model.json --kind biplot --color cultivar -o $(DEMO)/biplot.png
	$(BIN)/pca compare-sklearn sample_data/wine.csv -m $(DEMO)/model.json
	$(BIN)/pca report sample_data/wine.csv --scale --color cultivar -o $(DEMO)/report.html
	@echo "The model, the scores, the plot and the report are in $(DEMO)/."

test: .venv/installed-dev
	$(BIN)/pytest -q -n auto --maxprocesses 4 --dist loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/installed
	$(BIN)/python scripts/make_reference.py > docs/commands.md

gallery: .venv/installed-dev
	$(BIN)/python scripts/picture_report.py
	sed -n '/^```sh$$/,/^```$$/p' docs/plots.md | grep -v '^```' | sh -e

samples: .venv/installed
	$(BIN)/python scripts/make_samples.py

bench: .venv/installed-bench build/scanpy/installed
	$(BIN)/python benchmarks/run.py

bench-quick: .venv/installed-bench build/scanpy/installed
	$(BIN)/python benchmarks/run.py --quick

rates: .venv/installed
	$(BIN)/python benchmarks/rates.py

clean:
	rm -rf .venv build dist

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e .
	touch $@

.venv/installed-dev: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[all,dask,dev]'
	touch $@

.venv/installed-bench: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install -q -e '.[bench]'
	touch $@

# scanpy needs an older pandas than pca does.
build/scanpy/installed:
	$(PYTHON) -m venv build/scanpy
	build/scanpy/bin/python -m pip install -q scanpy
	touch $@
