"""Which classes of module have a replacement.

PyTorch's are known by identity. Transformers has a copy of each block for every model, so those are
known by a fingerprint of their code: a copy under any name matches, and any edit to it does not.
"""

import ast
import functools
import hashlib
import inspect
import re
import textwrap
from typing import Any

from infini.ops.torch import blocks, decoder_layers, layers, rotary, self_attention
from infini.ops.torch.replacement import Replacement
from torch import nn

BY_CLASS: dict[type, Replacement] = {
    nn.GELU: layers.Activation("gelu", layers.name_of_gelu),
    nn.LayerNorm: layers.LayerNorm(),
    nn.Linear: layers.Linear(),
    nn.ReLU: layers.activation("relu"),
    nn.RMSNorm: layers.RmsNorm("eps", keeps_layout=False),
    nn.Sequential: blocks.Sequential(),
    nn.SiLU: layers.activation("silu"),
}

# These have no copies, and what the activations do is not in their `forward`.
BY_NAME: dict[str, Replacement] = {
    "transformers.activations.FastGELUActivation": layers.activation("gelu_tanh"),
    "transformers.activations.GELUActivation": layers.activation("gelu"),
    "transformers.activations.GELUTanh": layers.activation("gelu_tanh"),
    "transformers.activations.NewGELUActivation": layers.activation("gelu_tanh"),
    "transformers.activations.SiLUActivation": layers.activation("silu"),
    "transformers.pytorch_utils.Conv1D": layers.Conv1D(),
}

QKV = ("q_proj", "k_proj", "v_proj")
# Each fingerprint has beside it the class that it was taken from.
BLOCKS: dict[tuple[str, str], Replacement] = {
    ("0dcf5f011ba2", "LlamaRMSNorm"): layers.RmsNorm("variance_epsilon"),
    ("99009b0c6716", "T5LayerNorm"): layers.RmsNorm("variance_epsilon"),
    ("a4d0188018fd", "BertIntermediate"): blocks.Chain("dense", "intermediate_act_fn"),
    ("fa42eba00f07", "BertOutput"): blocks.AddAndNorm("dense", "dropout", "LayerNorm"),
    ("8d69ec18d3ff", "CLIPMLP"): blocks.Chain("fc1", "activation_fn", "fc2"),
    ("a5149297131d", "GPT2MLP"): blocks.Chain("c_fc", "act", "c_proj", "dropout"),
    ("2193109224bd", "GPTNeoXMLP"): blocks.Chain("dense_h_to_4h", "act", "dense_4h_to_h"),
    ("aff9046952d1", "LlamaMLP"): blocks.Gated("gate_proj", "act_fn", "up_proj", "down_proj"),
    ("3415e6d1ffc0", "LlamaRotaryEmbedding"): rotary.RotaryTable(),
    ("c898e634e34f", "LlamaAttention"): self_attention.LlamaAttention(*QKV),
    ("29a27982cbce", "MistralAttention"): self_attention.LlamaAttention(*QKV),
    ("b43f95d00280", "Qwen2Attention"): self_attention.LlamaAttention(*QKV),
    ("79c3829ce015", "Qwen3Attention"): self_attention.LlamaAttention(*QKV, "q_norm", "k_norm"),
    ("d4af4c8bfc9d", "BertSelfAttention"): self_attention.BertAttention("query", "key", "value"),
    ("3e12bec21de3", "GPT2Attention"): self_attention.Gpt2Attention("c_attn", "resid_dropout"),
    ("5edcbc4ae621", "GPT2Block"): decoder_layers.Gpt2Layer("ln_1", "attn", "ln_2", "mlp"),
    ("7a2eb0f5317f", "LlamaDecoderLayer"): decoder_layers.LlamaLayer(
        "input_layernorm", "self_attn", "post_attention_layernorm", "mlp"
    ),
}
BY_FINGERPRINT = {digest: replacement for (digest, _), replacement in BLOCKS.items()}

# Functions beside a class that its `forward` leans on, and that differ from model to model.
HELPERS = ("apply_rotary_pos_emb", "rotate_half")


def unwrap(function: Any) -> Any:
    """Looks through the libraries' own decorators, which don't change a result."""
    if isinstance(function, nn.Module):  # The package `kernels` makes a module of a function.
        function = inspect.getclosurevars(type(function).forward).nonlocals["func"]
    while hasattr(function, "__wrapped__"):
        if not function.__globals__["__name__"].startswith(("kernels.", "torch.", "transformers.")):
            raise TypeError("somebody else has wrapped it")
        function = function.__wrapped__
    return function


def code_of(function: Any) -> str:
    """Its parameters and statements, without annotations, comments or layout."""
    function = unwrap(function)
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise TypeError("it is a lambda")
    statements = definition.body[ast.get_docstring(definition) is not None :]
    names = [argument.arg for argument in definition.args.args]
    code = "\n".join([*names, *map(ast.unparse, statements)])
    # Python 3.10 puts brackets around the targets of an assignment.
    code = re.sub(r"(?m)^( *)\(([\w, ]+)\) =", r"\1\2 =", code)
    used = [name for name in HELPERS if name in function.__code__.co_names]
    return "\n".join([code, *(code_of(function.__globals__[name]) for name in used)])


def fingerprint(cls: type) -> str | None:
    """None if the class has no `forward` of its own, or its source can't be read."""
    try:
        return hashlib.sha256(code_of(vars(cls)["forward"]).encode()).hexdigest()[:12]
    except (AttributeError, KeyError, OSError, SyntaxError, TypeError):
        return None


@functools.cache
def recognise(cls: type) -> Replacement | None:
    return (
        BY_CLASS.get(cls)
        or BY_NAME.get(f"{cls.__module__}.{cls.__qualname__}")
        or BY_FINGERPRINT.get(fingerprint(cls) or "")
    )
