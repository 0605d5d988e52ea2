"""`torch.ops.infini`."""

import pytest
import torch
from harness import marks, programs
from infini import ops
from infini.ops.declarations import DECLARATIONS
from infini.ops.torch import outputs

pytestmark = marks.ON_CPU_KERNELS

infini = torch.ops.infini


def r(*shape):
    return torch.randn(shape)


def i32(*values):
    return torch.tensor(values, dtype=torch.int32)


def scales():
    return torch.ones(1), torch.ones(1)


def slots():
    return torch.tensor([5, 0, 2])


# The arguments of each operator's default overload, unless one matrix will do.
SAMPLES = {
    "add": lambda: (r(2, 1, 3), r(4, 1), 2.0),
    "add_rms_norm": lambda: (r(2, 4), r(2, 4), r(4)),
    "apply_logit_bias": lambda: (r(2, 9), i32(1, 0), i32(8, 3), r(2)),
    "apply_min_p": lambda: (r(2, 9), torch.tensor([0.1, 0.5])),
    "apply_penalties": lambda: (r(2, 9), i32([1], [2]), i32([3, 3], [4, -1]), r(2), r(2)),
    "apply_token_bitmask_inplace": lambda: (r(2, 9), i32([5], [6])),
    "argmax": lambda: (r(2, 3, 4), 1, False),
    "cast": lambda: (r(2, 3).T, torch.int16),
    "cat": lambda: ([r(2, 3), r(2, 4)], -1),
    "causal_softmax": lambda: (r(2, 3, 4),),
    "conv1d": lambda: (r(2, 4, 9), r(6, 2, 3), r(6), [2], [1], [1], 2),
    "conv2d": lambda: (r(1, 2, 5, 6), r(3, 2, 2, 3), None, [1, 2], [0, 2], [2, 1], 1),
    "conv3d": lambda: (r(1, 1, 3, 4, 5), r(3, 1, 2, 2, 2), r(3), [1] * 3, [0] * 3, [1] * 3, 1),
    "conv_infinilm": lambda: (r(2, 4, 9), r(6, 2, 3), r(6), [1], [2], [1], 2),
    "convolution": lambda: (r(2, 4, 9), r(6, 2, 3), None, [2], [1], [1], False, [0], 2),
    "copy": lambda: (r(2, 3).T, False),
    "copy_blocks": lambda: ([r(3, 4), r(3, 2)], [r(3, 4)], i32([0, 2])),
    "cutlass_scaled_mm": lambda: (
        *(i32([1, -2, 3]).char(), i32([4, 5], [6, 7], [-8, 9]).char()),
        *(r(1), r(1, 2), r(2).half(), torch.float16),
    ),
    "embedding": lambda: (slots(), r(6, 4), None, 0.5),
    "fill": lambda: (r(2, 3), r()),
    "flash_attn_varlen_func": lambda: (
        *(r(5, 4, 8), r(6, 2, 8), r(6, 2, 8), i32(0, 2, 5), i32(0, 3, 6)),
        *(None, None, 3, 3),
    ),
    "flash_attn_with_kvcache": lambda: (
        *(r(2, 1, 4, 8), r(2, 6, 2, 8), r(2, 6, 2, 8), r(2, 1, 2, 8), r(2, 1, 2, 8)),
        *(None, None, i32(3, 4)),
    ),
    "fused_add_rms_norm": lambda: (r(2, 4), r(2, 4), r(4), 1e-5),
    "fused_moe": lambda: (r(2, 4), r(3, 6, 4), r(3, 4, 3), r(2, 1), i32([2], [0]), "silu"),
    "gelu": lambda: (r(2, 3), "tanh"),
    "gelu_and_mul": lambda: (r(2, 6), "none"),
    "gelu_infinilm": lambda: (r(2, 3), ""),
    "gemm": lambda: (r(2, 3, 4), r(5, 4), r(5), 2.0, None, None, 1, "relu"),
    "get_cutlass_moe_mm_data": lambda: (i32([2, 0], [-1, 2]), 3, 16, 8, False),
    "grouped_topk": lambda: (r(3, 8), r(8), 4, 2, 3, True, 2.5, 1),
    "kv_caching_infinilm": lambda: (
        r(1, 2, 3, 8),
        r(1, 2, 3, 8),
        i32(1),
        r(1, 2, 5, 8),
        r(1, 2, 5, 8),
    ),
    "layer_norm": lambda: (r(2, 4), r(4), None),
    "linear": lambda: (r(2, 3, 4), r(5, 4), r(5), "silu"),
    "log_softmax": lambda: (r(2, 3).half(), 0, torch.float32),
    "matmul": lambda: (r(2, 3, 4), r(4)),
    "moe_align_block_size": lambda: (i32([2, 0], [-1, 2]), None, 3, 4),
    "moe_sum": lambda: (r(2, 3, 4), i32([0, 1, 2], [-1, 0, 1]), None),
    "moe_wna16_gemm": lambda: (
        *(r(2, 8).half(), (r(3, 4, 4).abs() * 60).byte(), r(3, 4, 2).half(), None, r(2, 1)),
        *(i32(1, 2, 0, 2), i32(0, 2), i32(4), 1, 2, 8, 8, 4),
    ),
    "mul": lambda: (r(3, 1), r(4)),
    "paged_attention_infinilm": lambda: (
        *(r(2, 4, 8), r(3, 2, 4, 8), r(3, 2, 4, 8), i32([2], [0]), i32(3, 4)),
        *(None, 0.5),
    ),
    "paged_attention_prefill_infinilm": lambda: (
        *(r(3, 4, 8), r(3, 2, 4, 8), r(3, 2, 4, 8), i32([2], [0]), i32(3, 4), i32(0, 1, 3)),
        *(None, 0.5),
    ),
    "paged_caching_infinilm": lambda: (
        r(3, 2, 8),
        r(3, 2, 8),
        slots(),
        r(2, 2, 4, 8),
        r(2, 2, 4, 8),
    ),
    "random_sample_infinilm": lambda: (r(9), 0.5, 0.9, 4, 1.0),
    "reshape_and_cache": lambda: (
        *(r(3, 2, 8), r(3, 2, 8), r(2, 2, 2, 4, 4), r(2, 2, 8, 4)),
        *(slots(), *scales(), "auto"),
    ),
    "reshape_and_cache_flash": lambda: (
        *(r(3, 2, 8), r(3, 2, 8), slots(), *scales(), "auto"),
        *(r(2, 4, 2, 8), r(2, 4, 2, 8)),
    ),
    "rms_norm": lambda: (r(2, 4), r(4)),
    "rotary_embedding": lambda: (slots(), r(3, 16), r(3, 8), r(6, 8), 8, True),
    "rotary_embedding_infinilm": lambda: (r(3, 2, 8), slots(), r(6, 4), r(6, 4), True),
    "scaled_dot_product_attention": lambda: (
        *(r(2, 4, 3, 8), r(2, 2, 5, 8), r(2, 2, 5, 6)),
        *(None, 0.0, True, None, True),
    ),
    "scaled_softmax": lambda: (r(2, 3), 0.5),
    "scaled_softmax_infinilm": lambda: (r(2, 3), 0.5),
    "silu_and_mul": lambda: (r(2, 6),),
    "silu_and_mul_infinilm": lambda: (r(2, 6),),
    "softcap": lambda: (r(2, 3), 30.0),
    "softmax": lambda: (r(2, 3).half(), 0, torch.float32),
    "softmax_infinilm": lambda: (r(2, 3), 0, None),
    "swiglu": lambda: (r(2, 3), r(2, 3)),
    "top_k_top_p_sample_infinilm": lambda: (r(2, 9), i32(3), None, 7, 0),
    "top_k_top_p_sampler": lambda: (r(2, 9), i32(1), None),
    "top_k_top_p_sampling_from_logits": lambda: (
        *(r(2, 9), i32(3, 4), None, torch.tensor([1, 1, 0])[:2], "joint", True, False),
        torch.tensor(7),
    ),
    "topk": lambda: (r(5, 3), 2, 0, False),
    "topk_sigmoid": lambda: (r(3, 8), r(8), None, True, 2.5, 2),
    "topk_softmax": lambda: (r(3, 8), None, None, True, 2),
    "topksoftmax_infinilm": lambda: (r(3, 8), 2, True),
}


def output_names(name):
    parameters = DECLARATIONS[name].overloads[0].parameters
    return [one.name for one in parameters if one.role == "output" and not one.is_optional]


def test_every_operator_with_an_output_has_a_rule_for_it():
    assert [name for name in DECLARATIONS if output_names(name) and name not in outputs.RULES] == []


@pytest.mark.parametrize("name", DECLARATIONS)
def test_opcheck(name):
    packet, arguments = getattr(infini, name), SAMPLES.get(name, lambda: (torch.rand(2, 3),))()
    if name in ("acosh", "arccosh"):
        arguments[0].add_(1)
    torch.library.opcheck(packet.default, arguments)
    if names := output_names(name):
        results = packet(*arguments)
        results = results if isinstance(results, tuple) else [results]
        outs = {key: torch.empty_like(one) for key, one in zip(names, results, strict=True)}
        arguments = (
            arguments[:-1] if name in ("cast", "topk_sigmoid", "topk_softmax") else arguments
        )
        assert packet(*arguments, **outs) is None
        torch.testing.assert_close(list(outs.values()), list(results), rtol=0, atol=0)
        torch.library.opcheck(packet.out, arguments, outs)


@pytest.mark.parametrize("padding", ["same", "valid", [2, 0]])
def test_a_convolution_takes_each_form_of_padding(padding):
    arguments = (r(2, 3, 7, 8), r(4, 3, 3, 3), r(4), [1, 1], padding, [1, 2], 1)
    torch.testing.assert_close(infini.conv2d(*arguments), torch.conv2d(*arguments))


@pytest.mark.parametrize(
    ("ours", "theirs", "shapes"),
    [
        ("matmul", torch.matmul, [(4,), (4,)]),
        ("matmul", torch.matmul, [(4,), (2, 4, 3)]),
        ("matmul", torch.matmul, [(5, 1, 3, 4), (2, 4, 6)]),
        ("gemm", torch.matmul, [(3, 4), (2, 4, 6)]),
        ("linear", torch.nn.functional.linear, [(4,), (6, 4)]),
        ("add", torch.add, [(), (0, 3)]),
        (
            "scaled_dot_product_attention",
            torch.nn.functional.scaled_dot_product_attention,
            [(3, 4), (5, 4), (5, 2)],
        ),
        (
            "scaled_dot_product_attention",
            torch.nn.functional.scaled_dot_product_attention,
            [(1, 1, 3, 4), (2, 6, 5, 4), (2, 6, 5, 4)],
        ),
    ],
)
def test_results_are_shaped_as_pytorch_s(ours, theirs, shapes):
    tensors = [r(*shape) for shape in shapes]
    torch.testing.assert_close(getattr(infini, ours)(*tensors), theirs(*tensors))


@pytest.mark.parametrize("keepdim", [False, True])
@pytest.mark.parametrize("dim", [None, 0, -1])
def test_the_shape_of_argmax(dim, keepdim):
    x = r(2, 3, 4)
    torch.testing.assert_close(infini.argmax(x, dim, keepdim), x.argmax(dim, keepdim))


def test_attention_takes_the_head_size_of_its_values():
    q, k, v = torch.ones(2, 1, 8), torch.ones(1, 1, 4, 8), torch.ones(1, 1, 4, 3)
    pages, lengths = torch.zeros(2, 1, dtype=torch.int32), torch.tensor([1, 4], dtype=torch.int32)
    out = torch.ops.infini.paged_attention_infinilm(q, k, v, pages, lengths, None, 1.0)
    torch.testing.assert_close(out, torch.ones(2, 1, 3))


def test_a_float32_bias_asks_for_a_float32_result():
    a, b, c = r(2, 3).half(), r(3, 3).half(), r(3)
    torch.testing.assert_close(infini.gemm(a, b, c), a.float() @ b.float() + c)
    torch.testing.assert_close(infini.linear(a, b, c), a.float() @ b.float().T + c)


def test_a_number_in_place_of_a_tensor():
    assert infini.fill(r(2), 3).tolist() == infini.fill(r(2), torch.tensor(3.0)).tolist() == [3, 3]
    torch.library.opcheck(infini.fill.scalar_out, (r(2), 1.5), {"out": r(2)})
    x = r(2, 3)
    torch.testing.assert_close([infini.mul(x, 1.5), infini.add(x, 3, 2)], [x * 1.5, x + 6])


def test_a_compiled_graph_keeps_writes_in_order():
    def step(x, residual, weight):
        before = residual * 1
        infini.fused_add_rms_norm(x, residual, weight, 1e-5)
        infini.add(x, before, out=x)
        return x + residual

    arguments = r(2, 4), r(2, 4), r(4)
    copies = [one.clone() for one in arguments]
    result = torch.compile(step, backend="aot_eager", fullgraph=True)(*arguments)
    torch.testing.assert_close([result, *arguments], [step(*copies), *copies])


def test_a_compiler_does_not_merge_two_draws():
    def twice(logits, weight):
        draws = [infini.top_k_top_p_sampler(logits) for _ in range(2)]
        # With a gradient to compute, the graph is searched for common subexpressions.
        return draws[0] != draws[1], weight * 2

    compiled = torch.compile(twice, backend="aot_eager", fullgraph=True)
    differ, _ = compiled(torch.zeros(8, 1000), r(1).requires_grad_())
    assert differ.any()


def test_no_gradient_is_lost_silently():
    x = r(3).requires_grad_()
    with pytest.raises(ValueError, match="silu: input: it requires grad"):
        infini.silu(x)
    with pytest.raises(RuntimeError, match="silu: input: it requires grad"):
        torch.compile(lambda x: infini.silu(x), backend="aot_eager", fullgraph=True)(x)


@pytest.mark.filterwarnings("ignore::FutureWarning", "ignore:.*batching rule")
def test_no_derivative_is_lost_under_a_transform():
    x = r(2, 3)
    with pytest.raises(ValueError, match="silu: input: it requires grad"):
        torch.func.grad(lambda z: (infini.silu(z) + z).sum())(x)
    with pytest.raises(ValueError, match="silu: input: it has a tangent"):
        torch.func.jvp(infini.silu, (x,), (x,))
    torch.testing.assert_close(torch.vmap(infini.relu)(x), x.relu())
    gradient = torch.func.grad(lambda z: (z * infini.argmax(z, 1, True)).sum())(x)
    assert torch.equal(gradient, x.argmax(1, True).expand_as(x).float())


def test_a_meta_tensor_among_others():
    x, meta = r(3), r(3).to("meta")
    with pytest.raises(ValueError, match="rms_norm: weight is on meta, but out is on cpu"):
        infini.rms_norm(x, meta)
    with pytest.raises(ValueError, match="add: input is on meta, but out is on cpu"):
        infini.add(meta, meta, out=x)
    with pytest.raises(ValueError, match="fill: value is on meta, but out is on cpu"):
        infini.fill(x, meta[0])
    assert infini.fill(meta, x[0]).is_meta
    assert infini.embedding(slots(), r(6, 4).to("meta")).is_meta


def test_one_query_head_broadcasts_with_enable_gqa():
    q, k = r(1, 1, 2, 4), r(1, 2, 3, 4)
    out = infini.scaled_dot_product_attention(q, k, k, None, 0.0, False, None, True)
    torch.testing.assert_close(out, torch.nn.functional.scaled_dot_product_attention(q, k, k))


def test_a_star_import_leaves_torch_alone():
    names = {"torch": torch}
    exec("from infini.ops import *", names)
    assert (names["torch"], names["gemm"]) == (torch, ops.gemm)


def test_errors_are_the_operator_s_own():
    with pytest.raises(IndexError, match=r"argmax: no output shape follows from .input .3."):
        infini.argmax(r(3), 5, False)
    with pytest.raises(ValueError, match=r"matmul: input is \[3\] and other is \[4\]"):
        infini.matmul(r(3), r(4))
    with pytest.raises(ValueError, match="gelu: approximate"):
        infini.gelu(r(3), "fast")


def test_only_the_subpackage_imports_torch_and_nothing_imports_transformers():
    programs.run_python(
        "import sys, infini.ops.declarations\n"
        "assert 'torch' not in sys.modules\n"
        "import infini.ops.torch, torch\n"
        "infini.ops.torch.accelerate(torch.nn.Linear(2, 2))\n"
        "assert 'transformers' not in sys.modules"
    )


def test_eager_calls_go_around_the_dispatcher():
    with torch.profiler.profile() as profile:
        ops.silu(x := r(3), x)
        infini.relu(x)
    names = {event.name for event in profile.events()}
    assert {name for name in names if name.startswith("infini::")} == {"infini::relu"}
