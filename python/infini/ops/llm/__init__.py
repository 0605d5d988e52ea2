"""Runs language models on the CPU, with all of their arithmetic in infini.ops and no PyTorch.

It needs the packages of the extra `llm`::

    llm = LLM("HuggingFaceTB/SmolLM2-135M-Instruct")  # Or a folder, or a .gguf file.
    print("".join(llm.stream("The capital of France is", SamplingParams(temperature=0))))
"""

from infini.ops.llm.engine import LLM
from infini.ops.llm.sampling import SamplingParams

__all__ = ["LLM", "SamplingParams"]
