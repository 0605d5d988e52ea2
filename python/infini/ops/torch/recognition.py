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
from types import CodeType

from infini.ops.torch import blocks, decoder_layers, layers, patches, self_attention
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
    "transformers.activations.GELUActivation": layers.Activation("gelu", layers.name_of_act),
    "transformers.activations.GELUTanh": layers.Activation("gelu", layers.name_of_act),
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


@functools.cache
def text_of(code: CodeType) -> str:
    """A function's parameters and statements, without annotations, comments or layout."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(code))).body[0]
    if not isinstance(definition, ast.FunctionDef):
        raise TypeError("it is a lambda")
    statements = definition.body[ast.get_docstring(definition) is not None :]
    names = [argument.arg for argument in definition.args.args]
    text = "\n".join([*names, *map(ast.unparse, statements)])
    # Python 3.10 puts brackets around the targets of an assignment.
    return re.sub(r"(?m)^( *)\(([\w, ]+)\) =", r"\1\2 =", text)


def fingerprint(cls: type) -> str | None:
    """None if the class has no `forward` of its own, or its source can't be read."""
    try:
        forward = vars(cls)["forward"]
        functions = [forward, *(getattr(*place) for place in patches.helpers_of(forward))]
        text = "\n".join(text_of(patches.unwrap(function).__code__) for function in functions)
    except (AttributeError, KeyError, OSError, SyntaxError, TypeError, patches.Patched):
        return None
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def recognise(cls: type) -> Replacement | None:
    return (
        BY_CLASS.get(cls)
        or BY_NAME.get(f"{cls.__module__}.{cls.__qualname__}")
        or BY_FINGERPRINT.get(fingerprint(cls) or "")
    )
