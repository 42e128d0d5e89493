# The first Python on PATH that is 3.11 or later; override with `make PYTHON=...`.
PYTHON ?= $(shell for p in python3 python3.13 python3.12 python3.11; do \
	$$p -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && echo $$p && break; done)
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --no-compile --quiet --disable-pip-version-check -c constraints.txt

# Tests start many processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE
export OPENBLAS_NUM_THREADS := 1

.PHONY: demo test pytest browser bench chaos fuzz lint format postgres

demo: postgres
	@exec $(BIN)/supportpilot demo $(ARGS)

test:
	@$(MAKE) --no-print-directory -j3 lint pytest

# PostgreSQL after the browser, since both may need the system's package manager.
pytest: .venv/.dev browser
	@$(BIN)/python -m db.postgres.binaries
	@$(BIN)/pytest -qq --collect-only >/dev/null || true # compiles once what four would each compile
	$(BIN)/pytest -q -n 4 --dist worksteal -m "not chaos"

browser:
	@sh tests/support/find-chromium.sh

bench: .venv/.dev
	@$(BIN)/python -m db.postgres.binaries
	$(BIN)/python -m tests.bench.bench $(ONLY)

# By default, 10,000 tickets on each of three seeds. TICKETS=300 SEED=2 is a short run.
chaos: .venv/.dev browser
	@$(BIN)/python -m db.postgres.binaries
	$(BIN)/python -m tests.chaos.chaos $(if $(TICKETS),--tickets $(TICKETS)) $(SEED)
	$(BIN)/pytest -q -s -m chaos

# FUZZ_SECONDS=60 gives each parser longer.
fuzz: .venv/.dev
	$(BIN)/pytest -q -s tests/fuzz/fuzz_*.py

lint: .venv/.dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

format: .venv/.dev
	$(BIN)/ruff format .
	$(BIN)/ruff check --fix .

postgres: .venv/.installed
	@$(BIN)/python -m db.postgres.binaries

.venv/.installed: PACKAGE := .
.venv/.dev: PACKAGE := .[dev]
.venv/.installed .venv/.dev: pyproject.toml constraints.txt
	@test -n "$(PYTHON)" || { echo "SupportPilot needs Python 3.11 or later on PATH."; exit 1; }
	@echo "Installing SupportPilot into .venv ..."
	@$(PYTHON) -m venv .venv
	@$(INSTALL) -e '$(PACKAGE)'
	@touch .venv/.installed $@
