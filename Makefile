PYTHON ?= python$(shell cat .python-version)
BIN := .venv/bin

.PHONY: run test lint pictures

run: .venv/installed
	$(BIN)/streamlit run app.py

test: .venv/installed-dev
	OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=logical --maxprocesses=4 --dist=loadfile

lint: .venv/installed-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

pictures: .venv/installed-dev
	$(BIN)/python -m docs.make_pictures

.venv/pyvenv.cfg: .python-version
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info[:2] != (3, 14))' || { echo "gnnviz needs Python 3.14. Install it, or name it: make PYTHON=/path/to/python run"; exit 1; }
	$(PYTHON) -m venv --clear .venv

.venv/installed: requirements.txt pyproject.toml .venv/pyvenv.cfg
	$(BIN)/pip install -r requirements.txt -e .
	touch $@

.venv/installed-dev: requirements-dev.txt .venv/installed
	$(BIN)/pip install -r requirements-dev.txt
	touch $@
