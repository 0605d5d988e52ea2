"""Our kernels go wholly on the given stream, and into a graph."""

import functools

import numpy as np
import pytest
from conftest import DEVICES
from harness import devices, runners
from harness.arrays import random
from infini import ops

pytestmark = pytest.mark.needs("standin")


def calls():
    """The arguments of each route. All that they write is in `memory`."""
    memory = random((4, 4, 16), "float32")
    x, y, table, _ = memory
    tokens, one = np.array([3, 0, 3, 1]), np.ones(1, "float32")
    heads, caches = table[:2, None], [cache[None, :, None] for cache in (x, y)]
    ids, ints, codes = tokens.reshape(2, 2), y.view("int32"), table.view("int8")
    weights, experts = x[:, :2], ints[:, :2]
    blocks = np.int32([1, 0]), np.int32([0]), np.int32([2])
    rows = ints[0, :5], ints[:, 5:8], ints[:, 8:11], ints[:, 11], ints[:, 12]
    stack = codes.view("uint8")[None, :, :8], table[None, :, :2], None, None
    return memory, {
        "topk_softmax": [(table, None, None, True, weights, experts, None)],
        "grouped_topk": [(table, table[0], 4, 2, 2, True, 1.0, 1, weights, experts)],
        "moe_align_block_size": [(ids, None, 4, 2, ints[0], ints[1], ints[2, :1])],
        "get_cutlass_moe_mm_data": [(ids, 4, 8, 8, *rows)],
        "moe_sum": [(memory[2:], y[:2])],
        "moe_wna16_gemm": [(x[:2], *stack, *blocks, 1, 2, 8, 8, 4, y[:2, None, :4])],
        "cutlass_scaled_mm": [(codes, codes.T, one, one, None, "float32", y[:, :4])],
        "softcap": [(x, 2.0, y)],
        "log_softmax": [(x, -1, None, y)],
        "topk": [(table, 2, weights, experts)],
        "apply_token_bitmask_inplace": [(x, np.full((4, 1), 5, "int32"))],
        "apply_logit_bias": [(x, tokens, tokens, table[0, :4])],
        "apply_penalties": [(x, None, tokens[:, None], table[0, :4])],
        "apply_min_p": [(x, 0.5)],
        "copy_blocks": [([x], [y], ids)],
        "relu": [(x, y), (x[:-1], x[1:]), (x.view("int32"), y.view("int32"))],
        "silu_and_mul": [(x, y[:, :8])],
        "mul": [(x, table, y)],
        "cast": [(x, y.view("int32")), (x, y.view("float16")[:, :16])],
        "fill": [(y, 2.0, y), (y, one, y)],
        "cat": [([x[:1], table[1:]], 0, y)],
        "embedding": [(tokens, table, None, 1.0, 2.0, False, False, y)],
        "rotary_embedding": [(tokens, x, y, table, 16, True)],
        "reshape_and_cache_flash": [(heads, heads, tokens[:2], one, one, "auto", *caches)],
    }


def pytest_generate_tests(metafunc):
    chosen = metafunc.config.stash[DEVICES]
    found = runners.find(calls()[1], chosen, ["native", "cublaslt"])
    on_devices = [runner for runner in found if runner.device.platform != "cpu"]
    metafunc.parametrize("runner", on_devices or [runners.ABSENT], ids=str)


def test_a_replay_does_what_the_call_does(runner):
    standin = runner.device.standin
    stream = standin.create_stream()
    function = functools.partial(getattr(ops, runner.name), implementation_index=runner.index)
    for route in range(len(calls()[1][runner.name])):
        expected, arguments = calls()
        with devices.Mirror(runner.device) as mirror:
            function(*mirror(arguments[runner.name][route]))

        memory, arguments = calls()
        assert memory.tobytes() != expected.tobytes()
        with devices.Mirror(runner.device) as mirror:
            on_device = mirror(arguments[runner.name][route])
            standin.begin_capture(stream)
            function(*on_device, stream=stream)
            graph = standin.end_capture(stream)
            standin.replay(graph, stream)
            standin.synchronize(stream)
            result = standin.download(mirror(memory).address, memory.nbytes)
        assert result.tobytes() == expected.tobytes()
