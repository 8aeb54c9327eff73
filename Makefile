# Shortcuts over CMake that first install what is missing. See docs/building.md.

export PATH := $(CURDIR)/.cache/venv/bin:$(PATH)
# Runs a command with the tools that set-up chose.
WITH := scripts/with-tools.sh
# Tests run side by side, so their idle threads should sleep.
CTEST := env OMP_WAIT_POLICY=passive ctest --output-on-failure --no-tests=error --parallel $(shell nproc)

.PHONY: all configure everything demo test wheel test-wheel docs lint sanitize fuzz gpu-archive clean
.NOTPARALLEL:

all: configure
	$(WITH) cmake --build build --target spargo spargo-opt spargo_cuda_runtime

configure:
	@scripts/setup.sh build cusparselt
	$(WITH) cmake --preset default --log-level=WARNING

everything:
	@scripts/setup.sh build cusparselt python tests
	$(WITH) cmake --preset default --log-level=WARNING -DSPARGO_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/.cache/venv/bin/python3
	$(WITH) cmake --build build

demo: all
	build/bin/spargo run examples/spmv.mlir examples/grid.mtx ones -o build/y.mtx
	@head -n 8 build/y.mtx
	build/bin/spargo run examples/spmm.mlir examples/grid.mtx random:25x8

test: everything
	$(WITH) $(CTEST) --test-dir build

wheel:
	@scripts/setup.sh wheel
	.cache/conda/bin/python3 scripts/wheel.py .cache/conda dist

docs: everything
	PYTHONPATH=build/python mkdocs build --strict

test-wheel: wheel
	@scripts/setup.sh build python
	test/install/wheel.sh

lint: everything
	@scripts/setup.sh lint
	$(WITH) scripts/lint.sh

sanitize:
	@scripts/setup.sh build sanitize
	$(WITH) scripts/sanitize.sh

fuzz:
	@scripts/setup.sh build sanitize
	$(WITH) scripts/fuzz.sh

gpu-archive: everything
	@scripts/setup.sh archive
	$(WITH) scripts/gpu-archive.sh build build/spargo-gpu.tar.xz $(WHEEL)

clean:
	rm -rf build build-address build-thread build-wheel dist
