PYTHON ?= python3
JAZZY_PYTHON ?= python3.12
BIN := .venv/bin
PYTEST := pytest --numprocesses 2 --dist loadfile --no-loadscope-reorder

# .venv has a build of ROS 2 of its own. A sourced ROS installation must not leak into it.
ROS_PREFIXES := $(subst :, ,$(AMENT_PREFIX_PATH):$(COLCON_PREFIX_PATH)) /opt/ros
LIBRARIES := $(filter-out $(addsuffix /%,$(ROS_PREFIXES:/=)),$(subst :, ,$(LD_LIBRARY_PATH)))
SPACE := $(subst ,, )
override LD_LIBRARY_PATH := $(subst $(SPACE),:,$(LIBRARIES))
export LD_LIBRARY_PATH
unexport PYTHONPATH AMENT_PREFIX_PATH CMAKE_PREFIX_PATH COLCON_PREFIX_PATH ROS_PACKAGE_PATH
unexport PYTHONDONTWRITEBYTECODE  # the tests start many processes
unexport ROS_DISTRO RMW_IMPLEMENTATION _ROS_WHEELS_BOOTSTRAP_COMPLETE

.PHONY: demo test test-all promises fuzz stress validation test-jazzy installs lint docs bench bench-gallery bench-papers bench-robots bench-realtime bench-cameras bench-batch gpu-kit gpu-check gpu-predict
.NOTPARALLEL:

demo: .venv/has-ros
	$(BIN)/contactsim demo
	@if nvidia-smi --list-gpus >/dev/null 2>&1; then \
	$(MAKE) .venv/has-cuda && $(BIN)/contactsim demo --device cuda; fi

test: .venv/has-ros .venv/has-dev
	$(BIN)/$(PYTEST) -m 'not long'

test-all: .venv/has-ros .venv/has-dev
	$(BIN)/$(PYTEST)

test-jazzy: build/jazzy/ready
	build/jazzy/bin/$(PYTEST) -m 'not long'

installs: .venv/has-ros
	$(BIN)/python -m benchmarks.installs

promises: .venv/has-ros
	$(BIN)/python -m benchmarks.promises

fuzz: .venv/has-ros .venv/has-dev
	$(BIN)/python -m benchmarks.fuzz

lint: .venv/has-ros .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

docs: .venv/has-dev
	$(BIN)/mkdocs build

bench: .venv/has-ros .venv/has-bench
	$(BIN)/python -m benchmarks

bench-gallery: .venv/has-bench
	$(BIN)/python -m benchmarks.deformable
	$(BIN)/python -m benchmarks.thin

bench-papers: .venv/has-bench
	$(BIN)/python -m benchmarks.methods
	$(BIN)/python -m benchmarks.papers
	$(BIN)/python -m benchmarks.random_problems

bench-robots: .venv/has-bench
	$(BIN)/python -m benchmarks.robots

bench-realtime: .venv/has-ros
	$(BIN)/python -m benchmarks.realtime

bench-cameras: .venv/has-bench
	$(BIN)/python -m benchmarks.cameras

bench-batch: .venv/has-bench
	$(BIN)/python -m benchmarks.batch

validation: .venv/has-ros
	$(BIN)/python -m benchmarks.validation

stress: .venv/has-ros
	$(BIN)/python -m benchmarks.stress; scenes=$$?; $(BIN)/python -m benchmarks.endurance && exit $$scenes

gpu-kit: .venv/has-dev
	$(BIN)/python -m benchmarks.gpu.kit build/gpu-kit $(CAPABILITY)

gpu-predict: .venv/has-dev
	$(BIN)/python -m benchmarks.gpu.predict $(RUNS)

# A GPU host that already has CuPy and Numba needs nothing installed, if it is given the kit.
gpu-check:
	@[ -d build/gpu-kit ] || $(MAKE) gpu-kit
	@if $(PYTHON) -c 'import cupy, numba_cuda, scipy' 2>/dev/null; then python=$(PYTHON); \
	else $(MAKE) .venv/has-cuda || exit; python=$(BIN)/python; fi; \
	$$python -m benchmarks.gpu.check build/gpu-kit $(STAGES)

.venv/has-%: setup.py constraints.txt | $(BIN)/pip
	$(BIN)/pip install --quiet --disable-pip-version-check -c constraints.txt -e '.[$*]'
	@touch $@

# Pinocchio 3's wheels ask for NumPy 2 and work with NumPy 1, so pip's check is passed over.
JAZZY_MESSAGES := diagnostic-msgs geometry-msgs sensor-msgs std-msgs std-srvs trajectory-msgs visualization-msgs
build/jazzy/ready: setup.py constraints-jazzy.txt
	$(JAZZY_PYTHON) -m venv build/jazzy
	build/jazzy/bin/pip install --quiet -c constraints-jazzy.txt -e '.[dev]' \
		'ros-jazzy-rclpy[fastrtps]' $(addprefix ros-jazzy-,$(JAZZY_MESSAGES))
	build/jazzy/bin/pip install --quiet --no-deps numpy==1.26.4 scipy==1.11.4 matplotlib==3.7.5
	@touch $@

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(0 if (3, 11) <= sys.version_info[:2] <= (3, 13) else \
		"contactsim needs Python 3.11 to 3.13; choose one with: make PYTHON=python3.12 ...")'
	$(PYTHON) -m venv .venv
