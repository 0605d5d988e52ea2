"""Draws the README's chart and writes its table, from what gguf_speed and generation saved."""

import machine
import matplotlib.pyplot as plt
import report
from matplotlib.axes import Axes
from token_rates import PHASES, Comparison, mean_speedup

# The script, what it compares with, and the colour of its bars.
SOURCES = [
    ("gguf_speed", "llama.cpp, same GGUF file", "#1f6fb4"),
    ("generation", "PyTorch (transformers, eager)", "#d9730d"),
]
KEY = (
    "In brackets: tokens/s, InfiniOps vs the other library. The dashed line is equal speed.\n"
    "The models with random weights have the layer sizes of Llama 3 8B and Qwen3-30B-A3B."
)
Group = tuple[str, str, list[Comparison]]


def draw_bars(axes: Axes, groups: list[Group], phase: str) -> None:
    """Each group starts with a row that holds only its title."""
    labels: list[str] = []
    for title, colour, comparisons in groups:
        labels.append(f"vs {title}")
        rows = range(len(labels), len(labels) + len(comparisons))
        labels += [f"{one.model.removesuffix('-Instruct')}, {one.weights}" for one in comparisons]
        bars = axes.barh(rows, [one.speedup(phase) for one in comparisons], 0.7, color=colour)
        notes = [
            f"{one.speedup(phase):.2f}× ({one.ours[phase]:.0f} vs {one.theirs[phase]:.0f})"
            for one in comparisons
        ]
        box = {"facecolor": "white", "edgecolor": "none", "pad": 0.5}
        axes.bar_label(bars, notes, padding=3, fontsize=9, bbox=box)
    axes.set_yticks(range(len(labels)), labels)
    axes.set(ylim=(len(labels) - 0.4, -0.6))
    axes.set_title(phase, loc="left", fontsize=11, weight="bold")
    axes.axvline(1, color="black", linewidth=0.8, linestyle="--")
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.locator_params("x", integer=True)
    axes.tick_params("y", length=0)
    axes.spines[["top", "right"]].set_visible(False)
    colours = {f"vs {title}": colour for title, colour, _ in groups}
    for label in axes.get_yticklabels():
        if label.get_text() in colours:
            label.set(weight="bold", color=colours[label.get_text()])


def draw(groups: list[Group]) -> None:
    figure = plt.figure(figsize=(8, 4.7), layout="constrained")
    longest = max(one.speedup(phase) for *_, group in groups for one in group for phase in PHASES)
    for axes, phase in zip(figure.subplots(1, 2, sharey=True), PHASES, strict=True):
        draw_bars(axes, groups, phase)
        # Leaves room for the figures beside the longest bar.
        axes.set_xlim(0, 2.2 * max(longest, 1))
    figure.suptitle("Speed-up of InfiniOps on the CPU (higher is better)", weight="bold")
    figure.supxlabel(f"{KEY}\nOne stream, on {machine.caption()}.", fontsize=9)
    figure.savefig(report.CHARTS / "headline.png", dpi=200)


def summary(comparisons: list[Comparison], phase: str) -> str:
    speedups = [one.speedup(phase) for one in comparisons]
    return f"{mean_speedup(comparisons, phase):.2f}× ({min(speedups):.2f} to {max(speedups):.2f})"


def main() -> None:
    groups = [
        (title, colour, [Comparison(*fields) for fields in report.load(script)])
        for script, title, colour in SOURCES
    ]
    draw(groups)
    rows = [
        [title, *(summary(comparisons, phase) for phase in PHASES)]
        for title, _, comparisons in groups
    ]
    note = f"Geometric mean and range over the chart's models, on {machine.caption()}."
    table = report.table(["Speed-up over", *PHASES], rows)
    report.publish("headline", table, note, page=report.ROOT / "README.md")


if __name__ == "__main__":
    main()
