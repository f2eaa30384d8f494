PYTHON ?= python3
BIN := .venv/bin
DEMO := demo/results/simulated_demo

.PHONY: setup demo test lint verify

setup: .venv/installed

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[test]'
	touch $@

demo/cohort.vcf.gz: | setup
	$(BIN)/pairgwas simulate demo --mechanism shares

demo: demo/cohort.vcf.gz | setup
	$(BIN)/pairgwas run --directory demo --configfile config/demo.yaml --cores 2 --quiet rules host
	@echo; echo "The simulated cohort's planted genes:" $$(tail -n +2 demo/truth/planted.tsv | cut -f 1)
	@echo "Top genes:"; head -n 6 $(DEMO)/genes.tsv | awk -F '\t' \
		'{ printf "  %-10s %-6s %-7s %-14s %-14s %s\n", $$1, $$2, $$6, $$8, $$10, $$11 }'
	@echo "Results are in $(DEMO); open $(DEMO)/report.html"

test: setup
	$(BIN)/pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

lint: demo/cohort.vcf.gz | setup
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/snakemake --lint --directory demo --configfile config/demo.yaml

verify: setup
	$(BIN)/pytest --numprocesses 2 -m slow -rsP
