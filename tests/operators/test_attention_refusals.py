"""What the attention operators refuse, before they write anything."""

import functools
import re

import numpy as np
import pytest
from harness import arrays, attention
from harness.arrays import ones
from harness.refusals import assert_refused
from infini import ops


def indices(*values):
    return np.array(values, "int32")


def assert_spoilt_by(operator, call, arguments, changes, message):
    """`call` passes with the arguments, and is refused once they have the changes."""
    arguments = arguments | {"out": arrays.blank(arguments["out"], "float32")}
    call(operator, **arguments)
    arguments |= {"out": arrays.blank(arguments["out"].shape, "float32"), **changes}
    for name in {"k_cache", "v_cache"} & arguments.keys():
        arguments[name] = arrays.blank(arguments[name].shape, arguments[name].dtype)
    error = TypeError if re.search(r"is (float|int)\d", message) else ValueError
    call(functools.partial(assert_refused, operator, error, message), **arguments)


def require_host_indices(operator):
    if not operator.refuses_bad_indices:
        pytest.skip("only on the CPU are indices read before the work starts")


def varlen_arguments():
    return {
        "q": ones(5, 4, 8),
        "k": ones(7, 2, 8),
        "v": ones(7, 2, 8),
        "starts_q": indices(0, 2, 5),
        "starts_k": indices(0, 4, 7),
        "max_seqlen_q": 5,
        "max_seqlen_k": 7,
        "out": (5, 4, 8),
    }


PAGES = {"k": ones(3, 2, 2, 8), "v": ones(3, 2, 2, 8)}
BAD_VARLEN = {
    "q is float64": {"q": ones(5, 4, 8, dtype="float64")},
    "v is float16": {"v": ones(7, 2, 8, dtype="float16")},
    "q is [5, 32]; expected rank 3": {"q": ones(5, 32)},
    "k is [7, 2, 4]; expected [7, 2, 8]": {"k": ones(7, 2, 4)},
    "v is [6, 2, 8]; expected [7, 2, 8]": {"v": ones(6, 2, 8)},
    "out is [5, 4, 4]; expected [5, 4, 8]": {"out": ones(5, 4, 4)},
    "k has 3 heads": {"k": ones(7, 3, 8), "v": ones(7, 3, 8)},
    "k has 0 heads": {"k": ones(7, 0, 8), "v": ones(7, 0, 8)},
    "cu_seqlens_q is [0]": {"starts_q": indices()},
    "cu_seqlens_k is [2]; expected [3]": {"starts_k": indices(0, 7)},
    "cu_seqlens_k is float32": {"starts_k": ones(3)},
    "max_seqlen_k is -1": {"max_seqlen_k": -1},
    "dropout_p is 0.1": {"dropout_p": 0.1},
    "softmax_scale is nan": {"softmax_scale": np.nan},
    "softcap is -1": {"softcap": -1.0},
    "window_size is [3]": {"window_size": [3]},
    "window_size is [-2, 0]": {"window_size": [-2, 0]},
    "alibi_slopes is [2]; expected [4] or [2, 4]": {"alibi_slopes": ones(2)},
    "alibi_slopes is float16": {"alibi_slopes": ones(4, dtype="float16")},
    "softmax_lse is absent": {"return_attn_probs": True},
    "softmax_lse is [5, 4]; expected [4, 5]": {"softmax_lse": ones(5, 4)},
    "s_dmask is [3]": {"softmax_lse": ones(4, 5), "s_dmask": ones(3)},
    "k is [7, 2, 8]; expected rank 4": {"block_table": indices([0], [1])},
    "block_table is [1, 2]; expected [2, 2]": {**PAGES, "block_table": indices([0, 1])},
    "expected pages of 1 slot or more": {
        **dict.fromkeys("kv", ones(3, 0, 2, 8)),
        "block_table": indices([0], [1]),
    },
    "out overlaps q": dict.fromkeys(["q", "out"], ones(5, 4, 8)),
}
BAD_VARLEN_INDICES = {
    "cu_seqlens_q[0] is -1": {"starts_q": indices(-1, 2, 5)},
    "cu_seqlens_q[2] is 6; expected 2 to 5": {"starts_q": indices(0, 2, 6)},
    "cu_seqlens_k[2] is 3; expected 4 to 7": {"starts_k": indices(0, 4, 3)},
    "cu_seqlens_q gives sequence 1 a length of 3": {"max_seqlen_q": 2},
    "cu_seqlens_k gives sequence 0 a length of 4": {**PAGES, "block_table": indices([0], [1])},
    "block_table[1, 1] is 3": {**PAGES, "block_table": indices([0, 1], [2, 3])},
    "block_table[1, 0] is -1": {**PAGES, "block_table": indices([0, 1], [-1, 2])},
}


@pytest.mark.parametrize("message", BAD_VARLEN | BAD_VARLEN_INDICES)
def test_varlen(flash_attn_varlen_func, message):
    if message in BAD_VARLEN_INDICES:
        require_host_indices(flash_attn_varlen_func)
    changes = (BAD_VARLEN | BAD_VARLEN_INDICES)[message]
    assert_spoilt_by(flash_attn_varlen_func, attention.varlen, varlen_arguments(), changes, message)


def rotary(*shape):
    return dict.fromkeys(["rotary_cos", "rotary_sin"], ones(*shape))


BAD_KVCACHE = {
    "v is absent": {"v": None},
    "v is [2, 2, 2, 8]; expected [2, 1, 2, 8]": {"v": ones(2, 2, 2, 8)},
    "k is [2, 7, 2, 8]; the cache has 6 slots": dict.fromkeys("kv", ones(2, 7, 2, 8)),
    "cache_seqlens is absent": {"cache_seqlens": None},
    "cache_seqlens is 6; expected 0 to 5": {"cache_seqlens": 6},
    "cache_seqlens is [1]; expected [2]": {"cache_seqlens": indices(1)},
    "expected a row for each": dict.fromkeys(["k_cache", "v_cache"], ones(1, 6, 2, 8)),
    "both given": {"cache_batch_idx": indices(0, 1), "block_table": indices([0], [1])},
    "rotary_sin is absent": {"rotary_cos": ones(6, 4)},
    "rotary_cos is [6, 5]": rotary(6, 5),
    "rotary_cos is given without k": {**rotary(6, 4), "k": None, "v": None},
    "rotary_cos is [4, 4]; expected 5 positions": {**rotary(4, 4), "cache_seqlens": 4},
    "num_splits is -1": {"num_splits": -1},
    "softmax_lse is given": {"softmax_lse": ones(2, 4, 1), "return_softmax_lse": False},
}
BAD_KVCACHE_INDICES = {
    "cache_seqlens[1] is 6; expected 0 to 5": {"cache_seqlens": indices(0, 6)},
    "cache_seqlens[1] is -1": {"cache_seqlens": indices(0, -1)},
    "cache_batch_idx[1] is 2": {"cache_batch_idx": indices(0, 2)},
    "cache_leftpad[1] is 6; expected 0 to 5": {"cache_leftpad": indices(0, 6)},
    "block_table[1, 0] is 2": {"block_table": indices([0], [2])},
    "block_table[1, 1] is -1": {
        "q": ones(2, 0, 4, 8),
        "out": ones(2, 0, 4, 8),
        "block_table": indices([0, 0], [1, -1]),
        "cache_seqlens": indices(0, 6),
    },
    "rotary_cos is [5, 4]; expected 6 positions": rotary(5, 4),
}


@pytest.mark.parametrize("message", BAD_KVCACHE | BAD_KVCACHE_INDICES)
def test_kvcache(flash_attn_with_kvcache, message):
    if message in BAD_KVCACHE_INDICES:
        require_host_indices(flash_attn_with_kvcache)
    arguments = {
        "q": ones(2, 1, 4, 8),
        "k_cache": ones(2, 6, 2, 8),
        "v_cache": ones(2, 6, 2, 8),
        "k": ones(2, 1, 2, 8),
        "v": ones(2, 1, 2, 8),
        "cache_seqlens": indices(0, 5),
        "out": (2, 1, 4, 8),
    }
    changes = (BAD_KVCACHE | BAD_KVCACHE_INDICES)[message]
    assert_spoilt_by(flash_attn_with_kvcache, attention.kvcache, arguments, changes, message)


BAD_SDPA = {
    "query is [8]; expected rank 2 or more": {"query": ones(8)},
    "the head sizes must match": {"key": ones(4, 5, 7)},
    "the lengths must match": {"value": ones(4, 6, 8)},
    "the leading dimensions must broadcast": dict.fromkeys(["key", "value"], ones(2, 5, 8)),
    "key heads divide": {**dict.fromkeys(["key", "value"], ones(3, 5, 8)), "enable_gqa": True},
    "out is [3, 8]; expected [4, 3, 8]": {"out": ones(3, 8)},
    "attn_mask is int32": {"attn_mask": ones(3, 5, dtype="int32")},
    "attn_mask is [5, 3]": {"attn_mask": ones(5, 3)},
    "attn_mask is [2, 4, 3, 5]": {"attn_mask": ones(2, 4, 3, 5)},
    "dropout_p is 0.2": {"dropout_p": 0.2},
    "scale is inf": {"scale": np.inf},
}


@pytest.mark.parametrize("message", BAD_SDPA)
def test_sdpa(scaled_dot_product_attention, message):
    arguments = {"query": ones(4, 3, 8), "key": ones(4, 5, 8), "value": ones(4, 5, 8)}
    arguments["out"] = (4, 3, 8)
    changes = BAD_SDPA[message]
    assert_spoilt_by(scaled_dot_product_attention, attention.sdpa, arguments, changes, message)


BAD_INFINILM_INDICES = {
    "seq_lens[0] is 4; expected 0 to 3": {"seq_lens": indices(4)},
    "block_tables[0, 0] is 4294967295": {"block_tables": np.array([[2**32 - 1]], "uint32")},
}


@pytest.mark.parametrize("message", BAD_INFINILM_INDICES)
def test_infinilm(paged_attention_infinilm, message):
    require_host_indices(paged_attention_infinilm)
    arguments = dict.fromkeys(["k_cache", "v_cache"], ones(1, 2, 3, 8))
    arguments |= {"block_tables": indices([0]), "seq_lens": indices(3), "out": (1, 4, 8)}

    def call(operator, **keywords):
        operator(ones(1, 4, 8), scale=1.0, **keywords)

    changes = BAD_INFINILM_INDICES[message]
    assert_spoilt_by(paged_attention_infinilm, call, arguments, changes, message)


ONE, RANGE = indices(1), indices(0, 1)


@pytest.mark.needs("cpu")
@pytest.mark.parametrize("size", [2**24 + 1, 2**56])
@pytest.mark.parametrize(
    ("name", "query_rank", "key_rank", "rest"),
    [
        ("scaled_dot_product_attention", 2, 2, ()),
        ("flash_attn_with_kvcache", 4, 4, ()),
        ("flash_attn_varlen_func", 3, 3, (RANGE, RANGE, 1, 1)),
        ("paged_attention_infinilm", 3, 4, (indices([0]), ONE, None, 1.0)),
        ("paged_attention_prefill_infinilm", 3, 4, (indices([0]), ONE, RANGE, None, 1.0)),
    ],
)
def test_a_broadcast_head_that_no_scratch_could_hold(name, query_rank, key_rank, rest, size):
    out, value = ones(*[1] * query_rank), ones(*[1] * key_rank)
    query, key = (np.broadcast_to(x, (*x.shape[:-1], size)) for x in (out.copy(), value))
    with pytest.raises(ValueError, match=f"^{name}: .*{size}]; expected a head size of at most"):
        getattr(ops, name)(query, key, value, *rest, out)
