"""Asks a small model some questions, in one batch. The first run downloads it: 270 MB."""

import sys

from infini.ops.llm import LLM, SamplingParams

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
QUESTIONS = ["What is the capital of France?", "In one sentence, what is a matrix?"]

try:
    llm = LLM(MODEL)
except OSError as error:
    print(f"\nThe model could not be fetched, so there is no text to show.\n{error}")
    sys.exit()

conversations = [[{"role": "user", "content": question}] for question in QUESTIONS]
results = llm.chat(conversations, SamplingParams(max_tokens=64, temperature=0))
for question, result in zip(QUESTIONS, results, strict=True):
    print(f"\n> {question}\n{result.text}")
