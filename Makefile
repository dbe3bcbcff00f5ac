# Any Python 3 will do: it only installs uv, which finds or downloads the versions below.
PYTHON ?= python3
PYTHON_VERSION := $(shell cat .python-version)
PEER_PYTHON_VERSION := 3.14

NB ?= $(wildcard notebooks/*.ipynb)
EXPERIMENTS := $(basename $(notdir $(wildcard notebooks/experiments/*.ipynb)))
STUDY ?= $(if $(DATA),$(EXPERIMENTS),$(filter-out silverbox nist measured,$(EXPERIMENTS)))

# STUDY may also name these groups of experiments.
GROUP_thesis := overview learning_factor population comparison slow_inputs froe_paths rjmcmc \
	records t_margins misprints selectors
GROUP_readings := sensitivity sensitivity_tuning sensitivity_slow sensitivity_scale

BIN := .venv/bin
UV := .uv/bin/uv
READY := .venv/.ready
PEERS := .venv-peers/.ready
PEER_TESTS := tests/experiments/test_peer_benchmarks.py
RERUN_TESTS := tests/chapters/test_rerun.py tests/chapters/test_own_data.py
ARCHIVE_TESTS := tests/chapters/test_archive.py

# Nothing is compiled from source.
WHEELS_ONLY := --only-binary :all:

# Kernels are started by name, and must be this environment's.
export PATH := $(CURDIR)/$(BIN):$(PATH)
export JUPYTER_PREFER_ENV_PATH := 1

# Two workers share the cores, so their BLAS threads would compete.
unit-test experiment-test notebook-test peer-test rerun-test sweep-test: export OMP_NUM_THREADS := 1

.PHONY: book test lint unit-test experiment-test notebook-test peer-test browser-test
.PHONY: rerun-test sweep-test archive-test lab chapter record refresh lock clean

# Execute every chapter and build the site in _build/html.
book: $(READY)
	rm -rf _build/html _build/.doctrees _build/jupyter_execute
	$(BIN)/jupyter-book build . --warningiserror --keep-going

test: lint unit-test experiment-test notebook-test

lint: $(READY)
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports

# Kernels check array bounds here.
unit-test: $(READY)
	NUMBA_BOUNDSCHECK=1 $(BIN)/pytest -n 2 --dist worksteal

# The experiments, with no bounds checks: they must round as their stored tables did.
experiment-test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal tests/experiments --ignore $(PEER_TESTS)

# The benchmarks against fastcan, SysIdentPy and abess, at a small size.
peer-test: $(READY) $(PEERS)
	$(BIN)/pytest -n 2 --dist worksteal $(PEER_TESTS)

# Check the chapters' sources, and that each prints what it stores. A notebook stays on one worker.
notebook-test: $(READY)
	$(BIN)/pytest tests/chapters $(addprefix --ignore ,$(RERUN_TESTS) $(ARCHIVE_TESTS))
	$(if $(NB),$(BIN)/pytest --nbval --nbval-current-env -n 2 --dist loadscope $(NB))

# Run every chapter through papermill with all parameters changed, and move its sliders.
rerun-test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(RERUN_TESTS) -k "not test_sweep"

# Run every `sweep` value in notebooks/parameters, or those of CHAPTER. Too slow for CI.
sweep-test: $(READY)
	$(BIN)/pytest -n 2 --dist worksteal $(RERUN_TESTS) -k "test_sweep$(if $(CHAPTER), and $(CHAPTER))"

# Install the downloadable archive in a new environment, as book/running.md says, and run a chapter.
archive-test: $(READY)
	$(BIN)/pytest $(ARCHIVE_TESTS)

# Open every page of the last `make book`, and every chapter in JupyterLab, in the Chromium on PATH.
browser-test: $(READY)
	$(BIN)/pytest tests/browser -n 2

lab: $(READY)
	$(BIN)/jupyter lab --LabApp.default_url=/lab/tree/notebooks/README.md

# Run one chapter, and write the executed notebook and its HTML to _build/chapters:
#   make chapter NB=notebooks/3_3_cramss.ipynb PARAMETERS="system=S5 population=400"
chapter: $(READY)
	$(if $(filter 1,$(words $(NB))),,$(error NB must name one notebook, such as NB=notebooks/3_3_cramss.ipynb))
	$(BIN)/python -m narxbook $(NB) $(PARAMETERS)

# Run the experiments, or those in STUDY, and store their tables. A killed run resumes.
# RUNS, SEED and WORKERS change them; RESULTS is another output directory; DATA is the
# directory of third-party data sets, without which silverbox, measured and nist are left out.
record: $(READY)
	@for name in $(foreach name,$(STUDY),$(or $(GROUP_$(name)),$(name))); do \
		echo "$$name"; \
		case $$name in peers|features|speed|measured) $(MAKE) -s $(PEERS) || exit;; esac; \
		$(BIN)/papermill notebooks/experiments/$$name.ipynb .venv/last.ipynb --cwd notebooks/experiments \
			--no-progress-bar --log-level ERROR --stderr-file - \
			$(if $(RUNS),-p runs $(RUNS)) $(if $(SEED),-p seed $(SEED)) \
			$(if $(WORKERS),-p workers $(WORKERS)) $(if $(DATA),-r data "$(abspath $(DATA))") \
			$(if $(RESULTS),-r results "$(abspath $(RESULTS))") || exit; \
	done

# Store current outputs in every chapter, or in NB=notebooks/NAME.ipynb, and update the contents.
refresh: $(READY)
	$(BIN)/python book/refresh.py $(NB)
	$(BIN)/python book/write_contents.py

# Pin the latest releases that pyproject.toml allows and that have wheels.
LOCK := $(UV) pip compile --quiet --upgrade --universal $(WHEELS_ONLY) --no-header --no-annotate
lock: $(UV)
	$(LOCK) --python-version $(PYTHON_VERSION) pyproject.toml --all-extras --output-file requirements.lock
	$(LOCK) --python-version $(PEER_PYTHON_VERSION) --group peers --output-file requirements-peers.lock

clean:
	rm -rf _build .venv .venv-peers .uv

$(UV):
	$(PYTHON) -m venv .uv
	.uv/bin/pip install --quiet --disable-pip-version-check --only-binary :all: uv

# $(call create_venv,DIRECTORY,PYTHON_VERSION)
create_venv = $(UV) venv --quiet --no-project --clear --python $(2) $(1) || \
	{ echo "Could not create $(1): install Python $(2), put it on PATH, and run make again." >&2; exit 1; }

$(READY): .python-version pyproject.toml notebooks/pyproject.toml requirements.lock | $(UV)
	@$(call create_venv,.venv,$(PYTHON_VERSION))
	$(UV) pip install --quiet --python $(BIN)/python $(WHEELS_ONLY) --compile-bytecode -r requirements.lock -e . -e notebooks
	touch $@

# The peers alone, without narxlib: the benchmarks call them in a worker process.
$(PEERS): requirements-peers.lock | $(UV)
	@$(call create_venv,.venv-peers,$(PEER_PYTHON_VERSION))
	$(UV) pip install --quiet --python .venv-peers/bin/python $(WHEELS_ONLY) -r requirements-peers.lock
	touch $@
