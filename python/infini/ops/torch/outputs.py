"""How each functional form allocates its outputs.

A rule takes the arguments that it needs by name. A `dtype` or `topk` that the operator itself lacks
becomes an argument of the functional form. Sizes may be symbolic, and the operator checks the rest.
"""

from collections.abc import Callable, Sequence

import torch
from infini.ops.declarations import DECLARATIONS
from torch import Tensor

Rule = Callable[..., Tensor | tuple[Tensor, ...]]


def like_input(input: Tensor) -> Tensor:
    return input.new_empty(input.shape)


def attended(q: Tensor, v: Tensor) -> Tensor:
    return q.new_empty((*q.shape[:-1], v.size(-1)))


def like_input_as(input: Tensor, dtype: torch.dtype | None) -> Tensor:
    return input.new_empty(input.shape, dtype=dtype)


def broadcast(input: Tensor, other: Tensor | float | None) -> Tensor:
    if not isinstance(other, Tensor):
        return like_input(input)
    return input.new_empty(broadcast_shapes(input.shape, other.shape))


def broadcast_shapes(*shapes: Sequence[int]) -> Sequence[int]:
    # PyTorch's function takes longer than a small operator, and the answer is usually plain.
    longest = max(shapes, key=len)
    if all(not shape or shape == longest for shape in shapes):
        return longest
    return tuple(torch.broadcast_shapes(*shapes))  # type: ignore[no-untyped-call]


def half_width(input: Tensor) -> Tensor:
    return input.new_empty((*input.shape[:-1], input.size(-1) // 2))


def tokens(logits: Tensor, dtype: torch.dtype = torch.int32) -> Tensor:
    return logits.new_empty(logits.shape[:-1], dtype=dtype)


def argmax(input: Tensor, dim: int | None, keepdim: bool) -> Tensor:
    shape = list(input.shape)
    if dim is None or not shape:
        shape = [1] * len(shape) if keepdim else []
    elif keepdim:
        shape[dim] = 1
    else:
        del shape[dim]
    return input.new_empty(shape, dtype=torch.int64)


def topk(input: Tensor, k: int, dim: int) -> tuple[Tensor, Tensor]:
    shape = list(input.shape)
    if shape:
        shape[dim] = k
    return input.new_empty(shape), input.new_empty(shape, dtype=torch.int64)


def routes(gating_output: Tensor, topk: int) -> tuple[Tensor, Tensor]:
    weights = gating_output.new_empty((gating_output.size(0), topk), dtype=torch.float32)
    return weights, torch.empty_like(weights, dtype=torch.int32)


def aligned_routes(topk_ids: Tensor, num_experts: int, block_size: int) -> tuple[Tensor, ...]:
    routes = topk_ids.numel()
    length = routes + torch.sym_min(routes, num_experts) * (block_size - 1)
    sizes = (length, -(-length // block_size), 1)
    return tuple(topk_ids.new_empty(size, dtype=torch.int32) for size in sizes)


def expert_rows(topk_ids: Tensor, num_experts: int) -> tuple[Tensor, ...]:
    routes = (topk_ids.numel(),)
    shapes = ((num_experts + 1,), (num_experts, 3), (num_experts, 3), routes, routes)
    return tuple(topk_ids.new_empty(shape, dtype=torch.int32) for shape in shapes)


def convolved(
    input: Tensor,
    weight: Tensor,
    stride: Sequence[int],
    padding: Sequence[int] | str,
    dilation: Sequence[int],
) -> Tensor:
    def size(axis: int) -> int:
        reach = dilation[axis] * (weight.size(2 + axis) - 1)
        zeros = reach * (padding == "same") if isinstance(padding, str) else 2 * padding[axis]
        return (input.size(2 + axis) + zeros - reach - 1) // stride[axis] + 1

    return input.new_empty((input.size(0), weight.size(0), *map(size, range(input.ndim - 2))))


def cat(tensors: Sequence[Tensor], dim: int) -> Tensor:
    shape = list(tensors[0].shape)
    shape[dim] = sum(tensor.size(dim) for tensor in tensors)
    return tensors[0].new_empty(shape)


def gemm(
    a: Tensor, b: Tensor, c: Tensor | None, trans_a: int | None, trans_b: int | None
) -> Tensor:
    batch = broadcast_shapes(a.shape[:-2], b.shape[:-2])
    rows = [a.size(-1 if trans_a else -2)] if a.dim() > 1 else []
    shape = (*batch, *rows, b.size(-2 if trans_b else -1))
    return a.new_empty(shape, dtype=(a if c is None else c).dtype)


def linear(input: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    dtype = (input if bias is None else bias).dtype
    return input.new_empty((*input.shape[:-1], weight.size(0)), dtype=dtype)


def matmul(input: Tensor, other: Tensor) -> Tensor:
    batch = broadcast_shapes(input.shape[:-2], other.shape[:-2])
    columns = other.shape[-1:] if other.ndim > 1 else ()
    return input.new_empty((*batch, *input.shape[-2:-1], *columns))


def attention(query: Tensor, key: Tensor, value: Tensor, enable_gqa: bool) -> Tensor:
    # A single query head broadcasts, as it does without groups.
    groups = enable_gqa and query.ndim > 2 and query.size(-3) != 1
    batches = [(*x.shape[:-3], 1) if groups and x.ndim > 2 else x.shape[:-2] for x in (key, value)]
    batch = broadcast_shapes(query.shape[:-2], *batches)
    return query.new_empty((*batch, query.size(-2), value.size(-1)))


def sampling_from_logits(logits: Tensor, indices: Tensor | None) -> Tensor:
    return tokens(logits) if indices is None else like_input(indices)


RULES: dict[str, Rule] = {
    # Unless it has a rule below, `NAME(input, out)` keeps the shape and the dtype.
    **{
        name: like_input
        for name, declaration in DECLARATIONS.items()
        if [one.name for one in declaration.overloads[0].parameters] == ["input", "out"]
    },
    "add": broadcast,
    "add_rms_norm": lambda input: (like_input(input), like_input(input)),
    "argmax": argmax,
    "cast": like_input_as,
    "cat": cat,
    "conv1d": convolved,
    "conv2d": convolved,
    "conv3d": convolved,
    "conv_infinilm": convolved,
    "convolution": convolved,
    "copy": lambda src: like_input(src),
    "cutlass_scaled_mm": lambda a, b, out_dtype: a.new_empty(
        (a.size(0), b.size(1)), dtype=out_dtype
    ),
    "embedding": lambda input, weight: weight.new_empty((*input.shape, weight.size(-1))),
    "fill": like_input,
    "flash_attn_varlen_func": attended,
    "flash_attn_with_kvcache": lambda q, v_cache: attended(q, v_cache),
    "fused_moe": lambda x: like_input(x),
    "gelu": like_input,
    "gelu_and_mul": half_width,
    "gelu_infinilm": like_input,
    "gemm": gemm,
    "get_cutlass_moe_mm_data": expert_rows,
    "grouped_topk": lambda scores, topk: routes(scores, topk),
    "layer_norm": like_input,
    "linear": linear,
    "log_softmax": like_input_as,
    "matmul": matmul,
    "moe_align_block_size": aligned_routes,
    "moe_sum": lambda input: input.new_empty((input.size(0), input.size(2))),
    "moe_wna16_gemm": lambda input, b_qweight, top_k: input.new_empty(
        (input.size(0), top_k, b_qweight.size(1))
    ),
    "mul": broadcast,
    "paged_attention_infinilm": lambda q, v_cache: attended(q, v_cache),
    "paged_attention_prefill_infinilm": lambda q, v_cache: attended(q, v_cache),
    "random_sample_infinilm": lambda logits: tokens(logits, torch.int64),
    "rms_norm": like_input,
    "rotary_embedding_infinilm": like_input,
    "scaled_dot_product_attention": attention,
    "scaled_softmax": like_input,
    "scaled_softmax_infinilm": like_input,
    "silu_and_mul": half_width,
    "silu_and_mul_infinilm": half_width,
    "softcap": like_input,
    "softmax": like_input_as,
    "softmax_infinilm": like_input_as,
    "swiglu": like_input,
    "top_k_top_p_sample_infinilm": lambda logits: tokens(logits),
    "top_k_top_p_sampler": lambda logits: tokens(logits),
    "top_k_top_p_sampling_from_logits": sampling_from_logits,
    "topk": topk,
    "topk_sigmoid": routes,
    "topk_softmax": routes,
    "topksoftmax_infinilm": lambda input, topk: routes(input, topk),
}

# The same arguments may give another result, so a compiler must not merge two calls.
RANDOM = {"top_k_top_p_sampler", "top_k_top_p_sampling_from_logits"}
# Their results are indices, which have no derivative to lose.
INDICES = {
    "argmax",
    "get_cutlass_moe_mm_data",
    "moe_align_block_size",
    "random_sample_infinilm",
    "top_k_top_p_sample_infinilm",
    *RANDOM,
}
