"""The operators' results, as tables and a plot."""

import dataclasses
import math
import statistics

import matplotlib.pyplot as plt
import report
from case import Case
from libraries import LIMITS
from timing import disturbed_limits

HEADINGS = ["Class", "Case", "InfiniOps", "Fastest other library", "Speed-up", "Of hardware limit"]


def fraction_of_limit(seconds: dict[str, float]) -> str:
    measured = [name for name in LIMITS if math.isfinite(seconds[name])]
    if not measured or disturbed_limits(seconds):
        return ""
    limit = max(measured, key=seconds.__getitem__)
    return f"{seconds[limit] / seconds['InfiniOps']:.0%} of {limit}"


@dataclasses.dataclass
class Result:
    group: str
    name: str
    ours: str
    theirs: str
    speedup: float
    of_limit: str

    @classmethod
    def of(cls, case: Case, seconds: dict[str, float]) -> "Result":
        other = min(seconds.keys() - {"InfiniOps", *LIMITS}, key=seconds.__getitem__)
        ours, theirs = seconds["InfiniOps"], seconds[other]
        rates = case.rate(ours), f"{case.rate(theirs)}, {other}"
        return cls(case.group, str(case), *rates, theirs / ours, fraction_of_limit(seconds))

    def row(self) -> list[str]:
        figures = self.ours, self.theirs, f"{self.speedup:.2f}×", self.of_limit
        return [self.group, self.name, *figures]


def speedups_by_group(results: list[Result]) -> dict[str, list[float]]:
    groups: dict[str, list[float]] = {}
    for result in results:
        groups.setdefault(result.group, []).append(result.speedup)
    return groups


def summary(results: list[Result]) -> str:
    columns = statistics.geometric_mean, statistics.median, min, max
    rows = [
        [group, str(len(speedups)), *(f"{column(speedups):.2f}×" for column in columns)]
        for group, speedups in speedups_by_group(results).items()
    ]
    return report.table(["Class", "Cases", "Geometric mean", "Median", "Worst", "Best"], rows)


def slower_cases(results: list[Result]) -> list[str]:
    slower = [result for result in results if report.is_slower(result.speedup)]
    count = f"InfiniOps is slower than another library in {len(slower)} of {len(results)} cases."
    return [count, report.table(HEADINGS, map(Result.row, slower))] if slower else [count]


def plot(results: list[Result]) -> None:
    groups = speedups_by_group(results)
    figure, axes = plt.subplots(figsize=(9, 0.3 * len(groups) + 1), layout="constrained")
    for group, speedups in groups.items():
        colours = ["tab:red" if report.is_slower(one) else "tab:blue" for one in speedups]
        axes.scatter(speedups, [group] * len(speedups), c=colours, alpha=0.6)
    axes.axvline(1, color="black", linewidth=1)
    axes.set_xscale("log", base=2)
    axes.xaxis.set_major_formatter("{x:g}×")
    axes.set(xlabel="Speed-up of each case over the fastest other library", ylim=(len(groups), -1))
    axes.grid(axis="x", alpha=0.3)
    report.save_chart(figure, "ratios")


def publish(setup: str, results: list[Result], failed: list[str]) -> None:
    missing = [f"Left out, because a library failed: {'; '.join(failed)}."] if failed else []
    report.publish_figures("cases", report.table(HEADINGS, map(Result.row, results)))
    report.publish_figures("operators", setup, summary(results), *slower_cases(results), *missing)
    plot(results)
