"""The command `infini-ops`. It imports the engine late, as `info` works without the extra `llm`."""

import argparse
import os
import signal
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING, NoReturn

from infini.ops import __main__ as information

if TYPE_CHECKING:
    from infini.ops.llm import LLM, SamplingParams

MODEL_OPTIONS = {
    "device": (str, "cpu, or a GPU such as cuda or cuda:1, which needs PyTorch"),
    "dtype": (str, "float32, bfloat16 or float16"),
    "quantization": (str, "q8_0, q6_k, q4_k or q4_0: quantise while loading"),
    "activations": (str, "int8 or float: what quantised weights multiply"),
    "kv_cache_dtype": (str, "float32, bfloat16, float16, fp8 or fp8_e5m2"),
    "max_model_len": (int, "the most tokens in a prompt and its answer"),
    "max_num_batched_tokens": (int, "the most tokens in a step"),
}
SAMPLING_OPTIONS = {
    "max_tokens": (int, "by default 64, and in a chat up to the end of the context"),
    "temperature": (float, "by default 0, for the likeliest token"),
    "top_k": (int, "draw from this many of the likeliest tokens"),
    "top_p": (float, "draw from the fewest tokens that have this much of the probability"),
    "min_p": (float, "draw from tokens that have this share of the likeliest's probability"),
    "presence_penalty": (float, "-2 to 2"),
    "frequency_penalty": (float, "-2 to 2"),
    "repetition_penalty": (float, "above 1 to discourage repeats"),
    "seed": (int, "to draw the same text again"),
}


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"error: {message} (see {self.prog} --help)\n")

    def add_options(self, options: dict[str, tuple[type, str]]) -> None:
        for name, (kind, text) in options.items():
            flag, metavar = f"--{name.replace('_', '-')}", "NAME" if kind is str else "N"
            self.add_argument(flag, type=kind, metavar=metavar, help=text)


def parse() -> argparse.Namespace:
    parser = Parser(prog="infini-ops", description="Runs language models.")
    subparsers = parser.add_subparsers(required=True, dest="command")
    commands = {}
    for run in (generate, chat, bench, info):
        name = run.__name__
        commands[name] = subparsers.add_parser(name, help=run.__doc__, description=run.__doc__)
        commands[name].set_defaults(run=run)
    for name in ("generate", "chat", "bench"):
        commands[name].add_argument(
            "--model",
            default="HuggingFaceTB/SmolLM2-135M-Instruct",
            help="a name on the hub, a folder or a GGUF file (%(default)s)",
        )
        commands[name].add_options(MODEL_OPTIONS)
    for name in ("generate", "chat"):
        commands[name].add_options(SAMPLING_OPTIONS)
        commands[name].add_argument("--stop", action="append", metavar="TEXT", help="may repeat")
        commands[name].set_defaults(temperature=0)
    commands["generate"].add_argument("prompt")
    commands["generate"].set_defaults(max_tokens=64)
    commands["chat"].add_argument("--system", metavar="TEXT", help="the system's message")
    for flag, default, text in (
        ("--prompt-tokens", 512, "0 to time no prompt"),
        ("--new-tokens", 128, "for each stream"),
        ("--streams", 1, "that decode together"),
        ("--depth", 1, "the tokens that each stream has before it decodes"),
    ):
        commands["bench"].add_argument(
            flag, type=int, default=default, metavar="N", help=f"{text} (%(default)s)"
        )
    return parser.parse_args()


def load(options: argparse.Namespace) -> "LLM":
    from infini.ops.llm import LLM

    given = {name: value for name in MODEL_OPTIONS if (value := vars(options)[name]) is not None}
    llm = LLM(options.model, **given)
    # Ends quietly under `head`. Any earlier, a download's broken socket would end it too.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    return llm


def sampling_params(options: argparse.Namespace) -> "SamplingParams":
    from infini.ops.llm import SamplingParams

    given = {name: value for name in SAMPLING_OPTIONS if (value := vars(options)[name]) is not None}
    return SamplingParams(**{"max_tokens": None, "stop": options.stop, **given})


def show(pieces: Iterable[str]) -> str:
    shown = []
    for piece in pieces:
        print(piece, end="", flush=True)
        shown.append(piece)
    print(flush=True)
    return "".join(shown)


def generate(options: argparse.Namespace) -> None:
    """Prints a prompt and the text that follows it."""
    params = sampling_params(options)
    pieces = load(options).stream(options.prompt, params)
    print(options.prompt, end="")
    show(pieces)


def chat(options: argparse.Namespace) -> None:
    """Answers each line of the input, as one conversation."""
    params, llm = sampling_params(options), load(options)
    messages = [{"role": "system", "content": options.system}] if options.system else []
    llm.chat_prompt([*messages, {"role": "user", "content": ""}])  # Fails before anyone types.
    while True:
        try:
            line = input("> " if sys.stdin.isatty() else "").removeprefix("\ufeff").strip()
        except EOFError:
            return
        if line:
            messages.append({"role": "user", "content": line})
            answer = show(llm.stream(llm.chat_prompt(messages), params))
            messages.append({"role": "assistant", "content": answer})


def bench(options: argparse.Namespace) -> None:
    """Times a prompt and decoding, on random tokens."""
    from infini.ops.llm import benchmark

    llm, rates = load(options), {}
    if options.prompt_tokens:
        rates["prefill"] = benchmark.prompt_rate(llm, options.prompt_tokens)
    decoding = options.new_tokens, options.streams, options.depth
    rates["decode"] = benchmark.decoding_rate(llm, *decoding)
    print(", ".join(f"{phase} {rate:.1f} tokens/s" for phase, rate in rates.items()))


def info(_: argparse.Namespace) -> None:
    """Prints what this build holds, and how it will run here."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    information.main()


def main() -> None:
    options = parse()
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; install InfiniOps with its extra: pip install '.[llm]'")
    except (MemoryError, OSError, ValueError) as error:
        sys.exit(f"error: {' '.join(str(error).splitlines()) or 'out of memory'}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
