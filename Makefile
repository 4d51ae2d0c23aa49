# Each target is one Nox session, run from an environment that is made from the hashed lock.
PYTHON ?= $(if $(filter Windows_NT,$(OS)),python,python3)
BIN := .venv/$(if $(filter Windows_NT,$(OS)),Scripts,bin)
READY := .venv/.ready
NOX := $(BIN)/python -m nox -s

.PHONY: test test-all test-workflows demo lint audit release-check docs lock benchmark screenshot

test: $(READY)
	$(NOX) tests -- $(ARGS)

test-all: $(READY)
	$(NOX) all_tests -- $(ARGS)

test-workflows: $(READY)
	$(NOX) workflow_tests -- $(ARGS)

demo lint docs lock benchmark screenshot: $(READY)
	$(NOX) $@ -- $(ARGS)

audit: $(READY)
	$(NOX) dependency_audit -- $(ARGS)

release-check: $(READY)
	$(NOX) release_check -- $(ARGS)

$(READY): requirements/dev.txt pyproject.toml
	@$(PYTHON) -c "import sys; sys.exit(sys.version_info < (3, 11) and 'Python 3.11 or later is needed: make PYTHON=python3.12')"
	$(PYTHON) -m venv --clear .venv
	$(BIN)/python -m pip install --quiet --require-hashes --no-deps -r requirements/dev.txt
	$(BIN)/python -m pip install --quiet --no-deps --no-build-isolation --no-index --editable .
	@touch $@
