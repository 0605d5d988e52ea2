"""Streams text from a language model, with all of its arithmetic in infini.ops.

pip install '.[llm]'
python examples/generate.py "Once upon a time" --model openai-community/gpt2
"""

import argparse
import signal
import sys

from infini.ops.llm import LLM, SamplingParams, benchmark


def two_counts(text: str) -> tuple[int, int]:
    prompt_tokens, new_tokens = map(int, text.split(","))
    return prompt_tokens, new_tokens


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    task = parser.add_mutually_exclusive_group(required=True)
    task.add_argument("prompt", nargs="?")
    task.add_argument(
        "--bench", type=two_counts, metavar="P,N", help="time as llama-bench -p P -n N does"
    )
    parser.add_argument(
        "--model", default="HuggingFaceTB/SmolLM2-135M-Instruct", help="or a folder or a GGUF file"
    )
    parser.add_argument("--dtype", default="auto", help="float32, bfloat16 or float16")
    parser.add_argument("--quantization", help="q8_0, q6_k, q4_k or q4_0: quantise while loading")
    parser.add_argument("--activations", default="auto", help="int8 or float, if quantised")
    parser.add_argument("--tokens", type=int, default=64)
    parser.add_argument("--temperature", type=float, default=0.0)
    parser.add_argument("--seed", type=int)
    return parser.parse_args()


def run(options: argparse.Namespace) -> None:
    params = SamplingParams(
        max_tokens=options.tokens or 1,
        temperature=options.temperature,
        top_p=0.9,
        seed=options.seed,
    )
    llm = LLM(options.model, options.dtype, options.quantization, options.activations)
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)  # Ends quietly under `head`.
    if options.bench:
        prefill = benchmark.prompt_rate(llm, options.bench[0])
        decode = benchmark.decoding_rate(llm, options.bench[1])
        print(f"prefill {prefill:.1f} tokens/s, decode {decode:.1f} tokens/s")
        return
    pieces = llm.stream(options.prompt, params) if options.tokens else ()
    print(options.prompt, end="", flush=True)
    for piece in pieces:
        print(piece, end="", flush=True)
    print()


if __name__ == "__main__":
    try:
        run(parse_options())
    except (MemoryError, OSError, ValueError) as error:
        sys.exit(f"error: {error}")
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
