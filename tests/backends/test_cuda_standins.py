"""The routes that the CUDA family takes, which only a stand-in's call counts show."""

import collections

import numpy as np
import pytest
from harness import references, runners
from harness.arrays import assert_within, output, random, take_result
from infini import ops

pytestmark = pytest.mark.needs("standin")
on_nvidia = pytest.mark.needs("nvidia")


@pytest.fixture
def lt(accelerator):
    ops.Gemm.clear_cache()
    yield runners.Runner("gemm", accelerator, None, "the default")
    ops.Gemm.clear_cache()


def checked_calls(gemm, c_shape, beta=1.0, m=16):
    """Runs a product, checks it, and counts the vendor's calls."""
    a, b = random((m, 8), "float16", 1), random((8, 24), "float16", 2)
    c, y = random(c_shape, "float16", 3), output((m, 24), "float16")
    before = gemm.device.standin.calls()
    gemm(a, b, c, 1.0, beta, y=y)
    references.assert_gemm(take_result(y), a, b, c, 1.0, beta)
    after = gemm.device.standin.calls()
    return collections.Counter(after) - collections.Counter(before)


@on_nvidia
@pytest.mark.parametrize(("c_shape", "beta"), [((24,), 1.0), ((24,), 0.5), ((16, 24), 1.0)])
def test_by_default_a_bias_or_a_separate_c_costs_no_second_pass(lt, c_shape, beta):
    calls = checked_calls(lt, c_shape, beta)
    assert (calls["cublasLtMatmul"], calls["cudaLaunchKernel"]) == (1, 0)


@on_nvidia
@pytest.mark.parametrize("bias", [None, np.ones(24, "float16")], ids=["plain", "bias"])
@pytest.mark.parametrize(("index", "is_fused"), [(None, False), (3, True)])
def test_the_vendors_gelu_runs_only_by_its_index(accelerator, bias, index, is_fused):
    gemm = runners.Runner("gemm", accelerator, index, "cublaslt_gelu" if index else "cublaslt")
    a, y = np.eye(16, dtype="float16"), output((16, 24), "float16")
    b = np.tile(np.arange(-20, 4, dtype="float16") / 4, (16, 1))
    before = accelerator.standin.calls().get("cudaLaunchKernel", 0)
    gemm(a, b, bias, activation="gelu_tanh", y=y)
    assert (accelerator.standin.calls().get("cudaLaunchKernel", 0) == before) == is_fused
    x = b if bias is None else b + bias
    expected = references.gelu(x, "tanh")
    allowed = references.gelu_allowed_error(x, expected) + gemm.limits.fused_gelu_error * np.abs(x)
    assert_within(take_result(y), expected, allowed)


@on_nvidia
@pytest.mark.parametrize(("dtype", "activation"), [("float32", "gelu_tanh"), ("float16", "relu")])
def test_that_index_declines_other_calls(accelerator, dtype, activation):
    a, gemm = np.eye(8, dtype=dtype), runners.Runner("gemm", accelerator, 3, "cublaslt_gelu")
    with pytest.raises(NotImplementedError, match="only for gelu_tanh with a 16-bit result"):
        gemm(a, a, activation=activation, y=np.empty_like(a))


@on_nvidia
def test_without_an_algorithm_gelu_is_a_second_step(lt, monkeypatch):
    monkeypatch.setenv("STANDIN_LT_FINDS_NOTHING", "1")
    a, y = np.eye(8, dtype="float16"), output((8, 8), "float16")
    runners.Runner("gemm", lt.device, 3, "cublaslt_gelu")(a, -a, activation="gelu_tanh", y=y)
    references.assert_gelu(take_result(y), -a, "tanh", lt.limits)


@on_nvidia
def test_without_an_algorithm_plain_blas_takes_over(lt, monkeypatch):
    monkeypatch.setenv("STANDIN_LT_FINDS_NOTHING", "1")
    calls = checked_calls(lt, (24,))
    assert (calls["cublasLtMatmul"], calls["cublasGemmStridedBatchedEx"]) == (0, 1)


@on_nvidia
def test_plans_are_reused_and_their_number_is_bounded(lt):
    assert checked_calls(lt, (24,))["cublasLtMatmulAlgoGetHeuristic"] == 1
    assert checked_calls(lt, (24,))["cublasLtMatmulAlgoGetHeuristic"] == 0

    def objects_after(pitches):
        a, y = np.ones((2, 3000), "float32"), np.ones((2, 1), "float32")
        for pitch in pitches:
            lt(a.ravel()[: 2 * pitch].reshape(2, pitch)[:, :1], a[:1, :1], y)
        return lt.device.standin.live_objects()

    assert objects_after(range(1, 1100)) == objects_after(range(1100, 1200))


@pytest.mark.needs("moore")
def test_a_runtime_without_capture_modes_still_allocates(lt, monkeypatch):
    monkeypatch.setenv("STANDIN_NO_CAPTURE_MODES", "1")
    assert checked_calls(lt, (24,))["musaMalloc"] == 1
