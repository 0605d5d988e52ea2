"""A page of the manual that a tool writes from a marker to the end."""

import argparse
import difflib
import pathlib
import sys
from collections.abc import Callable, Iterable

ROOT = pathlib.Path(__file__).resolve().parents[1]


def table(headings: list[str], rows: Iterable[list[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def update(page: str, rewrite: Callable[[str], str], description: str) -> None:
    """A tool's `main`. `rewrite` takes the page's generated part, and returns the new one."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--check", action="store_true", help="fail if the page would change")
    is_check = parser.parse_args().check

    marker = f"<!-- tools/{parser.prog} writes the rest of this page. -->\n\n"
    introduction, old = (ROOT / page).read_text(encoding="utf-8").split(marker)
    new = rewrite(old) + "\n"
    if not is_check:
        (ROOT / page).write_text(introduction + marker + new, encoding="utf-8")
    elif new != old:
        sys.stderr.writelines(difflib.unified_diff(old.splitlines(True), new.splitlines(True), n=1))
        build = pathlib.Path(sys.modules["infini.ops"].__path__[0]).parents[1]
        sys.exit(f"{page} is stale. Run: PYTHONPATH={build} {sys.executable} tools/{parser.prog}")
