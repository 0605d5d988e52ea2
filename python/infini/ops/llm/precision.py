"""Which dtypes a checkpoint may be run in, and which ones "auto" chooses."""

import math

import numpy as np
from infini.ops.llm.checkpoint import FLOATS, Checkpoint
from infini.ops.llm.model import Model


def usual_cache_dtype(model: Model) -> str:
    """Beside int8 activations, float16's rounding is lost in the noise."""
    is_coarse = any(matrix.activations == "int8" for matrix in model.matrices())
    return "float16" if is_coarse and model.dtype == np.float32 else model.dtype.name


def dtype_for_a_gpu(checkpoint: Checkpoint) -> str:
    """There a product's floats have one dtype: that of the largest tensor, if none is quantised."""
    tensors = checkpoint.tensors.values()
    if not tensors or any(tensor.format not in FLOATS for tensor in tensors):
        return "float32"
    largest = max(tensors, key=lambda tensor: math.prod(tensor.shape))
    return str(np.dtype(FLOATS[largest.format]))


def check_options(
    checkpoint: Checkpoint, dtype: str, quantization: str | None, activations: str
) -> None:
    """Refuses those that could not be followed."""
    formats = {tensor.format for tensor in checkpoint.tensors.values()} - FLOATS.keys()
    if formats == {"fp8"} and activations == "int8":
        raise ValueError(
            f"activations is 'int8', but {checkpoint.path} is FP8, which needs 'float'"
        )
    is_quantised = bool(formats)
    if is_quantised and quantization:
        raise ValueError(
            f"quantization is {quantization!r}, but {checkpoint.path} is quantised already"
        )
    if is_quantised or quantization:
        if dtype not in ("auto", "float32"):
            raise ValueError(f"dtype is {dtype!r}, but quantised models compute in float32")
    elif activations == "int8":
        raise ValueError(f"activations is 'int8', but {checkpoint.path} is not quantised")
