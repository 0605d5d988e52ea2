"""A language model's speed in InfiniOps and in another library, and the tables of such speeds."""

import statistics
from typing import NamedTuple

import report

PHASES = ("Prompt", "Decoding")


class Comparison(NamedTuple):
    model: str
    weights: str
    workload: str
    # Tokens a second, by phase.
    ours: dict[str, float]
    theirs: dict[str, float]

    def speedup(self, phase: str) -> float:
        return self.ours[phase] / self.theirs[phase]

    def row(self) -> list[str]:
        cells = [self.model, self.weights, self.workload]
        for phase in self.ours:
            rates = f"{self.ours[phase]:.1f} vs {self.theirs[phase]:.1f}"
            cells += [rates, f"{self.speedup(phase):.2f}×"]
        return cells


def headings(*phases: str) -> list[str]:
    pairs = ((f"{phase}, tokens/s", "Speed-up") for phase in phases)
    return ["Model", "Weights", "Tokens", *(heading for pair in pairs for heading in pair)]


def mean_speedup(comparisons: list[Comparison], phase: str) -> float:
    return statistics.geometric_mean(one.speedup(phase) for one in comparisons)


def slower_cases(other: str, comparisons: list[Comparison]) -> str:
    speedups = (
        (f"{one.model}, {one.weights}, {one.workload}, {phase.lower()}", one.speedup(phase))
        for one in comparisons
        for phase in one.ours
    )
    return report.slower_cases(other, speedups)
