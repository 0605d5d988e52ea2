"""Races whole models: stock eager, torch.compile, ONNX Runtime, and after `accelerate`."""

import argparse
import copy
import dataclasses
import functools
import math
import pydoc_data.topics
import re
import time
from collections.abc import Callable
from typing import Any

import onnx_models
import onnxruntime
import report
import torch
import transformers
from infini.ops.torch import accelerate
from torch import Tensor

PROMPT_TOKENS, NEW_TOKENS, SENTENCES, LONGEST = 16, 16, 16, 128
TURNS, TURN_SECONDS = 3, 0.3
# The Python language reference, which comes with Python.
WORDS = " ".join(pydoc_data.topics.topics.values()).split()
INT8 = {"quantization": "q8_0", "activations": "int8"}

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


class Listening(Encoding):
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
    """Every contender runs the same bare greedy loop. The error is that of whole passages."""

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
    Listening("openai/whisper-base"),
]


def fastest(job: Job) -> float:
    """A job may time itself, to leave its preparation out."""
    best, deadline = math.inf, time.perf_counter() + TURN_SECONDS
    while (start := time.perf_counter()) < deadline:
        own = job()
        best = min(best, own if isinstance(own, float) else time.perf_counter() - start)
    return best


def race(case: Encoding, peers: bool) -> tuple[dict[str, float], dict[str, float]]:
    """Each contender's seconds, and the error of those that round to int8."""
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
    if peers:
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
    # The first turn, which compiles, can't be the best.
    for name, job in jobs * TURNS:
        seconds[name] = min(fastest(job), seconds.get(name, math.inf))
    return seconds, errors


def rows_of(case: Encoding, seconds: dict[str, float], errors: dict[str, float]) -> list[list[str]]:
    def speed(name: str, *over: str) -> str:
        times = [seconds[one] for one in over or ["eager"] if one in seconds]
        return f"{min(times) / seconds[name]:.2f}×" if times and name in seconds else ""

    def error(name: str) -> str:
        return f"{errors[name]:.1%}" if name in errors else ""

    title = f"{case.name}, {case.task}"
    floats = [speed(name) for name in ("compile", "onnx", "ours")]
    floats += [speed("ours", "compile", "onnx"), speed("ours, padded")]
    integers = [speed("onnx, int8"), speed("ours, int8"), speed("ours, int8", "onnx, int8")]
    return [
        [title, f"{seconds['eager'] * 1e3:.1f} ms", *floats],
        [title, *integers, error("onnx, int8"), error("ours, int8")],
    ]


HEADINGS = [
    "Float32|Eager|torch.compile|ONNX Runtime|accelerate|Over the better peer|With the padding",
    "Int8|ONNX Runtime|accelerate|Over ONNX Runtime|Its error|Our error",
]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the models that match; write nothing")
    parser.add_argument("--quick", action="store_true", help="race only eager; write nothing")
    options = parser.parse_args()
    torch.set_grad_enabled(False)
    results = []
    for case in CASES:
        if re.search(options.pattern or "", case.name):
            results.append(rows_of(case, *race(case, not options.quick)))
            print(*(" | ".join(row) for row in results[-1]), sep="\n", flush=True)
    if not options.quick and not options.pattern:
        setup = (
            f"PyTorch {torch.__version__}, transformers {transformers.__version__}, ONNX Runtime "
            f"{onnxruntime.__version__}; {torch.get_num_threads()} threads."
        )
        tables = [
            report.table(headings.split("|"), rows)
            for headings, rows in zip(HEADINGS, zip(*results, strict=True), strict=True)
        ]
        report.publish("performance.md", "models", "\n\n".join([setup, *tables]))


if __name__ == "__main__":
    main()
