PYTHON ?= python3
TORCH ?= torch==2.13.0
BIN := .venv/bin
INSTALLED := .venv/.installed
STUDIES := ablation rainbow textbook schedules

comma := ,
space := $() $()
envs = $(subst $(comma),$(space),$(ENVS))
overrides = $(if $(SEEDS),'seed=range($(SEEDS))') $(if $(BACKEND),'net.backend=$(BACKEND)') \
	$(if $(ENVS),'env=$(subst $(space),$(comma),$(strip $(envs)))')
# Other environments or another backend make another study. More seeds extend the same one.
OUT = outputs/$(subst $(space),-,$(strip $@ $(envs) $(BACKEND)))

define HELP
make ablation    what replay, the target network and Double Q-learning are each worth
make rainbow     DQN plus each part of Rainbow, and Rainbow minus each
make textbook    the classic tabular results
make schedules   exploration schedules compared
make benchmark   speed beside other libraries
make test        the tests
make lint        ruff and mypy
make install     only create .venv, as each of the others does when it is missing

A study takes SEEDS=10, ENVS=cartpole,lunarlander, BACKEND=torch and OUT=folder.
For PyTorch without CUDA: TORCH='torch==2.13.0 --index-url https://download.pytorch.org/whl/cpu'
endef

.PHONY: help install $(STUDIES) benchmark test lint

help:
	@: $(info $(HELP))

install: $(INSTALLED)

$(INSTALLED): pyproject.toml constraints.txt
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/python -m pip install --quiet $(TORCH)
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@

$(STUDIES): $(INSTALLED)
	$(BIN)/python -m bench experiment=$@ $(strip $(overrides) 'out=$(OUT)')
	$(BIN)/python -m analysis '$(OUT)'

benchmark: $(INSTALLED)
	$(BIN)/python -m speed

test: $(INSTALLED)
	$(BIN)/python -m pytest

lint: $(INSTALLED)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
