"""What a GPU should reach. Suites record the cases that count, and these make one table."""

import dataclasses
import statistics

from report import table


@dataclasses.dataclass
class Target:
    title: str
    aim: float
    # How a figure is written.
    form: str
    figures: list[float] = dataclasses.field(default_factory=list)

    def row(self) -> list[str]:
        aim = self.form.format(self.aim)
        if not self.figures:
            return [self.title, aim, "Not measured", ""]
        summary = statistics.geometric_mean(self.figures), min(self.figures)
        return [self.title, aim, *map(self.form.format, summary)]


RATIO, FRACTION = "{:.2f}×", "{:.0%}"
PROMPTS = Target("Prompts of 512 to 8,192 tokens, cuDNN against PyTorch's fastest", 1, RATIO)
DECODING = Target("Paged decoding attention, fraction of copy bandwidth", 0.8, FRACTION)
NORMS = Target("Norms of large inputs, fraction of copy bandwidth", 0.8, FRACTION)
ROTARY = Target("Rotary embedding, fraction of copy bandwidth", 0.8, FRACTION)
GATES = Target("Gated activations, fraction of copy bandwidth", 0.8, FRACTION)
FOUR_BITS = Target("4-bit matmul with M = 1 to 8, against our bfloat16 matmul", 3, RATIO)
ENGINE = Target("The engine decoding one stream, against transformers", 3, RATIO)
ALL = (PROMPTS, DECODING, NORMS, ROTARY, GATES, FOUR_BITS, ENGINE)


def summary() -> str:
    return table(["Measurement", "Target", "Geometric mean", "Worst"], map(Target.row, ALL))
