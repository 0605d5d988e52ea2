"""Races whole models in float32: stock eager, torch.compile, and after `accelerate`."""

import argparse
import copy
import dataclasses
import functools
import math
import re
import time
from collections.abc import Callable
from typing import Any

import report
import torch
import transformers
from infini.ops.torch import accelerate

PROMPT_TOKENS, NEW_TOKENS = 16, 24
# Many short turns where a job allows them, so that all contenders meet the same quiet moments.
DECODING_TURNS, ENCODING_TURNS = 3, 24
TURN_SECONDS = 0.1
DECODERS = ["openai-community/gpt2", "HuggingFaceTB/SmolLM2-135M-Instruct"]
ENCODER = "sentence-transformers/all-MiniLM-L6-v2"
# Its 30 layers would take longer to compile than all the rest takes to run.
NOT_COMPILED = DECODERS[1]


@dataclasses.dataclass
class Case:
    model: str
    batch: int
    length: int

    @property
    def decodes(self) -> bool:
        return self.model in DECODERS

    def __str__(self) -> str:
        task = (
            f"decoding at batch {self.batch}" if self.decodes else f"encoding {self.length} tokens"
        )
        return f"{self.model.split('/')[1]}, {task}"

    def job(self, model: Any) -> Callable[[], object]:  # noqa: ANN401
        generator = torch.Generator().manual_seed(0)
        tokens = torch.randint(1000, 20000, (self.batch, self.length), generator=generator)
        inputs = {"input_ids": tokens, "attention_mask": torch.ones_like(tokens)}
        if not self.decodes:
            return lambda: model(**inputs)
        options = {"max_new_tokens": NEW_TOKENS, "eos_token_id": None, "pad_token_id": 0}
        return lambda: model.generate(**inputs, **options, do_sample=False)

    def rate(self, seconds: float) -> str:
        if self.decodes:
            return f"{self.batch * NEW_TOKENS / seconds:.1f} tokens/s"
        return f"{seconds * 1e3:.2f} ms"


CASES = [
    *(Case(model, batch, PROMPT_TOKENS) for model in DECODERS for batch in (1, 8)),
    *(Case(ENCODER, 1, length) for length in (16, 256)),
]


def compiled(model: Any) -> Any:  # noqa: ANN401
    """As transformers advises: a decoder gets a static cache, and its prompt runs eagerly."""
    eager = model.forward
    fast = torch.compile(eager, fullgraph=True, dynamic=False)
    if not model.can_generate():
        return fast
    model.generation_config.cache_implementation = "static"
    model.forward = functools.wraps(eager)(
        lambda **inputs: (fast if inputs["input_ids"].shape[1] == 1 else eager)(**inputs)
    )
    return model


CONTENDERS: dict[str, Callable[[Any], Any]] = {
    "Eager": lambda model: model,
    "torch.compile": compiled,
    "accelerate": accelerate,
}


def fastest(job: Callable[[], object]) -> float:
    best, deadline = math.inf, time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline:
        job()
        best = min(best, time.perf_counter() - start)
    return best


def race(case: Case, models: dict[str, Any]) -> dict[str, str]:
    jobs = {name: case.job(model) for name, model in models.items()}
    count = DECODING_TURNS if case.decodes else ENCODING_TURNS
    # The first turn, which compiles, can't be the best.
    turns = [{name: fastest(job) for name, job in jobs.items()} for _ in range(1 + count)]
    best = {name: min(turn[name] for turn in turns) for name in jobs}
    eager = best.pop("Eager")
    ratios = {name: f"{eager / seconds:.2f}×" for name, seconds in best.items()}
    return {"Case": str(case), "Eager": case.rate(eager), **ratios}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the cases that match; write nothing")
    parser.add_argument("--quick", action="store_true", help="no torch.compile; write nothing")
    options = parser.parse_args()
    names = [name for name in CONTENDERS if not options.quick or name != "torch.compile"]
    cases = [case for case in CASES if re.search(options.pattern or "", str(case))]

    torch.set_grad_enabled(False)
    headings, rows = ["Case", *names], []
    print(" | ".join(headings))
    for checkpoint in dict.fromkeys(case.model for case in cases):
        auto = (
            transformers.AutoModel if checkpoint == ENCODER else transformers.AutoModelForCausalLM
        )
        stock = auto.from_pretrained(checkpoint, dtype=torch.float32)
        field = [name for name in names if (name, checkpoint) != ("torch.compile", NOT_COMPILED)]
        models = {name: CONTENDERS[name](copy.deepcopy(stock)) for name in field}
        for case in cases:
            if case.model == checkpoint:
                cells = race(case, models)
                rows.append([cells.get(heading, "not run") for heading in headings])
                print(" | ".join(rows[-1]), flush=True)
    if not options.quick and not options.pattern:
        setup = (
            f"PyTorch {torch.__version__}, transformers {transformers.__version__}, float32, "
            f"{torch.get_num_threads()} threads. Decoding is `generate` of {NEW_TOKENS} tokens "
            f"after a prompt of {PROMPT_TOKENS}. Ratios are speeds relative to eager."
        )
        report.publish("performance.md", "models", f"{setup}\n\n{report.table(headings, rows)}")


if __name__ == "__main__":
    main()
