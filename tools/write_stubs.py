"""Writes the extension module's stubs to the path given. The build runs it beside `infini/`.

nanobind describes what it binds itself; the operators' part comes from their declarations.
"""

import pathlib
import re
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
OPTIONS = ["stream: int | None = None", "implementation_index: int | None = None"]


def function(
    name: str, parameter_lists: list[str], doc: str | None = None, result: str = "None"
) -> str:
    decorator = "@overload\n" if len(parameter_lists) > 1 else ""
    body = textwrap.indent(f'r"""{doc}"""' if doc else "...", "    ")
    return "".join(
        f"{decorator}def {name}({parameters}) -> {result}:\n{body}\n\n"
        for parameters in parameter_lists
    )


def by_name(parameters: str) -> dict[str, str]:
    return {one.split(":")[0]: one for one in re.split(r", (?=\w+: )", parameters)}


def with_keywords(lists: list[str], omissible: set[str], options: list[str]) -> list[str]:
    """Each overload also takes, by keyword, what the others have that a call may leave out."""
    known = by_name(", ".join(lists))
    completed = []
    for text in lists:
        keywords = [known[name] for name in sorted(omissible - by_name(text).keys())] + options
        completed.append(", ".join([text, "*", *keywords]) if keywords else text)
    return completed


def operator(declaration: Declaration) -> str:
    lists = [overload.text for overload in declaration.overloads]
    calls = [overload.call_text for overload in declaration.overloads]
    defaults = set(re.findall(r"(\w+): [^=:]+ = (?!\.\.\.)", ", ".join(lists)))
    cls = getattr(_native, declaration.class_name)
    members = [
        f'"""{cls.__doc__}"""\n\n',
        function("__init__", [f"self, {text}" for text in with_keywords(lists, defaults, [])]),
        function("__call__", [f"self, {text}" for text in with_keywords(calls, defaults, [])]),
    ]
    for name, parameters, result in (
        ("active_implementation_indices", "device: str", "list[int]"),
        ("clear_cache", "", "None"),
    ):
        doc = getattr(cls, name).__doc__.split("\n\n")[-1]
        members.append("@staticmethod\n" + function(name, [parameters], doc, result))
    return (
        function(declaration.name, with_keywords(lists, defaults, OPTIONS), declaration.doc)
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
