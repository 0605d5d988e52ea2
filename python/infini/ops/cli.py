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
    "dtype": (str, "float32, bfloat16 or float16: for the weights and the activations"),
    "quantization": (str, "q8_0, q6_k, q4_k or q4_0: quantise the weights while loading"),
    "activations": (str, "int8 or float: the type of the activations, if weights are quantised"),
    "kv_cache_dtype": (str, "float32, bfloat16, float16, fp8 or fp8_e5m2: for the key-value cache"),
    "max_model_len": (int, "maximum length of a prompt plus its output, in tokens"),
    "max_num_batched_tokens": (int, "maximum number of tokens in one step"),
}
SAMPLING_OPTIONS = {
    "max_tokens": (int, "maximum number of new tokens (64; for chat, until the context is full)"),
    "temperature": (float, "sampling temperature (0, which is greedy decoding)"),
    "top_k": (int, "sample from the N most likely tokens"),
    "top_p": (float, "sample from the most likely tokens whose probabilities sum to N"),
    "min_p": (float, "sample from tokens at least N times as likely as the most likely one"),
    "presence_penalty": (float, "-2 to 2: penalty on each token that has been generated"),
    "frequency_penalty": (float, "-2 to 2: penalty for each time a token has been generated"),
    "repetition_penalty": (float, "values above 1 discourage repetition"),
    "seed": (int, "random seed, for repeatable output"),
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
            help="a name on the Hugging Face Hub, a folder or a GGUF file (%(default)s)",
        )
        commands[name].add_options(MODEL_OPTIONS)
    for name in ("generate", "chat"):
        commands[name].add_options(SAMPLING_OPTIONS)
        commands[name].add_argument(
            "--stop", action="append", metavar="TEXT", help="stop at this text; may be repeated"
        )
        commands[name].set_defaults(temperature=0)
    commands["generate"].add_argument("prompt", help="the text to continue")
    commands["generate"].set_defaults(max_tokens=64)
    commands["chat"].add_argument("--system", metavar="TEXT", help="the system prompt")
    for flag, default, text in (
        ("--prompt-tokens", 512, "length of the prompt to time; 0 skips prefill"),
        ("--new-tokens", 128, "number of tokens to decode in each sequence"),
        ("--streams", 1, "number of sequences decoded in one batch"),
        ("--depth", 1, "length of each sequence before decoding starts"),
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
    """Prints a prompt and its continuation."""
    params = sampling_params(options)
    pieces = load(options).stream(options.prompt, params)
    print(options.prompt, end="")
    show(pieces)


def chat(options: argparse.Namespace) -> None:
    """Chats with a model: each line of standard input is a message."""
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
    """Measures prefill and decoding speed, on random tokens."""
    from infini.ops.llm import benchmark

    llm, rates = load(options), {}
    if options.prompt_tokens:
        rates["prefill"] = benchmark.prompt_rate(llm, options.prompt_tokens)
    decoding = options.new_tokens, options.streams, options.depth
    rates["decode"] = benchmark.decoding_rate(llm, *decoding)
    print(", ".join(f"{phase} {rate:.1f} tokens/s" for phase, rate in rates.items()))


def info(_: argparse.Namespace) -> None:
    """Prints this build's version, instruction set, threads and operators."""
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    information.main()


def main() -> None:
    options = parse()
    if not sys.stderr.isatty():
        os.environ.setdefault("HF_HUB_DISABLE_PROGRESS_BARS", "1")
    try:
        options.run(options)
    except ModuleNotFoundError as error:
        sys.exit(f"error: {error}; install the extra: pip install 'InfiniOps[llm]'")
    except (MemoryError, OSError, ValueError) as error:
        sys.exit(f"error: {' '.join(str(error).splitlines()) or 'out of memory'}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)


if __name__ == "__main__":
    main()
