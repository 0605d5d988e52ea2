"""Indices that pass the first check on the CPU, and then change as if another thread wrote them.

Each shares its memory with an output, at another address: so the call's own first write spoils it.
"""

import mmap
import os
import threading

import numpy as np
import pytest
from harness import marks
from harness.arrays import ones
from infini import ops

pytestmark = marks.ON_CPU_KERNELS


@pytest.fixture
def twins():
    """Two int32 arrays of zeros."""
    with open(os.memfd_create("twins"), "r+b") as file:
        file.truncate(mmap.PAGESIZE)
        return [np.frombuffer(mmap.mmap(file.fileno(), 0), "int32") for _ in range(2)]


# As an index.
ONE = int(ones(1).view("int32")[0])


def test_a_token(twins):
    tokens, out = twins[0][:2], twins[1][:8].view("float32").reshape(2, 4)
    with pytest.raises(ValueError, match=f"embedding: input holds {ONE}"):
        ops.embedding(tokens, ones(3, 4), out)


def test_a_slot(twins):
    slots, cache = twins[0][:2], twins[1][:8].view("float32").reshape(1, 2, 1, 4)
    new = ones(2, 1, 4)
    with pytest.raises(ValueError, match=f"slot_mapping holds {ONE}"):
        ops.reshape_and_cache_flash(new, new, slots, ones(1), ones(1), "auto", cache, cache.copy())


def test_a_position(twins):
    positions, query = twins[0][:2], twins[1][:4].view("float32").reshape(2, 2)
    # A quarter turn takes (x, 0) to (0, x), and x has the bits of a small index.
    positions[0], quarter_turn = 1, np.float32([[0, 2**100]] * 2)
    with pytest.raises(ValueError, match=r"positions holds \d{9}"):
        ops.rotary_embedding(positions, query, None, quarter_turn, 2, True)


def test_a_row_of_logits(twins):
    rows, out = twins[0][:2], twins[1][1:3]
    logits = np.arange(1000, dtype="float32")[None]
    with pytest.raises(ValueError, match=r"indices\[1\] is 999"):
        ops.top_k_top_p_sampling_from_logits(logits, top_k=1, indices=rows, out=out)


def test_a_page(twins):
    table, cache = twins[0][:1].reshape(1, 1), twins[1][:8].view("float32").reshape(1, 2, 1, 4)
    new = ones(1, 1, 1, 4)
    with pytest.raises(ValueError, match=rf"block_table\[0, 0\] is {ONE}"):
        ops.flash_attn_with_kvcache(
            new, cache, cache.copy(), new, new, cache_seqlens=0, block_table=table, out=new.copy()
        )


@pytest.mark.parametrize("junk", [np.nan, np.inf, 50.0])
@pytest.mark.parametrize("settings", [{}, {"top_p": 0.9}, {"top_k": 500, "top_p": 0.9}], ids=str)
def test_logits_that_a_real_thread_changes_give_a_token_or_none(junk, settings):
    clean = np.random.default_rng(0).standard_normal((64, 4000), "float32")
    spoilt = np.where(clean > 2, np.float32(junk), clean)
    logits, out, done = clean.copy(), np.empty(64, "int32"), threading.Event()

    def write():
        while not done.is_set():
            np.copyto(logits, spoilt)
            np.copyto(logits, clean)

    writer = threading.Thread(target=write)
    writer.start()
    try:
        for seed in range(30):
            ops.top_k_top_p_sampling_from_logits(logits, **settings, seed=seed, out=out)
            assert ((out >= -1) & (out < 4000)).all()
    finally:
        done.set()
        writer.join()
