PYTHON ?= python3
BIN := .venv/bin

.PHONY: run test lint lock

run: .venv/installed  ## The demo study, from spectra to a registered model.
	@# DVC refuses a lock file that git ignores, so between runs it waits in a folder that git does.
	@[ -e dvc.lock ] || [ ! -e .aliquot/dvc.lock ] || mv .aliquot/dvc.lock dvc.lock
	$(BIN)/aliquot run
	@git ls-files --error-unmatch dvc.lock >/dev/null 2>&1 || mv dvc.lock .aliquot/dvc.lock

test: .venv/installed
	$(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadgroup --no-loadscope-reorder

lint: .venv/installed
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

lock:  ## Needs uv. Without the extra `encoder`, whose PyTorch would bring gigabytes of CUDA.
	uv pip compile pyproject.toml --extra slides --extra postgres --extra s3 --extra dask \
		--group dev --universal --python-version 3.11 \
		--no-header --no-annotate --quiet --output-file requirements-dev.txt

.venv/installed: pyproject.toml requirements-dev.txt
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --no-deps --no-compile --requirement requirements-dev.txt
	$(BIN)/pip install --quiet --no-deps --editable .
	@# Unlike pip, on every core and without the libraries' own tests. Some ship files that are no valid Python.
	$(BIN)/python -W ignore -m compileall -qq -j 0 -x /tests/ .venv/lib || true
	$(BIN)/python -m compileall -q src serving/src
	touch $@
