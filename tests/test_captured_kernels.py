"""The element-wise and data-moving kernels go wholly on the given stream, and into a graph."""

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
    return memory, {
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
    found = runners.find(calls()[1], chosen, ["native"])
    on_devices = [runner for runner in found if runner.device.platform != "cpu"]
    metafunc.parametrize("runner", on_devices or [runners.ABSENT], ids=str)


def test_a_replay_does_what_the_call_does(runner):
    standin = runner.device.standin
    stream = standin.create_stream()
    for route in range(len(calls()[1][runner.name])):
        expected, arguments = calls()
        with devices.Mirror(runner.device) as mirror:
            getattr(ops, runner.name)(*mirror(arguments[runner.name][route]))

        memory, arguments = calls()
        assert memory.tobytes() != expected.tobytes()
        with devices.Mirror(runner.device) as mirror:
            on_device = mirror(arguments[runner.name][route])
            standin.begin_capture(stream)
            getattr(ops, runner.name)(*on_device, stream=stream)
            graph = standin.end_capture(stream)
            standin.replay(graph, stream)
            standin.synchronize(stream)
            result = standin.download(mirror(memory).address, memory.nbytes)
        assert result.tobytes() == expected.tobytes()
