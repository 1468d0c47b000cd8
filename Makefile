PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/installed
# The checkers cannot see the package-dir mapping, so they work on a folder of links.
LINKED := .venv/linked

.PHONY: demo test lint bench soak models docs lock compiled

demo: $(INSTALLED)
	$(BIN)/toneburst demo plate

# By file, so that the tests of one file share their fixtures and keep their order.
test: compiled
	$(BIN)/pytest -n 2 --dist loadfile

lint: $(INSTALLED)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	mkdir -p $(LINKED)/toneburst
	touch $(LINKED)/toneburst/__init__.py
	ln -sfn -t $(LINKED)/toneburst $(CURDIR)/daemon $(CURDIR)/drivers $(CURDIR)/models
	cd $(LINKED) && ../bin/mypy --config-file $(CURDIR)/pyproject.toml -p toneburst
	cd $(LINKED) && ../bin/lint-imports --no-cache --no-logo $(CURDIR)/pyproject.toml

bench: compiled
	for script in benchmarks/bench_*.py; do $(BIN)/python $$script || exit; done

soak: compiled
	$(BIN)/python benchmarks/soak.py

docs: $(INSTALLED)
	$(BIN)/python docs/station_reference.py > docs/station.md

# Where Python is told not to write bytecode, every child process would compile all of it again.
compiled: $(INSTALLED)
	$(BIN)/python -m compileall -q daemon drivers models

models: $(INSTALLED)
	for kind in $(basename $(notdir $(wildcard config/*.yaml))); do \
		$(BIN)/toneburst train config/$$kind.yaml --seed 1 --force \
			--out models/shipped/$$kind.safetensors || exit; \
	done

lock:
	$(BIN)/pip freeze --exclude-editable | sed 's/+cpu$$//' > requirements.lock

$(INSTALLED): requirements.lock pyproject.toml
	test -d .venv || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet -c requirements.lock -e '.[alerts,fleet,wfm,dev]'
	touch $@
