"""Markdown tables, and their places in the docs."""

import pathlib
from collections.abc import Iterable, Sequence

DOCS = pathlib.Path(__file__).parents[1] / "docs"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{table(headings, rows)}", flush=True)


def publish(page: str, section: str, text: str) -> None:
    """Replaces what stands between a page's two markers of that name."""
    marker = f"<!-- make bench: {section} -->"
    before, _, after = (DOCS / page).read_text().split(marker)
    (DOCS / page).write_text("\n\n".join([before + marker, text, marker + after]))
