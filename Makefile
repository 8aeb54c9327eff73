# Shortcuts over CMake that first install what is missing. See docs/building.md.

export PATH := $(CURDIR)/.cache/venv/bin:$(PATH)
# Tests run side by side, so their idle threads should sleep.
CTEST := OMP_WAIT_POLICY=passive ctest --output-on-failure --no-tests=error --parallel $(shell nproc)

.PHONY: all configure everything demo test test-wheel lint sanitize fuzz gpu-archive clean
.NOTPARALLEL:

all: configure
	cmake --build build --target spargo spargo-opt spargo_cuda_runtime

configure:
	@scripts/setup.sh build cusparselt
	cmake --preset default --log-level=WARNING

everything:
	@scripts/setup.sh build cusparselt python
	cmake --preset default --log-level=WARNING -DSPARGO_PYTHON=ON \
	  -DPython_EXECUTABLE=$(CURDIR)/.cache/venv/bin/python3
	cmake --build build

demo: all
	build/bin/spargo run examples/spmv.mlir examples/grid.mtx ones -o build/y.mtx
	@head -n 8 build/y.mtx
	build/bin/spargo run examples/spmm.mlir examples/grid.mtx random:25x8

test: everything
	$(CTEST) --test-dir build

test-wheel:
	@scripts/setup.sh build python
	test/install/wheel.sh

lint: everything
	@scripts/setup.sh lint
	scripts/lint.sh

sanitize:
	@scripts/setup.sh build sanitize
	scripts/sanitize.sh

fuzz:
	@scripts/setup.sh build sanitize
	scripts/fuzz.sh

gpu-archive: everything
	@scripts/setup.sh archive
	scripts/gpu-archive.sh build build/spargo-gpu.tar.xz $(WHEEL)

clean:
	rm -rf build build-address build-thread build-wheel
