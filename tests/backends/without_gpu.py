"""A build with NVIDIA's real toolkit, where no GPU can be used. Run by `make check-nvcc`."""

import pathlib
import shutil
import sys

import pytest
from harness import devices, programs
from infini import ops


@pytest.mark.parametrize("first", ["torch", "infini.ops"])
def test_it_imports_and_runs_on_the_cpu(first):
    programs.run(sys.executable, programs.ROOT / "tests/packaging/import_order.py", first)


@pytest.mark.parametrize(("name", "second"), [("add", None), ("gelu", "none"), ("gemm", None)])
def test_asking_for_the_gpu_is_a_clear_error(name, second):
    x, y = (devices.RawTensor(at, (2, 2), (2, 1), "float32", "nvidia") for at in (4096, 8192))
    with pytest.raises(RuntimeError, match=f"{name}: no GPU can be used: cudaGetDevice failed"):
        getattr(ops, name)(x, second or x, y)


def test_cudnn_has_kernels_for_our_graphs(tmp_path):
    """cuDNN wants to load a driver, for which the toolkit's stub will do."""
    toolkit = pathlib.Path(shutil.which("nvcc")).resolve().parents[1]
    (tmp_path / "libcuda.so.1").symlink_to(toolkit / "lib64/stubs/libcuda.so")
    program = pathlib.Path(ops.__file__).parents[3] / "infiniops_cudnn_tests"
    assert (
        "[       OK ] Gpus/CudnnSupport." in programs.run(program, LD_LIBRARY_PATH=tmp_path).stdout
    )


def attend_through(index, queries):
    q, k, v, out = (
        devices.RawTensor(at << 20, (1, queries, 64), (0, 64, 1), "float16", "nvidia")
        for at in range(1, 5)
    )
    ops.scaled_dot_product_attention(q, k, v, out, implementation_index=index)


def test_cudnn_says_why_it_declines():
    with pytest.raises(NotImplementedError, match=r"index 2 \(cudnn\) declines: it is for prompts"):
        attend_through(2, 16)
    with pytest.raises(RuntimeError, match="no GPU can be used"):
        attend_through(2, 17)


def test_importing_leaves_the_choice_of_cudnn_to_pytorch():
    programs.run_python("assert 'libcudnn' not in open('/proc/self/maps').read()")
