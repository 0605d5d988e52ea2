"""Writes docs/reference.md from the `infini.ops` that it imports: a full build with the CPU."""

import inspect
import re
from collections.abc import Iterator

import generated_page
from infini import ops
from infini.ops.declarations import DECLARATIONS, Declaration, Overload
from operator_groups import MATHS, groups

WIDTH = 80


def prose(docstring: str) -> str:
    """Escapes what Markdown would take for emphasis, a tag or a link."""
    return re.sub(r"[*\\]|(?<=\])(?=[(\[]).", r"\\\g<0>", docstring).replace("<", "&lt;")


def code_block(signatures: list[str]) -> str:
    """Breaks long lines between parameters."""
    lines = []
    for signature in signatures:
        first, *others = re.split(r"(?<=,) (?=[a-z_]\w*[,:=)])", signature)
        lines.append(first)
        for parameter in others:
            if len(lines[-1]) + len(parameter) >= WIDTH:
                lines.append("   ")
            lines[-1] += f" {parameter}"
    return "\n".join(["```text", *lines, "```"])


def typed_parameters(overload: Overload) -> Iterator[tuple[str, str, str]]:
    """The name, type and default of each. A stub gives `...` for one that has no default."""
    for parameter in re.split(r", (?=\w+: )", overload.text):
        name, _, rest = parameter.partition(": ")
        annotation, _, default = rest.partition(" = ")
        yield name, annotation, default.removeprefix("...")


def signatures(name: str, declaration: Declaration) -> str:
    lists = (
        (f"{one}={default}" if default else one for one, _, default in typed_parameters(overload))
        for overload in declaration.overloads
    )
    return code_block([f"{name}({', '.join(parameters)})" for parameters in lists])


def parameter_table(declaration: Declaration) -> str:
    rows: dict[str, list[str]] = {}
    for overload in sorted(declaration.overloads, key=lambda one: -len(one.parameters)):
        roles = {one.name: one.role.replace("inout", "in place") for one in overload.parameters}
        for name, annotation, default in typed_parameters(overload):
            types = " or ".join(f"`{one}`" for one in annotation.split(" | "))
            rows.setdefault(name, [f"`{name}`", roles[name], types, default and f"`{default}`"])
    return generated_page.table(["Parameter", "Role", "Type", "Default"], rows.values())


def operator(declaration: Declaration) -> Iterator[str]:
    yield f"### `{declaration.name}`"
    yield signatures(declaration.name, declaration)
    yield prose(declaration.doc)
    yield parameter_table(declaration)
    yield f"Class in C++ and Python: `{declaration.class_name}`."


def maths(declarations: list[Declaration]) -> Iterator[str]:
    """They differ only in their names, so one entry describes all."""
    (doc,) = {one.doc.replace(f" {one.name} of", " NAME of") for one in declarations}
    yield signatures("NAME", declarations[0])
    yield prose(doc)
    yield parameter_table(declarations[0])
    yield "NAME is one of the following. Its class has the same name with a capital, as in `Abs`."
    yield ",\n".join(f'<a id="{one.name}"></a>`{one.name}`' for one in declarations)


def function(name: str, callable_: object) -> Iterator[str]:
    """nanobind's docstrings start with the signature."""
    signature, _, doc = (callable_.__doc__ or "").partition("\n\n")
    yield f"### `{name}`"
    yield code_block([signature.replace("collections.abc.", "")])
    yield prose(doc)


def packed_weight() -> Iterator[str]:
    constructor = (ops.PackedWeight.__init__.__doc__ or "").removesuffix(" -> None")
    yield "## `PackedWeight`"
    yield code_block([constructor.replace("__init__(self, ", "PackedWeight(")])
    yield prose(ops.PackedWeight.__doc__ or "")
    members = {name: one for name, one in vars(ops.PackedWeight).items() if name[0] != "_"}
    # nanobind gives the signature for a property that has no docstring.
    properties = [
        [f"`{name}`", prose(re.sub(r"\(self\) -> (\w+)", r"`\1`", one.__doc__ or ""))]
        for name, one in members.items()
        if isinstance(one, property)
    ]
    yield generated_page.table(["Property", "Value"], properties)
    for name, one in members.items():
        if not isinstance(one, property):
            yield from function(f"PackedWeight.{name}", one)


def parts() -> Iterator[str]:
    for title, names in groups().items():
        declarations = [DECLARATIONS[name] for name in names]
        yield f"## {title}"
        if title == MATHS:
            yield from maths(declarations)
        else:
            for declaration in declarations:
                yield from operator(declaration)
    yield from packed_weight()
    yield "## Settings and other functions"
    for name, value in inspect.getmembers(ops, callable):
        if name[0] != "_" and name not in DECLARATIONS and not isinstance(value, type):
            yield from function(name, value)


if __name__ == "__main__":
    generated_page.update("docs/reference.md", lambda _: "\n\n".join(parts()), __doc__)
