"""A seed gives one token, on the CPU and on any accelerator, which is never waited for."""

import contextlib
import functools

import numpy as np
import pytest
from harness import devices
from harness.arrays import output, random, take_result
from harness.sampling import Row, uniform
from infini import ops


@pytest.fixture
def sampler(top_k_top_p_sampling_from_logits):
    return top_k_top_p_sampling_from_logits


def settings_for(count):
    """top_k, top_p, seed, offset and temperature, with a value for each row."""
    choose = np.random.default_rng(0).choice
    return (
        choose(np.int32([0, 7, 50]), count),
        choose(np.float32([1, 0.9, 0.5]), count),
        choose(2**62, count),
        choose(2**40, count),
        choose(np.float16([0.5, 1, 1.5]), count),
    )


def tokens_from(sampler, logits, settings):
    out = output(len(logits), "int64")
    sampler(logits, *settings, out)
    return take_result(out)


def assert_the_cpus(tokens, logits, settings):
    """A build may lack the CPU, so it and each device are held to the same list of tokens. Only the
    rare draw that rounding decides has a choice."""
    choices = [
        Row(row, float(heat)).tokens(uniform(seed, offset), k, float(p))
        for row, k, p, seed, offset, heat in zip(logits, *settings, strict=True)
    ]
    assert np.mean([len(choice) == 1 for choice in choices]) > 0.8
    assert [i for i, token in enumerate(tokens) if token not in choices[i]] == []


@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize("shape", [(60, 1001), (9, 50_257)], ids=str)
def test_a_seed_gives_the_cpus_tokens(sampler, dtype, shape):
    logits, settings = (3 * random(shape, "float32")).astype(dtype), settings_for(shape[0])
    assert_the_cpus(tokens_from(sampler, logits, settings), logits, settings)


def test_settings_on_the_host(sampler):
    logits, settings = random((260, 60), "float32"), settings_for(260)
    on_host = [devices.OnHost(values.repeat(2)[::2]) for values in settings]
    assert_the_cpus(tokens_from(sampler, logits, on_host), logits, settings)

    tokens = tokens_from(sampler, logits[:9], [devices.OnHost(values[:1]) for values in settings])
    spread = [values[:1].repeat(9) for values in settings]
    spread[3] += np.arange(9)
    assert_the_cpus(tokens, logits[:9], spread)


@pytest.mark.needs("standin")
def test_a_captured_draw_follows_the_offsets_on_the_device(sampler):
    logits, settings, out = random((6, 300), "float16"), settings_for(6), output(6, "int64")
    standin, offsets = sampler.device.standin, settings[3]
    stream = standin.create_stream()
    with devices.Mirror(sampler.device) as mirror:
        standin.begin_capture(stream)
        ops.top_k_top_p_sampling_from_logits(*mirror([logits, *settings, out]), stream=stream)
        graph = standin.end_capture(stream)
        offsets += 1
        standin.upload(mirror(offsets).address, offsets.view(np.uint8))
        standin.replay(graph, stream)
        standin.synchronize(stream)
    standin.destroy_stream(stream)
    assert_the_cpus(take_result(out), logits, settings)


@pytest.mark.needs("standin")
@pytest.mark.parametrize("offset", [None, 3, devices.OnHost(np.int64([3])), np.int64([3])], ids=str)
def test_without_a_seed_only_an_offset_on_the_device_can_be_captured(sampler, offset):
    standin, out = sampler.device.standin, output(1, "int64")
    stream = standin.create_stream()
    refusal = pytest.raises(ValueError, match="no seed and the stream is being captured")
    with devices.Mirror(sampler.device) as mirror:
        logits = mirror(np.float32([[-np.inf, 0]]))
        call = functools.partial(ops.top_k_top_p_sampling_from_logits, logits, stream=stream)
        standin.begin_capture(stream)
        with contextlib.nullcontext() if isinstance(offset, np.ndarray) else refusal:
            call(offset=mirror(offset), out=mirror(out))
        with pytest.raises(ValueError, match="no seed"):
            ops.top_k_top_p_sampler(logits, None, None, mirror(out), stream=stream)
        standin.end_capture(stream)
        call(offset=mirror(offset), out=mirror(out))
        standin.synchronize(stream)
    assert take_result(out) == 1
