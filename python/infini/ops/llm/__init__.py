"""Runs language models, with all of their arithmetic in infini.ops. The CPU needs no PyTorch.

It needs the packages of the extra `llm`::

    llm = LLM("HuggingFaceTB/SmolLM2-135M-Instruct")  # Or a folder, or a .gguf file.
    [result] = llm.generate(["The capital of France is"], SamplingParams(temperature=0))
    print(result.text)
"""

from infini.ops.llm.engine import LLM
from infini.ops.llm.params import SamplingParams
from infini.ops.llm.request import Result

__all__ = ["LLM", "Result", "SamplingParams"]
