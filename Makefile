# The Python of .python-version where it exists, else the default one. The default is asked outside this folder, as
# pyenv refuses to run any Python here if it lacks that version.
EXECUTABLE := -c 'import sys; print(sys.executable)'
DEFAULT_PYTHON := $(shell cd / && python3 $(EXECUTABLE))
PYTHON ?= $(or $(shell python$$(cat .python-version) $(EXECUTABLE) 2>/dev/null),$(DEFAULT_PYTHON))
BIN := .venv/bin
TENSORRT_BINDINGS := $(addprefix .venv/tensorrt-bindings/,8.6.1 10.3.0 11.4.0.106)

.PHONY: demo test lint test-core settings

demo: .venv/.installed
	$(BIN)/glyomo demo

test: lint test-core test-ros

lint: .venv/.dev-installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-cache

# A worker a core, so each keeps to one thread. A sourced ROS 2 brings pytest plugins that predate this pytest.
test-core: .venv/.dev-installed $(TENSORRT_BINDINGS)
	OMP_NUM_THREADS=1 OPENCV_FOR_THREADS_NUM=1 PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 \
	$(BIN)/pytest -p xdist --numprocesses logical --maxprocesses 4 --dist worksteal $(PYTEST_ARGS)

settings: .venv/.installed
	page=$$($(BIN)/python scripts/settings_page.py) && printf '%s\n' "$$page" > docs/settings.md

$(BIN)/pip:
	$(PYTHON) -m venv .venv

.venv/.installed: pyproject.toml | $(BIN)/pip
	$(BIN)/pip install --quiet --editable .
	touch $@

.venv/.dev-installed: .venv/.installed requirements-dev.txt
	$(BIN)/pip install --quiet --requirement requirements-dev.txt --editable '.[train,openvino]'
	touch $@

# The bindings of JetPack's TensorRT exist only for older Pythons, such as JetPack's own.
.venv/jetpack/.installed: pyproject.toml | $(BIN)/pip
	$(or $(shell PYENV_VERSION=3.10 python3.10 $(EXECUTABLE) 2>/dev/null),$(PYTHON)) -m venv $(@D)
	$(@D)/bin/pip install --quiet --no-compile --constraint requirements-dev.txt mypy --editable .
	touch $@

# Several versions of one package, so each has a folder. Where there is no wheel its test skips, or fails under STRICT=1.
.venv/tensorrt-bindings/%: | .venv/jetpack/.installed
	-.venv/jetpack/bin/pip install --quiet --no-deps --only-binary :all: --target $@ \
		$(if $(filter 8.%,$*),tensorrt-bindings,tensorrt-cu12-bindings)==$*

include test/ros/ros.mk
