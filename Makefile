PYTHON ?= python3
BIN := .venv/bin

# As in a run's jobs, glibc is to reuse freed memory.
test verify: export MALLOC_MMAP_MAX_ = 0
test verify: export MALLOC_TRIM_THRESHOLD_ = 4294967296

.PHONY: setup demo test lint verify

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

demo/covariates.tsv: | setup
	rm -rf demo
	$(BIN)/pairgwas simulate demo --mechanism shares

demo: demo/covariates.tsv | setup
	$(BIN)/pairgwas run --directory demo --configfile config/demo.yaml
	@echo "The simulated cohort's planted genes:" $$(tail -n +2 demo/truth/planted.tsv | cut -f 1)

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: demo/covariates.tsv | setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint --directory demo --configfile config/demo.yaml

verify: setup
	$(BIN)/pytest --numprocesses 2 --maxschedchunk 1 -m slow -rsP
