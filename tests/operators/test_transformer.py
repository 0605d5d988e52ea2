"""A small Llama generates tokens by the same calls on every device, as an engine makes them."""

import dataclasses
import functools

import numpy as np
import pytest
from harness import arrays, attention, devices, runners, sampling
from harness.arrays import blank, random
from infini import ops

OPERATORS = {
    "embedding",
    "rms_norm",
    "fused_add_rms_norm",
    "linear",
    "rotary_embedding",
    "reshape_and_cache_flash",
    "flash_attn_varlen_func",
    "flash_attn_with_kvcache",
    "silu_and_mul",
    "top_k_top_p_sampling_from_logits",
}
VOCABULARY, WIDTH, INNER_WIDTH, LAYERS = 101, 48, 80, 2
HEADS, KEY_HEADS, HEAD_SIZE = 6, 2, 16
PROMPT_LENGTHS, STEPS, PAGE_SIZE = np.array([21, 1, 7]), 5, 4
EPSILON, TOP_K, TOP_P, TEMPERATURE, SEED = 1e-5, 20, 0.9, 0.8, 7


def pytest_generate_tests(metafunc):
    able = [
        device
        for device in devices.choose(metafunc.config.getoption("devices"))
        if {runner.name for runner in runners.find(OPERATORS, [device], None)} == OPERATORS
    ]
    ids = [device.platform for device in able]
    metafunc.parametrize("device", able or [runners.ABSENT], ids=ids or None)


@dataclasses.dataclass
class Weights:
    embedding: np.ndarray
    angles: np.ndarray  # Cosines, then sines.
    norms: list  # Before each layer's attention and its MLP, and before the head.
    layers: list  # Of {name: [outputs, inputs]}
    head: np.ndarray

    @classmethod
    def random(cls, dtype):
        seeds = iter(range(1000))

        def matrix(outputs, inputs):
            return (random((outputs, inputs), "float64", next(seeds)) / inputs**0.5).astype(dtype)

        def layer():
            return {
                "qkv": matrix((HEADS + 2 * KEY_HEADS) * HEAD_SIZE, WIDTH),
                "output": matrix(WIDTH, HEADS * HEAD_SIZE),
                "gate_up": matrix(2 * INNER_WIDTH, WIDTH),
                "down": matrix(WIDTH, INNER_WIDTH),
            }

        frequencies = 1e4 ** -np.linspace(0, 1, HEAD_SIZE // 2, endpoint=False)
        angles = np.outer(np.arange(PROMPT_LENGTHS.max() + STEPS), frequencies)
        return cls(
            random((VOCABULARY, WIDTH), dtype, next(seeds)),
            np.hstack([np.cos(angles), np.sin(angles)]).astype("float32"),
            [(1 + matrix(1, WIDTH)[0]).astype(dtype) for _ in range(2 * LAYERS + 1)],
            [layer() for _ in range(LAYERS)],
            matrix(VOCABULARY, WIDTH),
        )


def split_heads(qkv):
    return np.split(qkv.reshape(len(qkv), -1, HEAD_SIZE), [HEADS, HEADS + KEY_HEADS], axis=1)


def exact_logits(weights, tokens):
    """After each token of one sequence, with no cache."""
    norms = iter(weights.norms)
    cos, sin = np.hsplit(weights.angles[: len(tokens)], 2)

    def project_normed(x, matrix):
        x = x / np.sqrt((x**2).mean(-1, keepdims=True) + EPSILON)
        return x * next(norms).astype(float) @ matrix.astype(float).T

    x = weights.embedding[tokens].astype(float)
    for layer in weights.layers:
        q, k, v = split_heads(project_normed(x, layer["qkv"]))
        q, k = (attention.rotate(heads, cos, sin, interleaved=False) for heads in (q, k))
        mixed = attention.attend(q, k, v, attention.CAUSAL).out
        x += mixed.reshape(len(x), -1) @ layer["output"].astype(float).T
        gate, up = np.hsplit(project_normed(x, layer["gate_up"]), 2)
        x += gate / (1 + np.exp(-gate)) * up @ layer["down"].astype(float).T
    return project_normed(x, weights.head)


class Engine:
    """Arrays only name memory on the device, through `on`: nothing comes back between calls."""

    def __init__(self, weights, on):
        self.weights, self.on, self.dtype = weights, on, weights.head.dtype
        self.layers = [
            {name: self.pack(matrix) for name, matrix in layer.items()} for layer in weights.layers
        ]
        self.head = self.pack(weights.head)
        self.table, pages = attention.page_table(PROMPT_LENGTHS + STEPS, PAGE_SIZE)
        self.caches = blank((LAYERS, 2, pages, PAGE_SIZE, KEY_HEADS, HEAD_SIZE), self.dtype)

    def pack(self, matrix):
        return ops.PackedWeight(self.on(matrix), trans_b=True)

    def call(self, function, *arguments, **keywords):
        function(*map(self.on, arguments), **{name: self.on(x) for name, x in keywords.items()})

    def linear(self, x, weight, width):
        out = blank((len(x), width), self.dtype)
        self.call(ops.linear, x, weight, out=out)
        return out

    def attend(self, q, caches, counts, ends):
        out, pages = blank(q.shape, self.dtype), {"block_table": self.table}
        if (counts == 1).all():
            flash = functools.partial(self.call, ops.flash_attn_with_kvcache)
            attention.kvcache(flash, q[:, None], *caches, out[:, None], cache_seqlens=ends, **pages)
        else:
            starts = attention.prefix_sums(counts), attention.prefix_sums(ends)
            flash = functools.partial(self.call, ops.flash_attn_varlen_func)
            attention.varlen(flash, q, *caches, *starts, out, attention.CAUSAL, **pages)
        return out.reshape(len(q), -1)

    def step(self, tokens, counts, ends, draw):
        """From the last `counts` tokens of sequences of `ends`, to their next logits and tokens."""
        sequences = np.repeat(np.arange(len(ends)), counts)
        positions = np.concatenate(list(map(np.arange, ends - counts, ends)))
        slots = self.table[sequences, positions // PAGE_SIZE] * PAGE_SIZE + positions % PAGE_SIZE
        norms, scale = iter(self.weights.norms), np.ones(1, "float32")

        residual, x = (blank((len(tokens), WIDTH), self.dtype) for _ in range(2))
        self.call(ops.embedding, tokens, self.weights.embedding, residual)
        self.call(ops.rms_norm, residual, next(norms), EPSILON, x)
        for layer, caches in zip(self.layers, self.caches, strict=True):
            q, k, v = split_heads(self.linear(x, layer["qkv"], (HEADS + 2 * KEY_HEADS) * HEAD_SIZE))
            self.call(ops.rotary_embedding, positions, q, k, self.weights.angles, HEAD_SIZE, True)
            self.call(ops.reshape_and_cache_flash, k, v, slots, scale, scale, "auto", *caches)
            x = self.linear(self.attend(q, caches, counts, ends), layer["output"], WIDTH)
            self.call(ops.fused_add_rms_norm, x, residual, next(norms), EPSILON)
            gated = blank((len(tokens), INNER_WIDTH), self.dtype)
            self.call(ops.silu_and_mul, self.linear(x, layer["gate_up"], 2 * INNER_WIDTH), gated)
            x = self.linear(gated, layer["down"], WIDTH)
            self.call(ops.fused_add_rms_norm, x, residual, next(norms), EPSILON)

        last = blank((len(ends), WIDTH), self.dtype)
        self.call(ops.embedding, np.cumsum(counts) - 1, x, last)
        logits, chosen = self.linear(last, self.head, VOCABULARY), blank(len(ends), "int32")
        options = TOP_K, TOP_P, SEED, draw, TEMPERATURE
        self.call(ops.top_k_top_p_sampling_from_logits, logits, *options, chosen)
        return logits, chosen


def generate(device, weights, prompts):
    """The logits, [sequences, STEPS, VOCABULARY], and the tokens drawn from them."""
    with devices.Mirror(device) as on:
        engine, steps = Engine(weights, on), []
        tokens, counts = np.concatenate(prompts), PROMPT_LENGTHS
        for step in range(STEPS):
            steps.append(engine.step(tokens, counts, PROMPT_LENGTHS + step, step * len(prompts)))
            tokens, counts = steps[-1][1], np.ones_like(counts)
    return [np.stack(results, 1) for results in zip(*steps, strict=True)]


def make_prompts():
    generator = np.random.default_rng(0)
    return [generator.integers(VOCABULARY, size=n, dtype="int32") for n in PROMPT_LENGTHS]


@pytest.mark.needs("accelerator")
def test_prefill_and_decode_match_the_cpu(device):
    if not any(one.platform == "cpu" for one in devices.present()):
        pytest.skip("this build has no CPU back end")
    weights, prompts = Weights.random("float32"), make_prompts()
    logits, tokens = generate(device, weights, prompts)
    cpu_logits, cpu_tokens = generate(devices.Device("cpu"), weights, prompts)
    arrays.assert_equal(tokens, cpu_tokens)
    arrays.assert_within(logits, cpu_logits, 2e-5)


# Logits are about 1 in size, and lie some twenty roundings from the embeddings.
@pytest.mark.parametrize(("dtype", "error"), [("float32", 2e-5), ("bfloat16", 0.1)])
def test_prefill_and_decode_match_the_exact_model(device, dtype, error):
    weights, prompts = Weights.random(dtype), make_prompts()
    logits, tokens = generate(device, weights, prompts)

    for b, prompt in enumerate(prompts):
        exact = exact_logits(weights, np.concatenate([prompt, tokens[b, :-1]]))[-STEPS:]
        arrays.assert_within(logits[b], exact, error)
        # Rounded to bfloat16, logits may rightly give other tokens than the exact ones.
        for step, row in enumerate(exact if dtype == "float32" else logits[b]):
            draw = sampling.uniform(SEED, step * len(prompts) + b)
            assert tokens[b, step] in sampling.Row(row, TEMPERATURE).tokens(draw, TOP_K, TOP_P)
