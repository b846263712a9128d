# Needs only Python, make, a C++ compiler and, for the C++ tests, doctest: the rest goes into .venv.
PYTHON ?= python3
BIN := $(CURDIR)/.venv/bin
export PATH := $(BIN):$(PATH)

SOURCES := $(shell find src python -type f -not -path '*/__pycache__/*') CMakeLists.txt
CPP_FILES := $(shell find src python tests examples benchmarks -name '*.[ch]pp')
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all

# $(call build,folder,options): the C++ library, its tests and its examples.
build = $(BIN)/cmake -S . -B build/$(1) -G Ninja -DORKCCA_BUILD_TESTS=ON \
	-DORKCCA_WARNINGS_AS_ERRORS=$(if $(CI),ON,OFF) $(2) \
	-DCMAKE_PREFIX_PATH="$$($(BIN)/python -c 'import site; print(site.getsitepackages()[0])')" && $(BIN)/cmake --build build/$(1)

# $(call instrumented,folder,flags,options): the same under a sanitizer, in few compilations, since
# each instruments Eigen anew.
instrumented = $(call build,$(1),-DCMAKE_BUILD_TYPE=None -DCMAKE_UNITY_BUILD_BATCH_SIZE=80 \
	-DCMAKE_CXX_FLAGS="-O1 -g1 $(2)" $(3))

.PHONY: demo test lint format sanitize races fuzz bench costs paper wheel clean

demo: .venv/orkcca
	$(BIN)/python examples/demo.py build/demo.png

test: .venv/orkcca .venv/group-test
	$(call build,cpp) --target all costs fits real_time
	$(BIN)/ctest --test-dir build/cpp --output-on-failure
	ORKCCA_EXAMPLES="$(CURDIR)/build/cpp/tests/cpp" $(BIN)/pytest -q

lint: .venv/orkcca .venv/group-lint .venv/group-test
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	@$(BIN)/clang-format --dry-run --Werror $(CPP_FILES)
	$(BIN)/mypy

format: .venv/group-lint
	$(BIN)/ruff format
	@$(BIN)/clang-format -i $(CPP_FILES)

sanitize: .venv/group-build
	$(call instrumented,sanitize,$(SANITIZE))
	$(BIN)/ctest --test-dir build/sanitize --output-on-failure

races: .venv/group-build
	$(call instrumented,races,-fsanitize=thread)
	$(BIN)/ctest --test-dir build/races --output-on-failure

# Needs Clang.
fuzz: .venv/group-build
	$(call instrumented,fuzz,$(SANITIZE) -fsanitize=fuzzer-no-link,-DCMAKE_CXX_COMPILER=clang++) \
		--target fuzz_reader
	mkdir -p build/fuzz/corpus
	build/fuzz/tests/cpp/fuzz_reader -max_total_time=240 -malloc_limit_mb=16 \
		-artifact_prefix=build/fuzz/ build/fuzz/corpus tests/fixtures

# For both, MNIST=path/to/mnist.npz runs them at full size.
bench: .venv/orkcca .venv/group-bench
	$(call build,cpp) --target fits real_time
	$(BIN)/python benchmarks/run.py --cpp build/cpp/tests/cpp/fits $(if $(MNIST),--mnist "$(MNIST)") \
		$(if $(DATA),--data "$(DATA)") $(PARTS)

# Refits the cost model to this machine.
costs: .venv/group-build .venv/group-lint
	$(call build,cpp) --target costs
	build/cpp/tests/cpp/costs src/solver/rates.hpp
	$(BIN)/clang-format -i src/solver/rates.hpp

paper: .venv/orkcca
	$(BIN)/python examples/paper/run.py $(if $(MNIST),"$(MNIST)")

wheel: .venv/group-build .venv/group-wheel
	rm -rf dist wheelhouse
	$(BIN)/python -m build --sdist --wheel --no-isolation -Cbuild-dir=build/python
	$(BIN)/auditwheel repair dist/*.whl

clean:
	rm -rf .venv build dist wheelhouse

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --upgrade pip

.venv/group-%: pyproject.toml | .venv/pyvenv.cfg
	$(BIN)/pip install --quiet --group $*
	touch $@

.venv/orkcca: .venv/group-build $(SOURCES)
	$(BIN)/pip install --quiet --no-build-isolation -Cbuild-dir=build/python \
		-Ccmake.define.ORKCCA_WARNINGS_AS_ERRORS=$(if $(CI),ON,OFF) ".[plot,progress,dask]"
	touch $@
