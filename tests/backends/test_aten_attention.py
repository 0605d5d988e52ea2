"""Which calls the PyTorch provider gives to fused kernels, and its other calls in several steps."""

import contextlib

import numpy as np
import pytest
import torch
from harness import arrays, attention, late, runners
from harness.arrays import HALVES, blank, output, random, take_result
from harness.attention import CAUSAL, PLAIN, Options, attend
from harness.devices import Device
from torch.nn.attention import SDPBackend, sdpa_kernel

pytestmark = [pytest.mark.needs("aten"), pytest.mark.needs("cpu")]


def aten(name):
    return runners.find([name], [Device("cpu")], ["aten"])[0]


@contextlib.contextmanager
def expecting_fusion(is_fused):
    with sdpa_kernel(SDPBackend.FLASH_ATTENTION), torch.profiler.profile() as profile:
        yield
    assert any("flash_attention" in event.name for event in profile.events()) == is_fused


def assert_attends(out, q, k, v, options, **position):
    """But for the rounding of the weights."""
    expected = attend(q, k, v, options, **position)
    sizes = attend(q, k, np.abs(v), options, **position).out
    expected.out_error += 2 * arrays.rounding_error(sizes, out.dtype)
    expected.check(out)


@pytest.mark.parametrize("dtype", HALVES)
@pytest.mark.parametrize("batch", [(), (1,), (2,)], ids=str)
@pytest.mark.parametrize("causal", [False, True])
def test_a_dense_prefill_is_fused(dtype, batch, causal):
    sdpa = aten("scaled_dot_product_attention")
    q, k, v = (
        random((*batch, h, n, 16), dtype, i) for i, (h, n) in enumerate([(4, 20), (2, 33), (2, 33)])
    )
    out, padded = output(q.shape, dtype), v.copy()
    if causal:
        padded[..., 20:, :] = np.nan
    with expecting_fusion(True):
        attention.sdpa(sdpa, q, k, padded, out, is_causal=causal, scale=0.4, enable_gqa=True)
    out = take_result(out)
    for at in np.ndindex(batch):
        operands = (x[at].swapaxes(0, 1) for x in (out, q, k, v))
        assert_attends(*operands, Options(0.4, causal), first_position=0)


@pytest.mark.parametrize(
    ("length", "keys", "options", "dtype", "is_fused"),
    [
        (20, 20, CAUSAL, "float16", True),
        (20, 25, PLAIN, "float16", True),
        (20, 25, CAUSAL, "float16", False),
        (20, 0, PLAIN, "float16", False),
        (1, 20, PLAIN, "float16", False),
        (20, 20, PLAIN, "float32", False),
        (20, 20, Options(-0.2), "float16", False),
        (20, 20, Options(softcap=1.5), "float16", False),
        (20, 20, Options(window_size=(3, 0)), "float16", False),
        (20, 20, Options(window_size=(-1, 3)), "float16", False),
    ],
)
def test_which_calls_on_a_cache_are_fused(length, keys, options, dtype, is_fused):
    kvcache = aten("flash_attn_with_kvcache")
    q, (k, v) = random((2, length, 2, 8), dtype), blank((2, 3, 30, 2, 8), dtype)
    k[:2, :keys], v[:2, :keys] = random((2, 2, keys, 2, 8), dtype, 1)
    out = output(q.shape, dtype)
    with expecting_fusion(is_fused):
        attention.kvcache(kvcache, q, k, v, out, options, cache_seqlens=keys)
    for b, result in enumerate(take_result(out)):
        assert_attends(result, q[b], k[b, :keys], v[b, :keys], options)


def strict_flash_attention(q, k, v, starts_q, starts_k, _q, _k, _dropout, causal, _debug, *, scale):
    """Stands in for the kernel that only a GPU has, and asserts what that one trusts."""
    for starts, tokens in ((starts_q, q), (starts_k, k)):
        assert (starts.dtype, starts.stride()) == (torch.int32, (1,))
        assert np.diff([0, *starts.tolist(), len(tokens)]).min() >= 0
    out = torch.full_like(q, 99)
    for b in range(len(starts_q) - 1):
        queries, keys = slice(*starts_q[b : b + 2]), slice(*starts_k[b : b + 2])
        operands = (x.numpy() for x in (q[queries], k[keys], v[keys]))
        out[queries] = torch.from_numpy(attend(*operands, Options(scale, causal)).out)
    return out, *torch.empty(4, 0)


@pytest.mark.parametrize("has_kernel", [True, False])
def test_packed_sequences_are_fused_where_pytorch_has_the_kernel(has_kernel):
    varlen = aten("flash_attn_varlen_func")
    q, (k, v) = random((30, 4, 8), "float16"), random((2, 40, 2, 8), "float16", 1)
    starts, out = (np.array([1, 21, 28]), np.array([-5, 25, 2**40])), output(q.shape, "float16")
    with torch.library._scoped_library("aten", "IMPL") as library, expecting_fusion(has_kernel):
        if has_kernel:
            library.impl("_flash_attention_forward", strict_flash_attention, "CPU")
        with late.arriving_late(starts, "prefix sum"):
            attention.varlen(
                varlen, q, k, v, *starts, out, CAUSAL, max_seqlen_q=20, max_seqlen_k=25
            )
    out = take_result(out)
    assert_attends(out[1:21], q[1:21], k[:25], v[:25], CAUSAL)
    assert_attends(out[21:28], q[21:28], k[25:], v[25:], CAUSAL)
    assert np.isnan(out[[0, 28, 29]]).all()


def test_more_scores_than_one_step_holds():
    """Each sequence is a step of its own, and takes two for its queries."""
    q, k = random((2, 2900, 4, 2), "float32"), random((2, 2900, 1, 2), "float32", 1)
    out, slopes = output(q.shape, "float32"), np.abs(random((2, 4), "float32")) / 100
    attention.kvcache(aten("flash_attn_with_kvcache"), q, k, k, out, CAUSAL, alibi_slopes=slopes)
    for b, result in enumerate(take_result(out)):
        attend(q[b, -20:], k[b], k[b], CAUSAL, slopes[b]).check(result[-20:])
