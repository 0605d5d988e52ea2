"""A race's outcome, as tables and a plot."""

import dataclasses
import math
import pathlib
import statistics

import matplotlib.pyplot as plt
from case import Case
from contenders import LIMITS
from race import disturbed_limits
from report import table

HEADINGS = ["Class", "Case", "InfiniOps", "Fastest peer", "Ratio", "Share of the limit"]


@dataclasses.dataclass
class Result:
    case: Case
    seconds: dict[str, float]

    @property
    def peer(self) -> str:
        peers = self.seconds.keys() - {"InfiniOps", *LIMITS}
        return min(peers, key=self.seconds.__getitem__)

    @property
    def ratio(self) -> float:
        return self.seconds[self.peer] / self.seconds["InfiniOps"]

    def share_of_limit(self) -> str:
        measured = [name for name in LIMITS if math.isfinite(self.seconds[name])]
        if not measured or disturbed_limits(self.seconds):
            return ""
        limit = max(measured, key=self.seconds.__getitem__)
        return f"{self.seconds[limit] / self.seconds['InfiniOps']:.0%} of {limit}"

    def row(self) -> list[str]:
        ours, theirs = (self.case.rate(self.seconds[name]) for name in ("InfiniOps", self.peer))
        figures = [ours, f"{theirs}, {self.peer}", f"{self.ratio:.2f}", self.share_of_limit()]
        return [self.case.group, str(self.case), *figures]


def ratios_by_group(results: list[Result]) -> dict[str, list[float]]:
    groups: dict[str, list[float]] = {}
    for result in results:
        groups.setdefault(result.case.group, []).append(result.ratio)
    return groups


def summary(results: list[Result]) -> str:
    rows = [
        [group, str(len(ratios)), f"{statistics.geometric_mean(ratios):.2f}", f"{min(ratios):.2f}"]
        for group, ratios in ratios_by_group(results).items()
    ]
    return table(["Class", "Cases", "Geometric mean", "Worst case"], rows)


def plot(results: list[Result], path: pathlib.Path) -> None:
    groups = ratios_by_group(results)
    figure, axes = plt.subplots(figsize=(8, 0.35 * len(groups) + 1), layout="constrained")
    for group, ratios in groups.items():
        colours = ["tab:blue" if ratio >= 1 else "tab:red" for ratio in ratios]
        axes.scatter(ratios, [group] * len(ratios), c=colours, alpha=0.6)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set(xlabel="Speed of each case, relative to its fastest peer", ylim=(len(groups), -1))
    axes.grid(axis="x", alpha=0.3)
    figure.savefig(path, dpi=90)
