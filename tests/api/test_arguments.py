"""Arguments that are not one plain tensor, as Python gives them."""

import copy
import pickle
import sys
import threading
import time
import weakref

import numpy as np
import pytest
import torch
from harness import arrays, attention, marks
from infini import ops

pytestmark = marks.ON_CPU_KERNELS

X = np.arange(6, dtype="float32").reshape(2, 3)


@pytest.mark.parametrize("kind", [list, tuple])
def test_a_list_of_tensors(kind):
    out = torch.empty(4, 3)
    ops.cat(kind([X, torch.ones(2, 3)]), 0, out)
    assert out.tolist() == [*X.tolist(), [1] * 3, [1] * 3]


@pytest.mark.parametrize(
    ("tensors", "message"),
    [
        (X, "got numpy.ndarray; expected a list or a tuple"),
        (iter([X]), "got list_iterator; expected a list or a tuple"),
        ([X, None], "item 1: got NoneType; expected a PyTorch tensor"),
    ],
)
def test_what_is_not_a_list_of_tensors(tensors, message):
    with pytest.raises(TypeError, match=f"cat: tensors: {message}"):
        ops.cat(tensors, 0, X.copy())


def test_a_list_s_items_outlive_a_change_to_the_list():
    tensors, alive = [X.copy()], []
    item = weakref.ref(tensors[0])

    class Dim:
        """It is read after the list, and does what another thread might."""

        def __index__(self):
            tensors.clear()
            alive.append(item() is not None)
            return 0

    ops.cat(tensors, Dim(), out := np.zeros_like(X))
    assert (alive, item(), out.tolist()) == ([True], None, X.tolist())


def test_a_list_of_ints():
    q = np.ones((1, 1, 1, 4), "float32")
    v = np.arange(12, dtype="float32").reshape(1, 3, 1, 4)
    for window in ([0, 0], (np.int32(0), 0)):
        ops.flash_attn_with_kvcache(q, v, v, window_size=window, out=(out := q.copy()))
        np.testing.assert_array_equal(out, v[:, 2:])
    with pytest.raises(TypeError, match="window_size: item 0: got float; expected an int"):
        ops.flash_attn_with_kvcache(q, v, v, window_size=[0.5, 0], out=out)


def draw(seed):
    out = np.empty(4, "int32")
    ops.top_k_top_p_sample_infinilm(np.zeros((4, 1000), "float32"), None, None, seed, 0, out)
    return tuple(out)


def test_a_seed_has_64_bits():
    assert len({draw(seed) for seed in (0, 2**63 - 1, 2**63, 2**64 - 1)}) == 4
    assert draw(np.uint64(2**64 - 1)) == draw(2**64 - 1)
    for seed in (-1, 2**64):
        with pytest.raises(ValueError, match=f"seed: got {seed}; expected 0 to {2**64 - 1}"):
            draw(seed)


@pytest.mark.parametrize(
    "one",
    [
        *(1, 1.0, True, np.True_, np.int8(1), np.float16(1), arrays.ml_dtypes.bfloat16(1)),
        *(np.ones((), "float32"), torch.ones(1)),
    ],
    ids=repr,
)
def test_a_number_or_a_tensor(one):
    ops.fill(X, one, out := X.copy())
    assert (out == 1).all()


def test_an_int_that_no_double_holds_fills_only_as_a_tensor():
    out = np.zeros(3, "int64")
    with pytest.raises(ValueError, match="expected a number that a float holds exactly"):
        ops.fill(out, 2**63 - 1, out)
    ops.fill(out, np.array(2**63 - 1), out)
    assert out.tolist() == [2**63 - 1] * 3


def test_a_seed_that_may_be_a_tensor_has_64_bits_too():
    def tokens(seed):
        logits, out = np.zeros((4, 1000), "float32"), np.empty(4, "int32")
        ops.top_k_top_p_sampling_from_logits(logits, None, None, seed, 0, None, out)
        return out.tolist()

    assert tokens(2**63 + 5) == tokens(np.uint64([2**63 + 5])) != tokens(5)
    with pytest.raises(ValueError, match=f"seed: got {2**64}; expected"):
        tokens(2**64)


def test_a_numpy_scalar_is_a_read_only_tensor():
    ops.add(X, X.max(), out := X.copy())
    assert (out == X + 5).all()
    ops.embedding(np.int64(1), X, row := np.empty(3, "float32"))
    assert (row == X[1]).all()
    with pytest.raises(ValueError, match="out is read-only"):
        ops.relu(X.max(), X.min())


@pytest.mark.parametrize("length", [np.array(1), torch.tensor(1)], ids=repr)
def test_one_length_for_all_sequences(length):
    q, cache = np.ones((2, 1, 1, 3), "float32"), np.stack([X, X + 1])[:, :, None]
    attention.kvcache(
        ops.flash_attn_with_kvcache, q, cache, cache, out := q.copy(), cache_seqlens=length
    )
    assert (out == cache[:, :1]).all()


@pytest.mark.parametrize("alpha", [1j, np.complex64(1j), np.complex128(1j)], ids=repr)
def test_a_complex_number(alpha):
    with pytest.raises(TypeError, match=r"add: alpha: got (numpy\.)?complex"):
        ops.add(X, X, alpha, X.copy())


def test_an_8_bit_float_is_asked_for_as_bits():
    with pytest.raises(TypeError, match=r"src: .*view\(torch.uint8\)"):
        ops.copy(torch.zeros(2, dtype=torch.float8_e4m3fn), False, torch.zeros(2))


def test_neither_a_number_nor_a_tensor():
    with pytest.raises(TypeError, match="fill: value: got str; expected a number or a tensor"):
        ops.fill(X, "1", X.copy())


@pytest.mark.parametrize(
    "dtype", [torch.float32, np.float32, np.dtype("float32"), "float32"], ids=repr
)
def test_a_dtype(dtype):
    ops.softmax(np.zeros((2, 3), "float16"), 0, dtype, out := X.copy())
    assert (out == 0.5).all()


@pytest.mark.parametrize("dtype", [torch.complex64, float, "half", 4])
def test_what_is_not_a_dtype(dtype):
    with pytest.raises(TypeError, match=r"softmax: dtype: the dtype is .*; expected"):
        ops.softmax(X, 0, dtype, X.copy())


def test_a_bool():
    for flag in (True, 1, np.True_):
        ops.argmax(X, 1, flag, out := np.zeros((2, 1), "int64"))
        assert (out == 2).all()
    with pytest.raises(TypeError, match="keepdim: got str; expected a bool"):
        ops.argmax(X, 1, "no", out)
    with pytest.raises(ValueError, match="keepdim: got 2; expected 0 to 1"):
        ops.argmax(X, 1, 2, out)


def test_versions_go_up_for_what_this_call_wrote():
    positions, query, key, table = torch.tensor([0]), *torch.ones(3, 1, 2).unbind()
    query, key, table = query.clone(), key.clone(), table.clone()
    ops.rotary_embedding(positions, query, None, table, 2, True)
    ops.rotary_embedding(positions, query, key, table, 2, True)
    assert [one._version for one in (positions, query, key, table)] == [0, 2, 1, 0]
    ops.embedding(positions, table, query)
    assert table._version == 0
    ops.embedding(positions, table, None, 0.5, 2.0, False, False, query)
    assert table._version == 1


def test_a_packed_weight():
    packed = ops.PackedWeight(torch.from_numpy(X), trans_b=True)
    assert (packed.shape, packed.dtype, packed.trans_b) == ((2, 3), "float32", True)
    assert packed.nbytes >= X.nbytes
    assert repr(packed) == "PackedWeight(shape=(2, 3), dtype='float32', trans_b=True)"
    ops.linear(X, packed, None, y := np.empty((2, 2), "float32"))
    np.testing.assert_array_equal(y, X @ X.T)
    assert copy.copy(packed) is copy.deepcopy(packed) is packed
    with pytest.raises(AttributeError):
        packed.trans_b = False
    with pytest.raises(TypeError, match="it lives in memory only"):
        pickle.dumps(packed)
    with pytest.raises(TypeError, match="gemm: a: got a PackedWeight, which serves only as"):
        ops.gemm(packed, X.T, y)
    with pytest.raises(TypeError, match="PackedWeight: b: got list"):
        ops.PackedWeight([1.0])


def lets_another_thread_run(call):
    """With so long an interval, the interpreter itself never takes the GIL away."""
    interval, stop, ticks = sys.getswitchinterval(), threading.Event(), []

    def tick():
        while not stop.wait(1e-4):
            ticks.append(None)

    thread = threading.Thread(target=tick)
    sys.setswitchinterval(100)
    try:
        thread.start()
        before, deadline = len(ticks), time.perf_counter() + 0.3
        while len(ticks) == before and time.perf_counter() < deadline:
            call()
        return len(ticks) > before
    finally:
        stop.set()
        thread.join()
        sys.setswitchinterval(interval)


def test_only_tiny_calls_keep_the_gil():
    weight, row, y = np.ones((512, 512), "float32"), *np.ones((2, 512), "float32")
    packed, out = ops.PackedWeight(weight, True), X.copy()
    assert lets_another_thread_run(lambda: ops.PackedWeight(weight))
    assert lets_another_thread_run(lambda: ops.linear(row, packed, None, y))
    assert not lets_another_thread_run(lambda: ops.add(X, X, out))
