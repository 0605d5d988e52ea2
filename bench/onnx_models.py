"""Whole models exported to ONNX, and run by ONNX Runtime."""

import pathlib
from collections.abc import Callable
from typing import Any

import machine
import onnxruntime
import torch
import transformers
from onnxruntime import quantization
from onnxscript.rewriter import ort_fusions
from torch import Tensor, nn
from torch.export import Dim

FOLDER = pathlib.Path(__file__).parents[1] / "build/onnx"
# With the first, ONNX Script fuses what it can into ONNX Runtime's own operators. The second has
# attention as a standard operator. Neither is always the faster.
OPSETS = (18, 23)
# On x86 without VNNI its sums overflow with 8-bit weights, so it advises 7 bits there.
OVERFLOWS = "AVX2" in machine.extensions() and not any("VNNI" in x for x in machine.extensions())
WEIGHT_BITS = 7 if OVERFLOWS else 8


class Encoder(nn.Module):
    def __init__(self, model: nn.Module, names: list[str]) -> None:
        super().__init__()
        self.model, self.names = model, names

    def forward(self, inputs: list[Tensor]) -> Any:  # noqa: ANN401
        return self.model(**dict(zip(self.names, inputs, strict=True)))[0]


class Decoder(nn.Module):
    """From tokens and each layer's keys and values, to logits and the longer keys and values."""

    def __init__(self, model: nn.Module) -> None:
        super().__init__()
        self.model = model

    def forward(self, inputs: list[Tensor]) -> list[Tensor]:
        tokens, *past = inputs
        cache = transformers.DynamicCache()
        for index in range(len(past) // 2):
            cache.update(past[2 * index], past[2 * index + 1], index)
        keys = torch.arange(past[0].shape[2] + tokens.shape[1])
        positions = torch.arange(tokens.shape[1]) + past[0].shape[2]
        mask = torch.where(keys <= positions[:, None], 0, torch.finfo(torch.float32).min)
        positions = positions.expand(tokens.shape)
        logits = self.model(
            tokens, cache=cache, attention_mask=mask[None, None], position_ids=positions
        ).logits
        return [logits, *(x for layer in cache.layers for x in (layer.keys, layer.values))]


def past_of(config: Any, batch: int, length: int) -> list[Tensor]:  # noqa: ANN401
    heads = getattr(config, "num_key_value_heads", config.num_attention_heads)
    shape = batch, heads, length, config.hidden_size // config.num_attention_heads
    return [torch.zeros(shape) for _ in range(2 * config.num_hidden_layers)]


def export(model: Any, inputs: dict[str, Tensor], opset: int, path: pathlib.Path) -> None:  # noqa: ANN401
    """An encoder is exported for the shapes of these inputs alone."""
    wrapper: nn.Module = Encoder(model, list(inputs))
    example, shapes = list(inputs.values()), None
    if model.can_generate():
        past, batch, length = past_of(model.config, 2, 5), Dim("batch"), Dim("past")
        wrapper, example = Decoder(model), [torch.ones(2, 3, dtype=torch.int64), *past]
        shapes = ([{0: batch, 1: Dim("new")}, *[{0: batch, 2: length}] * len(past)],)
    program = torch.onnx.export(
        wrapper.eval(), (example,), opset_version=opset, dynamic_shapes=shapes, verbose=False
    )
    assert program is not None
    # Its rewriting of GPT-2's products gives a graph that ONNX Runtime refuses.
    if opset == OPSETS[0] and model.config.model_type != "gpt2":
        ort_fusions.optimize_for_ort(program.model)
    program.save(path, external_data=False)


def runner(
    name: str,
    model: Any,  # noqa: ANN401
    inputs: dict[str, Tensor],
    opset: int,
    int8: bool,
) -> Callable[[list[Any]], list[Any]]:
    """It takes and gives NumPy arrays. The files are made once."""
    FOLDER.mkdir(parents=True, exist_ok=True)
    floats = FOLDER / f"{name}-{opset}.onnx"
    integers = FOLDER / f"{name}-{opset}-int{WEIGHT_BITS}.onnx"
    unfinished = FOLDER / f"{name}-unfinished.onnx"
    if not floats.exists():
        export(model, inputs, opset, unfinished)
        unfinished.rename(floats)
    if int8 and not integers.exists():
        quantization.quantize_dynamic(
            floats,
            unfinished,
            per_channel=True,
            reduce_range=OVERFLOWS,
            op_types_to_quantize=["MatMul", "Attention"] if opset == OPSETS[0] else ["MatMul"],
            extra_options={"DefaultTensorType": 1},
        )
        unfinished.rename(integers)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = torch.get_num_threads()
    options.log_severity_level = 3
    # Between calls its threads would spin on the cores that the next library needs.
    options.add_session_config_entry("session.force_spinning_stop", "1")
    session = onnxruntime.InferenceSession(integers if int8 else floats, options)
    names = [one.name for one in session.get_inputs()]
    return lambda arrays: session.run(None, dict(zip(names, arrays, strict=True)))
