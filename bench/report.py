"""Where results go: Markdown in the docs, and JSON for the scripts that run later."""

import json
import pathlib
from collections.abc import Iterable, Sequence
from typing import Any

import machine

ROOT = pathlib.Path(__file__).parents[1]
PAGE, CHARTS = ROOT / "docs/performance.md", ROOT / "docs/performance"
SAVED = ROOT / "build/bench"


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    lines = [headings, ["---"] * len(headings), *rows]
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)


def print_table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    print(f"\n{table(headings, rows)}", flush=True)


def is_slower(speedup: float) -> bool:
    """Judged as it is printed, so that no list of slower cases shows a 1.00."""
    return round(speedup, 2) < 1


def slower_cases(other: str, speedups: Iterable[tuple[str, float]]) -> str:
    lines = [f"- {name}: {speedup:.2f}×" for name, speedup in speedups if is_slower(speedup)]
    if not lines:
        return f"InfiniOps is slower than {other} in none of these cases."
    return "\n".join([f"InfiniOps is slower than {other} in these cases:\n", *lines])


def publish(section: str, *paragraphs: str, page: pathlib.Path = PAGE) -> None:
    """Replaces what stands between the page's two markers of that name."""
    print("", *paragraphs, sep="\n\n", flush=True)
    marker = f"<!-- make bench: {section} -->"
    before, _, after = page.read_text().split(marker)
    page.write_text("\n\n".join([before + marker, *paragraphs, marker + after]))


def publish_figures(section: str, *paragraphs: str) -> None:
    """Each section names its machine, since one whose script fails keeps its earlier figures."""
    publish(section, *paragraphs, f"*Measured on {machine.caption()}.*")


def save_chart(figure: Any, name: str) -> None:  # noqa: ANN401
    """A Matplotlib figure, which this module doesn't import: the GPU benchmark runs without it."""
    figure.supxlabel(f"Measured on {machine.caption()}.", fontsize=9)
    figure.savefig(CHARTS / f"{name}.png", dpi=90)


def save(script: str, results: object) -> None:
    SAVED.mkdir(parents=True, exist_ok=True)
    (SAVED / f"{script}.json").write_text(json.dumps(results, indent=1))


def load(script: str) -> Any:  # noqa: ANN401
    return json.loads((SAVED / f"{script}.json").read_text())


def forget(script: str) -> None:
    (SAVED / f"{script}.json").unlink(missing_ok=True)
