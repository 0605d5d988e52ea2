"""Which of its children a module calls. Replacing any other would change nothing."""

import dis
import functools
import inspect
import itertools
from types import FunctionType
from typing import Any

from infini.ops.torch.recognition import is_model
from torch import nn

# Such as `stride` and `eps`, which a parent passes to a function along with a child's weight.
SETTINGS = {*nn.Linear.__constants__, *nn.Conv1d.__constants__, *nn.LayerNorm.__constants__}


def called_by(module: nn.Module) -> list[nn.Module]:
    if runs_as_one_operator(module):
        return []
    if not module._modules or is_model(type(module)):
        return list(module.children())
    unused = only_read_in(type(module))  # type: ignore[arg-type]
    return [child for name, child in module.named_children() if name not in unused]


def runs_as_one_operator(module: Any) -> bool:
    """PyTorch's own conditions, as far as they don't depend on the call."""
    if not isinstance(module, nn.TransformerEncoderLayer):
        return False
    heads = module.self_attn
    return bool(module.activation_relu_or_gelu and heads.batch_first and heads.num_heads % 2 == 0)


@functools.cache
def only_read_in(cls: type) -> set[str]:
    """The attributes that its methods name only to get their weight, bias or settings."""
    read, used = set[str](), set[str]()
    for base in cls.__mro__[:-1]:
        for name, method in () if base is nn.Module else vars(base).items():
            is_setup = name.startswith(("__init__", "_init", "_reset", "reset"))
            if type(method) is FunctionType and not is_setup:
                steps = dis.get_instructions(inspect.unwrap(method))
                for step, after in itertools.pairwise(steps):
                    if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
                        attribute = after.argval if after.opname == "LOAD_ATTR" else None
                        if attribute in ("weight", "bias"):
                            read.add(step.argval)
                        elif attribute not in SETTINGS:
                            used.add(step.argval)
    return read - used
