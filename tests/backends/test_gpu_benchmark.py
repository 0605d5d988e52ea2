"""The GPU benchmark's code, run on the CPU with small sizes and a fake clock."""

import importlib

import pytest
from harness import programs
from harness.marks import ON_CPU_KERNELS

pytestmark = ON_CPU_KERNELS


@pytest.fixture
def bench(monkeypatch):
    """Imports a module of it. Each timed call runs once; the first takes 1 s, the next 2 s."""
    monkeypatch.syspath_prepend(programs.ROOT / "bench")

    def run_once(calls, make_operands):
        for call in calls:
            call(*make_operands())
        return [1.0 + i for i in range(len(calls))]

    monkeypatch.setattr("gpu_timing.DEVICE", "cpu")
    monkeypatch.setattr("gpu_timing.device_seconds_on", run_once)
    monkeypatch.setattr("gpu_timing.copy_bandwidth", lambda: 1.0)
    for target in importlib.import_module("gpu_targets").ALL:
        monkeypatch.setattr(target, "figures", [])
    return importlib.import_module


def test_attention(bench, monkeypatch):
    suite, targets = bench("gpu_suites.attention"), bench("gpu_targets")
    monkeypatch.setattr(suite, "CUDNN", suite.NATIVE)
    assert suite.prompt_row(2, 32, counts=True)[-4:] == ["flash", "4.00", "2.00", "1.33"]
    suite.decode_row(2, 32, 4, 2, counts=True)
    assert targets.PROMPTS.figures == [4]
    assert targets.DECODING.figures == [2 * (2 * 32 * 2 * 128) * 2]


def test_norms_rotary_and_gates(bench, monkeypatch):
    movement, targets = bench("gpu_suites.movement"), bench("gpu_targets")
    monkeypatch.setattr(movement, "ROWS", 16)
    list(movement.token_rows(1, counts=True))
    list(bench("gpu_suites.rows").shape_rows(bench("torch").bfloat16, 1, 8, counts=True))
    assert targets.NORMS.figures == [32, 64, 32]
    assert targets.ROTARY.figures == [2 * 40 * 128 * 2]
    assert targets.GATES.figures == [3 * 14336 * 2] * 2


def test_four_bit_products(bench):
    rows = list(bench("gpu_suites.quantised").product_rows(32, 256))
    assert rows[-1] == ["8×32×256", "q4_k", "4000000.0", "1.00", "1.00"]
    assert bench("gpu_targets").FOUR_BITS.figures == [1] * 8


def test_the_engine(bench, monkeypatch):
    suite = bench("gpu_suites.engine")
    monkeypatch.setattr(suite, "NEW_TOKENS", 2)
    sizes = {"vocab_size": 256, "hidden_size": 256, "intermediate_size": 64, "num_hidden_layers": 1}
    rows = list(suite.engine_rows(suite.LLAMA_3_2_1B | sizes))
    assert [row[0] for row in rows] == ["bfloat16", "q4_0"]
    assert len(bench("gpu_targets").ENGINE.figures) == 1


def test_the_page_has_a_place_for_every_target(bench):
    targets = bench("gpu_targets")
    page = (programs.ROOT / "docs/performance.md").read_text()
    _, table, _ = page.split("<!-- make bench: targets -->")
    targets.DECODING.figures += [0.4, 0.9]
    assert targets.DECODING.row()[1:] == ["80%", "60%", "40%"]
    assert [target.title for target in targets.ALL if target.title not in table] == []
