PYTHON ?= python3
BIND ?= 127.0.0.1:8000
BIN := .venv/bin

.PHONY: demo test lint bench pins

demo: .venv/installed
	$(BIN)/sheriff demo --bind $(BIND)

test: .venv/installed-dev
	$(BIN)/pytest --numprocesses auto --maxprocesses 8 --dist loadfile $(ARGS)

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# For another size or database, run a line by hand: docs/performance.md says how.
bench: .venv/installed-dev .venv/peers/installed
	.ci/with-servers $(BIN)/python -m benchmarks.service targets
	.ci/with-servers $(BIN)/python -m benchmarks.service compare
	.ci/with-servers $(BIN)/python -m benchmarks.service graph
	.ci/with-servers $(BIN)/python -m benchmarks.service soak
	.ci/with-servers $(BIN)/python -m benchmarks.service wide
	$(BIN)/python -m benchmarks.service wide
	.venv/peers/bin/python -m benchmarks.detection
	$(BIN)/python -m benchmarks.formats
	$(BIN)/python -m benchmarks.ab_statistics speed

# Pins every dependency for all supported versions of Python.
pins: .venv/installed-dev
	$(BIN)/uv pip compile pyproject.toml --extra dev --universal --python-version 3.11 --no-annotate --no-header \
		--quiet --output-file constraints.txt

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/installed: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable .
	touch $@

.venv/installed-dev: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install --quiet --constraint constraints.txt --editable '.[dev]'
	touch $@ .venv/installed

# Otava pins an older NumPy and SciPy than constraints.txt does, so Sheriff meets its peers in an environment of its own.
.venv/peers/installed: pyproject.toml | $(BIN)/python
	$(BIN)/python -m venv .venv/peers
	.venv/peers/bin/python -m pip install --quiet --editable '.[bench]'
	touch $@
