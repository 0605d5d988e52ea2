"""What our attention kernels promise on an accelerator: splits, bad indices and graphs."""

import functools

import numpy as np
import pytest
from harness import arrays, attention, devices
from harness.arrays import bits, blank, output, random, take_result
from harness.attention import CAUSAL, Options, attend, kvcache, prefix_sums
from harness.runners import flagged
from infini import ops

pytestmark = pytest.mark.needs("accelerator")
# With two query heads for each key head, these go to the decode and the prefill kernel.
BOTH_KERNELS = pytest.mark.parametrize("length", [1, 9], ids=["decode", "prefill"])


def ours(runner):
    if runner.device.platform == "cpu" or runner.provider != "native":
        pytest.skip("an accelerator's own kernel promises this")
    return runner


@BOTH_KERNELS
@pytest.mark.smoke
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize(
    ("size", "group"), [(8, 2), (64, 3), (72, 2), (128, 4), (136, 2), (256, 7), (512, 2)]
)
def test_heads_of_every_size(flash_attn_with_kvcache, length, dtype, size, group):
    """The size decides how many lanes share a key, or how many tiles it takes."""
    q = random((1, length, group, size), dtype)
    k, v = (random((1, 70, 1, size), dtype, seed) for seed in (1, 2))
    out = output(q.shape, dtype)
    kvcache(flash_attn_with_kvcache, q, k, v, out, CAUSAL)
    attend(q[0], k[0], v[0], CAUSAL).check(take_result(out)[0])


WINDOW = Options(window_size=(400, 2), softcap=3.0)


@pytest.mark.parametrize(
    ("length", "longest", "options", "value_size"),
    [(1, 17000, CAUSAL, 16), (9, 1100, CAUSAL, 16), (1, 700, WINDOW, 136), (9, 700, WINDOW, 136)],
)
def test_splits_of_unequal_sequences(flash_attn_with_kvcache, length, longest, options, value_size):
    """Some splits have several tiles of keys, and some have none. Unused slots hold NaN."""
    lengths, slopes = [longest, 0, 3, 300], np.array([0, 0.1], "float32")
    q = random((4, length, 2, 16), "float32")
    ks = attention.random_sequences(lengths, 1, 16, "float32", 1)
    vs = attention.random_sequences(lengths, 1, value_size, "float32", 2)
    (k, table), (v, _) = attention.paged(ks, 48), attention.paged(vs, 48)
    out, lse = output((4, length, 2, value_size), "float32"), output((4, 2, length), "float32")
    extras = {"block_table": table, "cache_seqlens": np.array(lengths), "alibi_slopes": slopes}
    kvcache(flash_attn_with_kvcache, q, k, v, out, options, softmax_lse=lse, **extras)
    for b, results in enumerate(zip(take_result(out), take_result(lse), strict=True)):
        attend(q[b], ks[b], vs[b], options, slopes).check(*results)


@BOTH_KERNELS
@pytest.mark.parametrize(
    ("name", "values"),
    [
        ("cache_seqlens", [5, -1, 12, 2**31, 2**63 - 1, -(2**63)]),
        ("cache_leftpad", [0, -1, 6, 2**32, 2**63 - 1, -(2**63)]),
        ("cache_batch_idx", [0, -1, 6, 2**32, 2**63 - 1, -(2**63)]),
    ],
)
def test_a_bad_sequence_has_no_keys(flash_attn_with_kvcache, length, name, values):
    q, new = random((6, length, 2, 8), "float32"), random((6, 1, 1, 8), "float32", 1)
    caches = blank((2, 6, 12, 1, 8), "float32")
    caches[:, :, :5] = random((2, 6, 5, 1, 8), "float32", 2)
    expected, out = caches.copy(), output(q.shape, "float32")
    indices = {"cache_seqlens": np.full(6, 5), name: np.array(values)}
    with flagged("a length, .* out of range"):
        kvcache(ours(flash_attn_with_kvcache), q, *caches, out, k=new, v=new, **indices)

    expected[:, 0, 5] = new[0, 0]
    np.testing.assert_array_equal(bits(caches), bits(expected))
    out = take_result(out)
    attend(q[0], *expected[:, 0, :6]).check(out[0])
    arrays.assert_equal(out[1:], 0)


@pytest.mark.parametrize(("length", "new_count"), [(1, 3), (3, 1)])
def test_a_sequence_past_the_rotary_tables_has_no_keys(flash_attn_with_kvcache, length, new_count):
    q, new = random((2, length, 2, 8), "float32"), random((2, new_count, 1, 8), "float32", 1)
    caches, out = random((2, 2, 20, 1, 8), "float32", 2), output(q.shape, "float32")
    expected = caches.copy()
    extras = {"rotary_cos": np.ones((8, 4), "float32"), "rotary_sin": np.zeros((8, 4), "float32")}
    extras |= {"k": new, "v": new, "cache_seqlens": np.array([5, 6])}
    with flagged("rotary position out of range"):
        kvcache(ours(flash_attn_with_kvcache), q, *caches, out, CAUSAL, **extras)

    expected[:, 0, 5 : 5 + new_count] = new[0]
    arrays.assert_equal(caches, expected)
    out = take_result(out)
    attend(q[0], *expected[:, 0, : 5 + new_count], CAUSAL).check(out[0])
    arrays.assert_equal(out[1], 0)


@BOTH_KERNELS
@pytest.mark.parametrize(
    ("page", "dtype"), [(-1, "int32"), (3, "int32"), (2**32, "int64"), (2**64 - 1, "uint64")]
)
def test_a_bad_page_is_neither_seen_nor_written(flash_attn_with_kvcache, length, page, dtype):
    q, new = random((1, length, 2, 8), "float32"), random((1, 2, 1, 8), "float32", 1)
    k, v = (attention.guarded(random((3, 4, 1, 8), "float32", seed)) for seed in (2, 3))
    expected, out = np.array([k, v]), output(q.shape, "float32")
    table = np.array([[2, page, 0, page]], dtype)
    extras = {"k": new, "v": new, "cache_seqlens": np.array([11]), "block_table": table}
    with flagged("a page out of range"):
        kvcache(ours(flash_attn_with_kvcache), q, k, v, out, **extras)

    expected[:, 0, 3] = new[0, 0]
    arrays.assert_equal(np.array([take_result(k), take_result(v)]), expected)
    attend(q[0], *expected[:, [2, 0]].reshape(2, 8, 1, 8)).check(take_result(out)[0])


@BOTH_KERNELS
@pytest.mark.parametrize("slots", [12, 600], ids=["whole", "split"])
@pytest.mark.parametrize("bad", [-1, 2**31 - 1, "too long"])
@pytest.mark.parametrize("side", ["queries", "keys"])
def test_bad_prefix_sums(flash_attn_varlen_func, length, slots, bad, side):
    q = random((3 * length, 2, 8), "float32")
    k, v = (random((3 * slots, 1, 8), "float32", seed) for seed in (1, 2))
    starts = {"queries": prefix_sums([length] * 2), "keys": prefix_sums([5, slots])}
    starts[side][2] = starts[side][2] + 1 if bad == "too long" else bad
    out, longest = output(q.shape, "float32"), {"max_seqlen_q": length, "max_seqlen_k": slots}
    with flagged("prefix sum"):
        attention.varlen(ours(flash_attn_varlen_func), q, k, v, *starts.values(), out, **longest)

    good, spoilt, padding = np.split(take_result(out), 3)
    attend(q[:length], k[:5], v[:5]).check(good)
    assert np.isnan(spoilt).all() if side == "queries" else (spoilt == 0).all()
    assert np.isnan(padding).all()


@BOTH_KERNELS
@pytest.mark.needs("standin")
def test_a_graph_replays_with_new_lengths(flash_attn_with_kvcache, length):
    """The call appends, turns and splits, so it has every launch and every use of scratch."""
    device = ours(flash_attn_with_kvcache).device
    standin, stream = device.standin, device.standin.create_stream()
    q, new = random((2, length, 2, 8), "float32"), random((2, 1, 1, 8), "float32", 1)
    caches, out = random((2, 2, 600, 1, 8), "float32", 2), blank(q.shape, "float32")
    cos, sin = np.zeros((600, 4), "float32"), np.ones((600, 4), "float32")
    turn = functools.partial(attention.rotate, cos=cos[:1], sin=sin[:1], interleaved=True)
    expected, lengths = caches.copy(), np.zeros(2, "int32")

    with devices.Mirror(device) as on:
        extras = {"k": new, "v": new, "rotary_cos": cos, "rotary_sin": sin}
        extras = {name: on(x) for name, x in (extras | {"cache_seqlens": lengths}).items()}
        extras |= {"stream": stream, "implementation_index": flash_attn_with_kvcache.index}
        call = functools.partial(kvcache, ops.flash_attn_with_kvcache, *on([q, *caches, out]))
        call(**extras)
        standin.synchronize(stream)
        standin.begin_capture(stream)
        call(**extras)
        graph = standin.end_capture(stream)
        for ends in ([0, 0], [599, 3], [70, 400]):
            standin.upload(on(lengths).address, np.array(ends, "int32").view(np.uint8))
            standin.replay(graph, stream)
            standin.synchronize(stream)
            results = standin.download(on(out).address, out.nbytes).view("float32")
            for b, (end, result) in enumerate(zip(ends, results.reshape(q.shape), strict=True)):
                expected[:, b, end] = turn(new[b])[0], new[b, 0]
                attend(turn(q[b]), *expected[:, b, : end + 1]).check(result)
    arrays.assert_equal(caches, expected)
