"""An operator's declaration in the words of `torch.library`."""

import json
from collections.abc import Sequence

from infini.ops.declarations import Declaration, Parameter

TYPES = {
    "Tensor": "Tensor",
    "Sequence[Tensor]": "Tensor[]",
    "Sequence[int]": "SymInt[]",
    "DType": "ScalarType",
    "bool": "bool",
    "float": "float",
    "int": "SymInt",
    "str": "str",
}


def variants(declaration: Declaration) -> dict[tuple[str, ...], list[Parameter]]:
    """The longest overload's parameters, under the words that make a schema's overload name.

    A schema has no unions. Where arguments may be tensors or numbers, one variant takes them all as
    tensors and one as numbers; in that order, since PyTorch would read a tensor as a number. A
    padding by name is the variant `padding`, as in PyTorch.
    """
    longest = max((overload.parameters for overload in declaration.overloads), key=len)

    def choosing(index: int) -> list[Parameter]:
        choices = [
            [name for name in one.annotation.split(" | ") if name in TYPES] for one in longest
        ]
        return [
            one._replace(annotation=names[index])
            for one, names in zip(longest, choices, strict=True)
        ]

    tensors, numbers = choosing(0), choosing(-1)
    words = [
        other.name if other.annotation == "str" else "scalar"
        for one, other in zip(tensors, numbers, strict=True)
        if one != other
    ]
    return {(): tensors, (words[0],): numbers} if words else {(): tensors}


def defaults(declaration: Declaration) -> dict[str, object]:
    """For what is optional, and what a shorter overload leaves out."""
    names = [{parameter.name for parameter in one.parameters} for one in declaration.overloads]
    return {
        parameter.name: parameter.initial_value
        for overload in declaration.overloads
        for parameter in overload.parameters
        if parameter.is_optional or not all(parameter.name in others for others in names)
    }


def schema(
    name: str, parameters: Sequence[Parameter], defaults: dict[str, object], results: int
) -> str:
    """Outputs go by keyword, as in PyTorch's own operators."""

    def spell(parameter: Parameter, may_default: bool) -> str:
        text = TYPES[parameter.annotation]
        if parameter.role in ("output", "inout"):
            text = text.replace("Tensor", f"Tensor(a{parameters.index(parameter)}!)")
        text += f"{'?' * parameter.is_optional} {parameter.name}"
        if may_default and parameter.name in defaults:
            value = defaults[parameter.name]
            text += f"={json.dumps(value) if isinstance(value, str) else value}"
        return text

    positional = [one for one in parameters if one.role != "output"]
    last_required = max(i for i, one in enumerate(positional) if one.name not in defaults)
    parts = [spell(one, i > last_required) for i, one in enumerate(positional)]
    if outputs := [spell(one, True) for one in parameters if one.role == "output"]:
        parts += ["*", *outputs]
    returns = "Tensor" if results == 1 else f"({', '.join(['Tensor'] * results)})"
    return f"{name}({', '.join(parts)}) -> {returns}"
