"""The command `infini-ops`, and the end of `make demo`."""

import re
import subprocess
import sys

import pytest
from harness import marks, programs
from harness.language_models import random_gguf

pytestmark = marks.LANGUAGE_MODEL


def command(*arguments, typed="", without="torch"):
    source = f"import sys; sys.modules[{without!r}] = None; from infini.ops import cli; cli.main()"
    words = [sys.executable, "-c", source, *arguments]
    return subprocess.run(words, input=typed, capture_output=True, text=True)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return random_gguf(tmp_path_factory.mktemp("model"))


def test_generate():
    result = command("generate", "The capital of France is", "--stop", ".")
    assert (result.stdout, result.stderr) == ("The capital of France is Paris\n", "")


def test_chat_remembers_the_conversation():
    typed = "\ufeffMy cat is called Tom.\r\n\r\nWhat is my cat called?"
    result = command("chat", "--max-tokens=12", "--stop=\n", typed=typed)
    _, answer = result.stdout.splitlines()
    assert "Tom" in answer


def test_bench(model):
    result = command("bench", "--model", model, "--new-tokens=4", "--streams=3", "--depth=9")
    assert re.fullmatch(r"prefill [\d.]+ tokens/s, decode [\d.]+ tokens/s\n", result.stdout)


def test_only_info_works_without_the_extra():
    assert "flash_attn_varlen_func" in command("info", without="tokenizers").stdout
    result = command("generate", "Hi", without="tokenizers")
    assert re.fullmatch(r"error: .*tokenizers.*\[llm\].*\n", result.stderr)


@pytest.mark.parametrize(
    ("arguments", "word"),
    [
        (["generate"], "prompt"),
        (["generate", "Hi", "--top-k=many"], "many"),
        (["generate", "Hi", "--top-p=2"], "top_p"),
        (["chat"], "chat template"),
        (["bench", "--streams=0"], "streams"),
    ],
    ids=str,
)
def test_an_error_is_one_line(model, arguments, word):
    result = command(*arguments, "--model", model)
    assert (result.returncode != 0, result.stdout) == (True, "")
    assert re.fullmatch(f"error: .*{word}.*\n", result.stderr)


def test_the_demo_ends_with_text_or_says_why_not(tmp_path):
    demo = sys.executable, programs.ROOT / "examples/chat.py"
    assert "Paris" in programs.run(*demo).stdout
    offline = programs.run(*demo, HF_HUB_OFFLINE=1, HF_HUB_CACHE=tmp_path)
    assert "could not be fetched" in offline.stdout
