"""Writes the extension module's stubs to the path given. The build runs it beside `infini/`.

nanobind describes what it binds itself; the operators' part comes from their declarations.
"""

import pathlib
import sys
import textwrap

sys.path.insert(0, "")

from infini.ops import _native
from infini.ops.declarations import DECLARATIONS, Declaration
from nanobind.stubgen import StubGen

PREAMBLE = """
from collections.abc import Sequence
from typing import Any, overload

from infini.ops.typing import DType, Tensor

def _declarations() -> list[Any]: ...
"""
OPTIONS = "*, stream: int | None = None, implementation_index: int | None = None"


def function(
    name: str, parameter_lists: list[str], doc: str | None = None, result: str = "None"
) -> str:
    decorator = "@overload\n" if len(parameter_lists) > 1 else ""
    body = textwrap.indent(f'r"""{doc}"""' if doc else "...", "    ")
    return "".join(
        f"{decorator}def {name}({parameters}) -> {result}:\n{body}\n\n"
        for parameters in parameter_lists
    )


def operator(declaration: Declaration) -> str:
    lists = [overload.text for overload in declaration.overloads]
    cls = getattr(_native, declaration.class_name)
    members = [
        f'"""{cls.__doc__}"""\n\n',
        function("__init__", [f"self, {text}" for text in lists]),
        function("__call__", [f"self, {one.call_text}" for one in declaration.overloads]),
    ]
    for name, parameters, result in (
        ("active_implementation_indices", "device: str", "list[int]"),
        ("clear_cache", "", "None"),
    ):
        doc = getattr(cls, name).__doc__.split("\n\n")[-1]
        members.append("@staticmethod\n" + function(name, [parameters], doc, result))
    return (
        function(declaration.name, [f"{text}, {OPTIONS}" for text in lists], declaration.doc)
        + f"class {declaration.class_name}:\n"
        + textwrap.indent("".join(members), "    ")
    )


def main() -> None:
    operators = "".join(map(operator, DECLARATIONS.values()))
    for declaration in DECLARATIONS.values():
        delattr(_native, declaration.name)
        delattr(_native, declaration.class_name)
    rest = StubGen(_native)
    rest.put(_native)
    pathlib.Path(sys.argv[1]).write_text(f"{rest.get()}{PREAMBLE}\n{operators}", encoding="utf-8")


if __name__ == "__main__":
    main()
