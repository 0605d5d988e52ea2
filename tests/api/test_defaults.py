"""What a call may leave out: defaults, and what an operator's object was made with."""

import numpy as np
import pytest
from harness import arrays, marks, references
from harness.attention import Options, attend
from infini import ops

pytestmark = marks.ON_CPU_KERNELS

X = arrays.random((2, 3), "float32")
Q, K, V = (arrays.random((1, n, 2, 8), "float32", i) for i, n in enumerate((3, 7, 7)))


def assert_causal(out, keys):
    attend(Q[0], K[0, :keys], V[0, :keys], Options(None, True)).check(out)


def test_attention_takes_flash_attentions_defaults():
    ops.flash_attn_with_kvcache(Q, K, V, cache_seqlens=5, causal=True, out=(out := Q * 0))
    assert_causal(out[0], keys=5)
    starts = np.int32([0, 3]), np.int32([0, 7])
    ops.flash_attn_varlen_func(Q[0], K[0], V[0], *starts, 3, 7, causal=True, out=out[0])
    assert_causal(out[0], keys=7)
    query, key, value = (x[0, :3].swapaxes(0, 1) for x in (Q, K, V))
    ops.scaled_dot_product_attention(query, key, value, is_causal=True, out=out[0].swapaxes(0, 1))
    assert_causal(out[0], keys=3)


def test_other_defaults():
    ops.argmax(X, 1, out=(best := np.empty(2, "int64")))
    np.testing.assert_array_equal(best, X.argmax(1))
    ops.cat([X, X], out := np.empty((4, 3), "float32"))
    np.testing.assert_array_equal(out, np.concatenate([X, X]))
    ops.copy(X[0], out)
    assert (out == X[0]).all()
    ops.embedding(np.int32([0]), np.float32([[3, 4, 0]]), max_norm=1, out=out[:1])
    np.testing.assert_allclose(out[0], [0.6, 0.8, 0], rtol=1e-6)


def test_an_overload_that_is_spelt_out_goes_before_one_that_defaults_complete():
    """In the other, the first `False` would be `max_norm`."""
    ops.embedding(np.int32([1, 0]), X.copy(), None, False, False, out=(out := X * 0))
    np.testing.assert_array_equal(out, X[::-1])


@pytest.mark.parametrize(
    ("call", "missing"),
    [
        (lambda: ops.softmax(X, out=X.copy()), "dim"),
        (lambda: ops.Gelu(X, out=X.copy()), "approximate"),
        (lambda: ops.fused_add_rms_norm(X.copy(), X.copy()), "epsilon"),
    ],
)
def test_what_has_no_default_is_required(call, missing):
    with pytest.raises(TypeError, match=f"missing {missing}$"):
        call()


def test_help_shows_the_defaults_and_no_others():
    text = ops.flash_attn_with_kvcache.__doc__
    assert "causal: bool = False, window_size: Sequence[int] = [-1, -1], " in text
    assert "rotary_interleaved: bool = True, " in text
    assert "return_softmax_lse: bool = False, out: Tensor, " in text


def test_an_object_keeps_an_attribute_that_has_no_default():
    out = X * 0
    ops.Gelu(X, "tanh", out)(X, out=out)
    np.testing.assert_allclose(out, references.gelu(X, "tanh"), rtol=2e-6)


@pytest.mark.parametrize("kept", [{"top_k": 1}, {"temperature": 0.0}, {"top_p": 1e-6}], ids=str)
def test_a_sampler_keeps_its_settings(kept):
    logits, out = arrays.random((16, 500), "float32"), np.empty(16, "int32")
    ops.TopKTopPSamplingFromLogits(logits, **kept, out=out)(logits, out=out)
    np.testing.assert_array_equal(out, logits.argmax(1))


def test_a_kept_seed_gives_way_to_the_calls_and_a_tensor_is_not_kept():
    def tokens(sample, **settings):
        sample(logits, **settings, out=out)
        return out.tolist()

    logits, out = np.zeros((8, 1000), "float32"), np.empty(8, "int32")
    function = ops.top_k_top_p_sampling_from_logits
    made = ops.TopKTopPSamplingFromLogits(logits, np.int32([1]), seed=3, out=out)
    assert tokens(made) == tokens(made, seed=None) == tokens(function, seed=3)
    assert tokens(made, seed=4) == tokens(made, seed=np.int64([4])) == tokens(function, seed=4)
