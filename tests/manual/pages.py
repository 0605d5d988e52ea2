"""The project's Markdown pages, and the fenced blocks in them."""

import re
import textwrap
from typing import NamedTuple

from harness.programs import ROOT

PAGES = [
    str(path.relative_to(ROOT))
    for pattern in ("README.md", "CONTRIBUTING.md", "docs/**/*.md")
    for path in sorted(ROOT.glob(pattern))
]


class Block(NamedTuple):
    page: str
    line: int
    language: str
    code: str

    def __str__(self):
        return f"{self.page}:{self.line}"


def blocks_of(page, language=None):
    text = (ROOT / page).read_text()
    fences = re.finditer(r"^ *(`{3,}|~{3,})(\w*)[^\n]*\n(.*?)^ *\1$", text, re.M | re.S)
    return [
        Block(page, text.count("\n", 0, fence.start(3)) + 1, fence[2], textwrap.dedent(fence[3]))
        for fence in fences
        if language in (None, fence[2])
    ]


def python_of(page):
    """The page's Python blocks as one program, in which each line has its number on the page."""
    program = ""
    for block in blocks_of(page, "python"):
        program += "\n" * (block.line - 1 - program.count("\n")) + block.code
    return program
