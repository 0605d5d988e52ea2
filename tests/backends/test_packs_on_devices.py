"""What only a device's packs have: streams, graphs, memory, and a choice of BLAS."""

import numpy as np
import pytest
from harness import arrays, devices, packs, quantised
from harness.arrays import output, random, take_result
from infini import ops

pytest_generate_tests, on = packs.on_accelerators, packs.on
CUDA_FAMILY = ("nvidia", "iluvatar", "metax", "moore", "hygon")
BLOCKS, VALUES = quantised.gguf_blocks("q4_1", 12, 64)


@pytest.fixture
def standin(on):
    return on.device.standin


@pytest.mark.needs("accelerator")
@pytest.mark.parametrize("m", [2, 65])
def test_each_provider_multiplies_by_a_quantised_pack_or_refuses(linear, m):
    on, x, out = packs.Target(linear.device), random((m, 64), "float32"), output((m, 12), "float32")
    platform = on.device.platform
    if platform not in (*CUDA_FAMILY, "cpu"):
        with pytest.raises(NotImplementedError, match=f"q4_1, but {platform} has no quantised"):
            on.from_gguf(BLOCKS, "q4_1")
    elif linear.provider == "aten":
        with pytest.raises(NotImplementedError, match="can't read a packed weight"):
            linear(x, on.from_gguf(BLOCKS, "q4_1"), None, out)
    else:
        linear(x, on.from_gguf(BLOCKS, "q4_1"), None, out)
        quantised.assert_product(take_result(out), x, VALUES)


@pytest.mark.needs("standin")
def test_a_graph_is_replayed_with_new_tokens_and_experts(on, standin):
    stream, table = standin.create_stream(), on.from_gguf(BLOCKS, "q4_1")
    gate_up = on.from_gguf(BLOCKS.reshape(3, 4, -1), "q4_1", "int8")
    tokens, ids = np.zeros(65, "int32"), np.zeros((3, 2), "int32")
    constants = random((3, 64, 2), "float32"), random((3, 2), "float32")

    def run(mirror, x, few, many, mixed, stream=None):
        ops.embedding(mirror(tokens), table, mirror(x), stream=stream)
        ops.linear(mirror(x[:3]), table, None, mirror(few), stream=stream)
        ops.linear(mirror(x), table, None, mirror(many), stream=stream)
        ops.fused_moe(*mirror((x[:3], gate_up, *constants, ids, mixed)), stream=stream)

    shapes = [(65, 64), (3, 12), (65, 12), (3, 64)]
    replayed, called = ([arrays.blank(shape, "float32") for shape in shapes] for _ in range(2))
    with devices.Mirror(on.device) as mirror:
        standin.begin_capture(stream)
        run(mirror, *replayed, stream)
        graph = standin.end_capture(stream)
        tokens[:], ids[:] = np.arange(65) % 12, [[2, 1], [-1, 2], [0, 0]]
        for changed in (tokens, ids):
            standin.upload(mirror(changed).address, changed.view(np.uint8))
        standin.replay(graph, stream)
        standin.synchronize(stream)
    with devices.Mirror(on.device) as mirror:
        run(mirror, *called)
    arrays.assert_equal(called[0], VALUES[tokens])
    for found, expected in zip(replayed, called, strict=True):
        assert np.isfinite(expected).all()
        arrays.assert_equal(found, expected)


@pytest.mark.needs("standin")
def test_a_pack_follows_queued_work_outlasts_its_readers_and_is_freed(on, standin):
    writer, reader = standin.create_stream(), standin.create_stream()
    out = output((2, 64), "float32")
    with devices.Mirror(on.device) as mirror:
        source = mirror(np.zeros_like(BLOCKS))
        ops.copy(mirror(BLOCKS), out=source, stream=writer)
        pack = ops.PackedWeight.from_gguf(source, "q4_1")
        ops.embedding(mirror(np.array([7, 2])), pack, mirror(out), stream=reader)
        objects = standin.live_objects()["allocation"]
        del pack
        assert standin.live_objects().get("allocation", 0) == objects - 1
    arrays.assert_equal(take_result(out), VALUES[[7, 2]])


@pytest.mark.needs("standin")
def test_sources_on_two_devices_are_refused(on):
    scales = devices.OnHost(np.ones((4, 1), "float32"))
    with pytest.raises(ValueError, match="scales is on cpu"):
        on.from_groups(np.zeros((4, 32), "uint8"), scales)
