PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin
INSTALLED := .venv/.installed
BENCH := .venv/.bench
KERAS ?= .venv/keras/bin/python

# Paths reach the shell through the environment, so spaces and quotes in them stay text.
export DATA PRETRAIN_DATA PEERS
SETTINGS = $${DATA:+"data.path=$$DATA"} $(ARGS)
RUN := $(BIN)/python -m experiments.run
# One thread a process: threads that wait for a busy core make torch many times slower.
PYTEST := OMP_NUM_THREADS=1 $(BIN)/pytest -q --numprocesses=auto --maxprocesses=4 --dist=loadfile

.PHONY: help install demo test test-slow lint pretrain-posm finetune-posm pretrain-sherlock finetune-sherlock pen-embedding page-embedding leaderboard segmenter reference reproduce bench

help: ## list these targets
	@awk -F':.*## ' '/^[a-z-]+:.*## / {printf "  %-18s %s\n", $$1, $$2}' Makefile
	@echo '  DATA=path names a corpus or manifest (unset: synthetic writers); ARGS="key=value ..." sets any key'

install: $(INSTALLED) ## install into .venv; every other target does this if it must

$(INSTALLED): pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable '.[dev]'
	@touch $@

demo: install ## pretrain, fine-tune and evaluate both methods on synthetic writers
	$(BIN)/python -m experiments.demo $(ARGS)

pretrain-posm: install ## POSM's masked reconstruction
	$(RUN) posm_pretrain $(SETTINGS)

finetune-posm: install ## identify writers from pen files, pretraining first if need be
	$(RUN) posm_writer model.pretrained=auto $(SETTINGS)

pretrain-sherlock: install ## SherlockNet's contrastive pretraining
	$(RUN) sherlock_pretrain $(SETTINGS)

finetune-sherlock: install ## identify writers from pages, pretraining first if need be
	$(RUN) sherlock_finetune model.pretrained=auto $(SETTINGS)

pen-embedding: install ## our best model for pen files
	$(RUN) pen_embedding $(SETTINGS)

page-embedding: install ## our best model for pages
	$(RUN) page_embedding $(SETTINGS)

leaderboard: install ## every method that suits DATA, in one table; also METHODS=a,b and BUDGET=0.1
	$(BIN)/python -m experiments.leaderboard $(if $(METHODS),--methods=$(METHODS)) $(if $(BUDGET),--budget=$(BUDGET)) $(SETTINGS)

segmenter: install ## train the network that finds handwriting again; DATA is the folder of the open sets
	$(BIN)/python -m experiments.segmenter "$$DATA" $(ARGS)

reference: install ## fit the reference population again; DATA is the folder of the open sets
	$(BIN)/python -m experiments.reference "$$DATA" $(ARGS)

reproduce: install ## a paper's tables for DATA; also PRETRAIN_DATA=, BUDGET=0.05, SEEDS=1, TABLES=posm-3
	$(BIN)/python -m experiments.reproduce $${PRETRAIN_DATA:+"--pretrain-data=$$PRETRAIN_DATA"} \
		$(if $(BUDGET),--budget=$(BUDGET)) $(if $(SEEDS),--seeds=$(SEEDS)) $(if $(TABLES),--tables=$(TABLES)) $(SETTINGS)

bench: install $(BENCH) $(if $(PEERS),$(KERAS)) ## speed beside peers; PEERS=folder adds outside ones, ARGS=--help says more
	$(BIN)/python -m benchmarks.speed $${DATA:+"--data=$$DATA"} $${PEERS:+"--peers=$$PEERS" "--keras=$(KERAS)"} $(ARGS)

$(BENCH): $(INSTALLED)
	-$(BIN)/pip install --quiet --editable '.[bench]' && touch $@

.venv/keras/bin/python:
	$(PYTHON) -m venv .venv/keras
	.venv/keras/bin/pip install --quiet keras tensorflow-cpu jax || { rm -r .venv/keras; exit 1; }

test: install ## the quick tests
	$(PYTEST) -m 'not slow'

test-slow: install ## the tests that start other processes or train for longer
	$(PYTEST) -m slow

lint: install ## ruff, mypy and the import rules
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache
