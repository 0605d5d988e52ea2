"""What each operator of this build takes, for code that wraps them all."""

from typing import Literal, NamedTuple

from infini.ops._native import _declarations


class Parameter(NamedTuple):
    name: str
    role: Literal["input", "attribute", "output", "inout"]
    annotation: str
    """Its type in the words of `infini.ops.typing`, without "| None"."""
    is_optional: bool
    initial_value: object
    """What it is in an overload that leaves it out."""


class Overload(NamedTuple):
    text: str
    """Its parameters as a stub has them: "a: Tensor, b: Tensor, y: Tensor"."""
    parameters: tuple[Parameter, ...]
    call_text: str
    """`text` for the call of an object, which may leave out what the object keeps."""


class Declaration(NamedTuple):
    name: str
    class_name: str
    doc: str
    overloads: tuple[Overload, ...]


DECLARATIONS: dict[str, Declaration] = {
    name: Declaration(
        name,
        class_name,
        doc,
        tuple(
            Overload(text, tuple(map(Parameter._make, rows)), call_text)
            for text, rows, call_text in overloads
        ),
    )
    for name, class_name, doc, overloads in _declarations()
}
