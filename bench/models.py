"""Compares whole models after `accelerate` with eager PyTorch, torch.compile and ONNX Runtime."""

import argparse
import copy
import dataclasses
import functools
import math
import re
import time
from collections.abc import Callable
from typing import Any

import corpus
import onnx_models
import report
import torch
import transformers
from infini.ops.torch import accelerate
from torch import Tensor

PROMPT_TOKENS, NEW_TOKENS, SENTENCES, LONGEST = 16, 16, 16, 128
REPEATS, MEASUREMENT_SECONDS = 3, 0.3
WORDS = corpus.TEXT.split()
INT8 = {"quantization": "q8_0", "activations": "int8"}
# Our variant, and those that it is judged against.
FLOAT_PAIRING, INT8_PAIRING = ("ours", "compile", "onnx"), ("ours, int8", "onnx, int8")

Job = Callable[[], object]
Inputs = dict[str, Tensor]


def passages(checkpoint: str, lengths: list[int]) -> Inputs:
    tokenizer = transformers.AutoTokenizer.from_pretrained(checkpoint)
    tokenizer.pad_token = tokenizer.pad_token or tokenizer.eos_token
    texts = (" ".join(WORDS[2000 * index :][:LONGEST]) for index in range(len(lengths)))
    rows = [
        tokenizer.encode(text, truncation=True, max_length=length)
        for text, length in zip(texts, lengths, strict=True)
    ]
    return dict(tokenizer.pad({"input_ids": rows}, return_tensors="pt"))


@dataclasses.dataclass
class Encoding:
    checkpoint: str
    task = f"{SENTENCES} sentences"

    @property
    def name(self) -> str:
        return self.checkpoint.split("/")[1]

    def load(self) -> Any:  # noqa: ANN401
        return transformers.AutoModel.from_pretrained(self.checkpoint, dtype=torch.float32)

    @functools.cached_property
    def inputs(self) -> Inputs:
        step = LONGEST // SENTENCES
        return passages(self.checkpoint, list(range(step, LONGEST + 1, step)))

    def job(self, model: Any) -> Job:  # noqa: ANN401
        return lambda: model(**self.inputs)

    def compiled_job(self, model: Any) -> Job:  # noqa: ANN401
        # Freezing lets it pack the weights, and fuse the products of Q, K and V.
        options: dict[str, Any] = {"freezing": True}
        return self.job(torch.compile(model, fullgraph=True, dynamic=False, options=options))

    def onnx_job(self, run: Any, config: Any) -> Job:  # noqa: ANN401
        return lambda: run([one.numpy() for one in self.inputs.values()])

    def onnx_output(self, run: Any, config: Any) -> Tensor:  # noqa: ANN401
        return torch.from_numpy(run([one.numpy() for one in self.inputs.values()])[0])

    def error(self, output: Tensor, exact: Tensor) -> float:
        tokens = self.inputs.get("attention_mask", torch.ones(exact.shape[:2])).bool()
        return float((output - exact)[tokens].norm() / exact[tokens].norm())


class AudioEncoding(Encoding):
    task = "encoding 30 seconds"

    def load(self) -> Any:  # noqa: ANN401
        return super().load().encoder

    @functools.cached_property
    def inputs(self) -> Inputs:
        """A gliding tone with its harmonics, in bursts, over noise."""
        seconds = torch.arange(30 * 16000, dtype=torch.float64) / 16000
        phase = 2 * math.pi * 150 * seconds + 200 * seconds.sin()
        tone = torch.stack([(phase * n).sin() / n for n in range(1, 20)]).sum(0)
        noise = torch.randn(len(seconds), generator=torch.Generator().manual_seed(0))
        sound = 0.1 * tone * (12 * seconds).sin().relu() + 0.003 * noise
        extractor = transformers.AutoFeatureExtractor.from_pretrained(self.checkpoint)
        return dict(extractor(sound.numpy(), sampling_rate=16000, return_tensors="pt"))


class Decoding(Encoding):
    """Every library runs the same bare greedy loop. The error is that of whole passages."""

    task = "decoding at batch 1"

    def load(self) -> Any:  # noqa: ANN401
        auto = transformers.AutoModelForCausalLM
        return auto.from_pretrained(self.checkpoint, dtype=torch.float32)

    @functools.cached_property
    def inputs(self) -> Inputs:
        return passages(self.checkpoint, [LONGEST] * 2)

    def loop(self, start: Callable[[], Any], step: Callable[[Any, Any], Any]) -> Job:
        """`start()` gives the first token and a cache; `step` the next token and the cache."""

        def job() -> float:
            state, began = start(), time.perf_counter()
            for _ in range(NEW_TOKENS):
                state = step(*state)
            return (time.perf_counter() - began) / NEW_TOKENS

        return job

    def torch_job(self, model: Any, decode: Any, new_cache: Callable[[], Any]) -> Job:  # noqa: ANN401
        def step(forward: Any, tokens: Tensor, cache: Any) -> tuple[Tensor, Any]:  # noqa: ANN401
            return forward(tokens, cache=cache).logits[:, -1:].argmax(-1), cache

        prompt = self.inputs["input_ids"][:1, :PROMPT_TOKENS]
        return self.loop(lambda: step(model, prompt, new_cache()), functools.partial(step, decode))

    def job(self, model: Any) -> Job:  # noqa: ANN401
        return self.torch_job(model, model, transformers.DynamicCache)

    def compiled_job(self, model: Any) -> Job:  # noqa: ANN401
        """As transformers advises: with a static cache, and the prompt run eagerly."""
        cache = transformers.StaticCache(model.config, PROMPT_TOKENS + NEW_TOKENS)
        decode = torch.compile(model, fullgraph=True, dynamic=False)
        return self.torch_job(model, decode, lambda: cache.reset() or cache)

    def onnx_job(self, run: Any, config: Any) -> Job:  # noqa: ANN401
        def step(tokens: Any, past: list[Any]) -> tuple[Any, list[Any]]:  # noqa: ANN401
            logits, *past = run([tokens, *past])
            return logits[:, -1:].argmax(-1), past

        prompt = self.inputs["input_ids"][:1, :PROMPT_TOKENS].numpy()
        past = [one.numpy() for one in onnx_models.past_of(config, 1, 0)]
        return self.loop(lambda: step(prompt, past), step)

    def onnx_output(self, run: Any, config: Any) -> Tensor:  # noqa: ANN401
        inputs = [self.inputs["input_ids"], *onnx_models.past_of(config, 2, 0)]
        return torch.from_numpy(run([one.numpy() for one in inputs])[0])

    def error(self, output: Tensor, exact: Tensor) -> float:
        # A number that is added to all of a token's logits changes nothing.
        output, exact = (one - one.mean(-1, keepdim=True) for one in (output, exact))
        return super().error(output, exact)


CASES = [
    Decoding("openai-community/gpt2"),
    Decoding("HuggingFaceTB/SmolLM2-135M-Instruct"),
    Encoding("sentence-transformers/all-MiniLM-L6-v2"),
    Encoding("google-bert/bert-base-uncased"),
    AudioEncoding("openai/whisper-base"),
]


def fastest(job: Job) -> float:
    """A job may time itself, to leave its preparation out."""
    best, deadline = math.inf, time.perf_counter() + MEASUREMENT_SECONDS
    while (start := time.perf_counter()) < deadline:
        own = job()
        best = min(best, own if isinstance(own, float) else time.perf_counter() - start)
    return best


def measure(case: Encoding, eager_only: bool) -> tuple[dict[str, float], dict[str, float]]:
    """Each variant's seconds, and its error relative to eager float32."""
    stock = case.load()
    exact = stock(**case.inputs)[0]
    skips = "attention_mask" in case.inputs and not isinstance(case, Decoding)
    ours: dict[str, Any] = {
        "ours": {"skip_padding": skips},
        "ours, int8": {"skip_padding": skips, **INT8},
    }
    jobs, errors = [("eager", case.job(stock))], dict[str, float]()
    for name, options in (ours | {"ours, padded": {}} if skips else ours).items():
        model = accelerate(copy.deepcopy(stock), **options)
        jobs.append((name, case.job(model)))
        errors[name] = case.error(model(**case.inputs)[0], exact)
    if not eager_only:
        jobs.append(("compile", case.compiled_job(copy.deepcopy(stock))))
        for name in ("onnx", "onnx, int8"):
            for opset in onnx_models.OPSETS:
                run = onnx_models.runner(case.name, stock, case.inputs, opset, "int8" in name)
                jobs.append((name, case.onnx_job(run, stock.config)))
                error = case.error(case.onnx_output(run, stock.config), exact)
                errors[name] = min(error, errors.get(name, math.inf))
    for name, error in errors.items():
        assert "int8" in name or error < 1e-4, f"{name} is wrong by {error}"
    seconds: dict[str, float] = {}
    # The first repetition, which compiles, can't be the best.
    for name, job in jobs * REPEATS:
        seconds[name] = min(fastest(job), seconds.get(name, math.inf))
    return seconds, errors


@dataclasses.dataclass
class Result:
    title: str
    seconds: dict[str, float]
    errors: dict[str, float]

    def speedup(self, name: str, *over: str) -> float:
        """Over the fastest of those, or over eager."""
        return min(self.seconds[one] for one in over or ["eager"]) / self.seconds[name]

    def cell(self, name: str, *over: str) -> str:
        measured = {name, *over} <= self.seconds.keys()
        return f"{self.speedup(name, *over):.2f}×" if measured else ""

    def float_row(self) -> list[str]:
        cells = [*map(self.cell, ("compile", "onnx", "ours")), self.cell(*FLOAT_PAIRING)]
        eager = f"{self.seconds['eager'] * 1e3:.1f} ms"
        return [self.title, eager, *cells, self.cell("ours, padded")]

    def int8_row(self) -> list[str]:
        names = INT8_PAIRING[::-1]
        errors = (f"{self.errors[name]:.1%}" if name in self.errors else "" for name in names)
        return [self.title, *map(self.cell, names), self.cell(*INT8_PAIRING), *errors]


def publish(results: list[Result]) -> None:
    floats = ["Float32", "Eager", "torch.compile", "ONNX Runtime", "InfiniOps"]
    floats += ["InfiniOps over the faster of those two", "InfiniOps without `skip_padding`"]
    integers = ["Int8", "ONNX Runtime", "InfiniOps", "InfiniOps over ONNX Runtime"]
    integers += ["Error of ONNX Runtime", "Error of InfiniOps"]
    speedups = [
        (f"{result.title}, {kind}", result.speedup(*pairing))
        for kind, pairing in (("float32", FLOAT_PAIRING), ("int8", INT8_PAIRING))
        for result in results
    ]
    report.publish_figures(
        "models",
        report.table(floats, map(Result.float_row, results)),
        f"ONNX Runtime's int8 models have {onnx_models.WEIGHT_BITS}-bit weights on this processor.",
        report.table(integers, map(Result.int8_row, results)),
        report.slower_cases("torch.compile or ONNX Runtime", speedups),
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the models that match; write nothing")
    parser.add_argument("--quick", action="store_true", help="compare with eager; write nothing")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    results = []
    for case in CASES:
        if re.search(options.pattern or "", case.name):
            result = Result(f"{case.name}, {case.task}", *measure(case, options.quick))
            print(" | ".join(result.float_row()), " | ".join(result.int8_row()), sep="\n")
            results.append(result)
    if not options.quick and not options.pattern:
        publish(results)


if __name__ == "__main__":
    main()
