# Names the steps. The work is in CMakePresets.json, pyproject.toml and the tests.

PYTHON ?= python3
PLATFORM ?= cpu
STANDINS := nvidia iluvatar metax moore hygon cambricon ascend
# One for each size of warp has every CUDA kernel, and the CPU back end to be compared with.
WHOLE_CUDA := nvidia metax moore
# The other vendors get the operators that depend on their own headers: BLAS, the 16-bit types,
# shuffles, mapped memory and the lack of float64.
PARTIAL_CUDA := iluvatar hygon
SAMPLERS := top_k_top_p_sampler,top_k_top_p_sampling_from_logits
VENDOR_OPS ?= add,copy,embedding,gelu,gemm,linear,matmul,rms_norm,$(SAMPLERS)

export PATH := $(CURDIR)/.venv/bin:$(PATH)
export CMAKE_CXX_COMPILER_LAUNCHER ?= $(shell command -v ccache)
export CI ?= OFF

# Ninja can't join the jobs of a make as old as 4.3, and would complain.
ninja = MAKEFLAGS= cmake --build
# $(call build,PRESET,FOLDER,OPTIONS). The base lets folders share the sources that CMake writes.
build = cmake --preset $1 --log-level=WARNING -Wno-unused-cli \
          -DPython_EXECUTABLE="$$(command -v python3)" $3 >/dev/null \
          && CCACHE_BASEDIR=$(CURDIR)/$2 $(ninja) $2
upper = $(shell echo $1 | tr a-z A-Z)
# $(call with,PROGRAM,STEPS): those steps, if the program is installed.
with = $(if $(shell command -v $1),$2,$(info Without $1, leaving out $2.))
sources = git ls-files -z '*.h' '*.cc' '*.cu' '*.cuh' '*.mlu' | xargs -0

.PHONY: demo test docs wheel sdist check bench gpu format
# Steps run in order, but for those that are handed to a second make.
ifeq ($(MAKELEVEL),0)
.NOTPARALLEL:
endif

demo: build-cpu .venv/llm.installed
	python3 examples/mlp.py
	python3 examples/chat.py

test: test-$(PLATFORM)

# Set-up. Each extra of pyproject.toml is installed when a step first needs it.

.venv/pyvenv.cfg:
	$(PYTHON) -m venv .venv
	.venv/bin/python -m pip install --quiet --upgrade 'pip>=26.2'
	cd .venv/lib/python*/site-packages && echo ../../../../build/cpu/python >infiniops.pth

.PRECIOUS: .venv/%.installed
.venv/%.installed: pyproject.toml | .venv/pyvenv.cfg
	.venv/bin/python -m pip install --quiet --only-deps '.[$*]'
	touch $@

# The tests and the benchmarks run language models.
.venv/dev.installed: .venv/llm.installed

build-cpu: .venv/build.installed
	$(call build,cpu,build/cpu)

# What is published

docs: .venv/docs.installed
	mkdocs build --strict --quiet

# The wheel has our CPU kernels alone. CXX is CMake's own default, so that ccache has the objects.
# auditwheel only checks and tags it: it would rename OpenMP, which PyTorch must share.
wheel: .venv/build.installed .venv/wheel.installed
	rm -f build/wheel/*.whl
	MAKEFLAGS= CXX="$${CXX:-c++}" CCACHE_BASEDIR=$(CURDIR)/build/wheel \
	  python3 -m build --wheel --no-isolation --outdir build/wheel -Cbuild-dir=build/wheel \
	  $(addprefix -Ccmake.define.,AUTO_DETECT_DEVICES=OFF AUTO_DETECT_BACKENDS=OFF \
	    INFINI_OPS_BUNDLE_OPENMP=ON INFINI_OPS_WARNINGS_AS_ERRORS=$(CI) CMAKE_INSTALL_MESSAGE=NEVER)
	auditwheel repair --patcher none --exclude libgomp.so.1 --wheel-dir dist build/wheel/*.whl

sdist: .venv/build.installed .venv/wheel.installed
	python3 -m build --sdist --no-isolation

# Tests

build-tests: .venv/build.installed
	$(call build,cpu,build/cpu,-DINFINI_OPS_BUILD_TESTS=ON)

# Two processes share the cores, so idle OpenMP threads must not spin.
test-cpu: .venv/build.installed
	$(MAKE) --jobs=2 --no-print-directory build-tests .venv/dev.installed
	OMP_WAIT_POLICY=PASSIVE python3 -m pytest -q -n 2 --devices cpu -m 'not builds'

test-aten: .venv/build.installed .venv/dev.installed
	$(call build,aten,build/aten)
	PYTHONPATH=build/aten/python python3 -m pytest -q --devices cpu --providers aten aten_gelu

# It adds to the build of test-aten, so it waits for that step.
test-onednn: .venv/build.installed .venv/dev.installed | $(filter test-aten,$(MAKECMDGOALS))
	$(call build,aten,build/aten,-DWITH_ONEDNN=ON)
	PYTHONPATH=build/aten/python python3 -m pytest -q --devices cpu --providers onednn -k onednn \
	  $(patsubst %,tests/operators/test_%.py,gemm linear onnx) tests/api/test_refusals.py \
	  tests/backends/test_limits.py tests/backends/test_onednn.py

$(STANDINS:%=test-%): test-%: .venv/build.installed .venv/dev.installed
	cmake -S tests/standins -B build/standins/$* -G Ninja -DPLATFORM=$* >/dev/null
	$(ninja) build/standins/$*
	ctest --test-dir build/standins/$* --output-on-failure --no-tests=error
	export PLATFORM=$*; $(call build,standin,build/standins/$*/ops,-DWITH_$(call upper,$*)=ON \
	  -DWITH_CPU=$(if $(filter $*,$(WHOLE_CUDA)),ON,OFF) \
	  -DINFINI_OPS_OPS=$(if $(filter $*,$(PARTIAL_CUDA)),$(VENDOR_OPS)))
	PYTHONPATH=build/standins/$*/ops/python python3 -m pytest -q --devices $*

# The rest of CI. Each step also runs by its own name.

# Steps share the cores, so idle OpenMP threads must not spin.
check: export OMP_WAIT_POLICY := PASSIVE
check: build-tests $(patsubst %,.venv/%.installed,dev lint bench docs wheel)
	$(MAKE) --jobs=2 --output-sync --no-print-directory check-style check-types docs \
	  check-sanitize check-neon test-aten test-onednn check-wheel check-builds \
	  check-transformers check-tokenizers \
	  $(call with,nvcc,test-nvidia check-nvcc check-tidy-cuda) \
	  $(addprefix test-,$(filter-out nvidia,$(STANDINS))) \
	  check-old-cpu $(call with,micromamba,check-conda)
	$(MAKE) --no-print-directory check-tidy

format: .venv/lint.installed
	$(sources) clang-format -i
	ruff check --quiet --fix-only
	ruff format --quiet

check-style: .venv/lint.installed
	$(sources) clang-format --dry-run --Werror
	ruff check
	ruff format --check

check-types: build-tests .venv/dev.installed .venv/bench.installed
	mypy

# Reads the builds that other steps have made.
check-tidy: .venv/lint.installed
	python3 tools/tidy.py $(wildcard build/cpu build/sanitize build/aten \
	  $(STANDINS:%=build/standins/%) $(STANDINS:%=build/standins/%/ops))

# Device code is in no compile database.
check-tidy-cuda: .venv/lint.installed
	clang-tidy --quiet $$(git ls-files 'src/*.cu') -- -x cuda --cuda-host-only -std=c++17 -w \
	  -Iinclude -Isrc -DINFINI_OPS_VENDOR_HEADER='"backends/cuda/vendors/nvidia.h"'

check-sanitize check-clang check-neon: check-%: .venv/build.installed
	$(call build,$*,build/$*)
	ctest --test-dir build/$* --output-on-failure --no-tests=error

# A processor from before AVX, on which a newer instruction in the portable path would trap.
check-old-cpu: build-tests
	qemu-x86_64 -cpu Westmere build/cpu/infiniops_tests --gtest_brief --gtest_filter='-Threads.*'

check-builds: build-tests sdist .venv/dev.installed
	python3 -m pytest -q --devices cpu -m builds --ignore=tests/packaging/test_wheel.py

# pytest's own process takes the package from the wheel's build, so that no other is needed.
check-wheel: wheel .venv/dev.installed
	PYTHONPATH=build/wheel/python python3 -m pytest -q tests/packaging/test_wheel.py --devices cpu

# Releases of transformers besides that of the dev extra, each with the packages that it needs.
TRANSFORMERS ?= 4.57.6 5.2.0

check-transformers: $(TRANSFORMERS:%=check-transformers-%)

.PRECIOUS: build/transformers/%.installed
build/transformers/%.installed: | .venv/pyvenv.cfg
	python3 -m pip install --quiet --no-warn-conflicts --upgrade --target build/transformers/$* \
	  'transformers[kernels]==$*'
	touch $@

# The plug-ins that pytest would load belong to the packages that these hide.
check-transformers-%: build-tests .venv/dev.installed build/transformers/%.installed
	PYTEST_DISABLE_PLUGIN_AUTOLOAD=1 PYTHONPATH=build/transformers/$* python3 -m pytest -q \
	  $(patsubst %,tests/pytorch/test_%.py,models padding reports serving) --devices cpu \
	  -k 'not real_weights and not example'

# The newest tokenizers, which transformers keeps out of the environment.
build/tokenizers: | .venv/pyvenv.cfg
	python3 -m pip install --quiet --no-deps --target $@ 'tokenizers>=1,<2'

check-tokenizers: build-tests .venv/dev.installed | build/tokenizers
	PYTHONPATH=build/tokenizers:tests python3 -m pytest -q -p harness.other_tokenizers \
	  $(patsubst %,tests/engine/test_%.py,tokenizers chat) --devices cpu

# cuDNN's front end is headers, which need none of its package's dependencies. PyTorch brings cuDNN.
build/cudnn-frontend:
	python3 -m pip install --quiet --no-deps --target $@ nvidia-cudnn-frontend==1.35.1
packages = $$(python3 -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
cudnn = -DWITH_CUDNN=ON "-DCMAKE_PREFIX_PATH=$(CURDIR)/build/cudnn-frontend;$(packages)/nvidia/cudnn"

check-nvcc: export NVCC_APPEND_FLAGS := -Xptxas=--warn-on-spills,--warning-as-error
check-nvcc: .venv/build.installed .venv/dev.installed | build/cudnn-frontend
	$(call build,nvidia,build/nvidia,-DCMAKE_CUDA_ARCHITECTURES=90-real $(cudnn) \
	  -DINFINI_OPS_BUILD_CUDNN_TESTS=ON)
	CUDA_VISIBLE_DEVICES= PYTHONPATH=build/nvidia/python python3 -m pytest -q tests/backends/without_gpu.py

# Conda's PyTorch brings another OpenMP runtime and another libstdc++.
check-conda: build-tests
	test -d build/conda || micromamba create --quiet --yes --prefix "$(CURDIR)/build/conda" \
	  --override-channels --channel conda-forge pytorch-cpu \
	  python=$$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
	PYTHONPATH=build/cpu/python build/conda/bin/python tests/packaging/import_order.py torch
	PYTHONPATH=build/cpu/python build/conda/bin/python tests/packaging/import_order.py infini.ops
	PYTHONPATH=build/cpu/python build/conda/bin/python tests/pytorch/scripted_model.py

# On an NVIDIA GPU. It needs no network if python3 has the packages, and build/ the front end.

ON_GPU := PYTHONPATH=build/nvidia/python

gpu: gpu-test gpu-sanitize gpu-racecheck gpu-synccheck gpu-cudnn gpu-bench

gpu-build: | build/cudnn-frontend
	python3 -c 'import hypothesis, ml_dtypes, mpmath, nanobind, onnx, pytest, torch' 2>/dev/null \
	  || $(MAKE) .venv/build.installed .venv/dev.installed
	$(call build,nvidia,build/nvidia,-DCMAKE_CUDA_ARCHITECTURES=native -DWITH_TORCH=ON $(cudnn))

gpu-test: gpu-build
	$(ON_GPU) python3 -m pytest -q --devices nvidia -m 'not builds'

# Each tensor gets an allocation of its own, so that a stray access lands outside it.
memcheck = $(ON_GPU) PYTORCH_NO_CUDA_MEMORY_CACHING=1 compute-sanitizer --error-exitcode 1 \
             python3 -m pytest -q --devices nvidia

gpu-sanitize: gpu-build
	$(memcheck) --providers native cublas cublaslt -m 'not big and not builds' \
	  --ignore=tests/pytorch --ignore=tests/backends/test_nvidia.py \
	  --ignore=tests/api/test_python_surface.py

# What a stand-in can't show: races in shared memory, and barriers that only some threads reach.
gpu-racecheck gpu-synccheck: gpu-%: gpu-build
	$(ON_GPU) compute-sanitizer --tool $* --error-exitcode 1 python3 -m pytest -q \
	  --devices nvidia --providers native -m smoke

gpu-cudnn: gpu-build
	$(ON_GPU) python3 -m pytest -q tests/operators/test_attention_prompts.py tests/backends/test_nvidia.py -k cudnn \
	  --devices nvidia --providers cudnn
	$(memcheck) --providers cudnn -- tests/operators/test_attention_prompts.py

gpu-bench: gpu-build
	$(ON_GPU) python3 bench/gpu.py

bench: build-cpu .venv/dev.installed .venv/bench.installed
	python3 bench/run.py
