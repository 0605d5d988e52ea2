"""The command examples/generate.py."""

import re
import subprocess
import sys

import pytest
from harness import marks, programs
from harness.language_models import random_gguf

pytestmark = marks.LANGUAGE_MODEL

SCRIPT = programs.ROOT / "examples/generate.py"


@pytest.mark.parametrize("option", ["--dtype=bfloat16", "--quantization=q8_0"])
def test_it_streams_text_without_pytorch(option):
    arguments = ["generate.py", "The capital of France is", "--tokens=4", option]
    source = f"""
import runpy, sys
sys.modules["torch"] = None
sys.argv = {arguments!r}
runpy.run_path({str(SCRIPT)!r}, run_name="__main__")
"""
    text = programs.run(sys.executable, "-c", source).stdout
    assert text.startswith("The capital of France is Paris")


def test_bench_needs_no_prompt(tmp_path):
    model = random_gguf(tmp_path)
    text = programs.run(sys.executable, SCRIPT, "--model", model, "--bench", "9,3").stdout
    assert re.fullmatch(r"prefill [\d.]+ tokens/s, decode [\d.]+ tokens/s\n", text)


def test_an_error_is_one_line(tmp_path):
    model = random_gguf(tmp_path)
    model.write_bytes(model.read_bytes()[:5000])
    command = [sys.executable, SCRIPT, "Hello", "--model", model]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (1, "")
    assert re.fullmatch(r"error: .*model\.gguf.*truncated.*\n", result.stderr)
