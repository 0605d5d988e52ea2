"""The fixture `on`: each device that has quantised packs, and on the CPU each instruction set.

A test module takes it over together with `pytest_generate_tests`.
"""

import functools

import pytest
from conftest import DEVICES
from infini import ops

from harness import arrays, devices, runners


class Target:
    """Makes packs of NumPy arrays, and calls operators with their default providers."""

    def __init__(self, device, isa=None):
        self.device, self.isa = device, isa
        self.is_cpu = device.platform == "cpu"
        self.pack = functools.partial(self.call, ops.PackedWeight)
        self.from_gguf = functools.partial(self.call, ops.PackedWeight.from_gguf)
        self.from_groups = functools.partial(self.call, ops.PackedWeight.from_groups)
        self.from_fp8 = functools.partial(self.call, ops.PackedWeight.from_fp8)

    def __str__(self):
        return self.isa or self.device.platform

    def call(self, function, *arguments, **keywords):
        with devices.Mirror(self.device) as mirror:
            keywords = {name: mirror(value) for name, value in keywords.items()}
            result = function(*mirror(arguments), **keywords)
        ops.check_device_errors()
        return result

    def sized(self, usual, for_a_standin):
        return for_a_standin if self.device.is_slow else usual

    def floats(self):
        return [d for d in arrays.FLOATS if (d, self.device.platform) != ("float64", "iluvatar")]

    def set_num_threads(self, count):
        if self.is_cpu:
            ops.set_num_threads(count)

    def unpacked(self, pack, dtype="float32"):
        out = arrays.output(pack.shape, dtype)
        self.call(pack.unpack, out)
        return arrays.take_result(out)

    def linear(self, x, pack, dtype="float32", bias=None, activation=None):
        out = arrays.output((*x.shape[:-1], pack.shape[0]), dtype)
        self.call(ops.linear, x, pack, bias, activation, out)
        return arrays.take_result(out)


def targets_of(metafunc):
    config = metafunc.config
    found = runners.find(["fused_moe"], config.stash[DEVICES], config.getoption("providers"))
    is_big = metafunc.definition.get_closest_marker("big")
    return [
        Target(device, isa)
        for device in dict.fromkeys(each.device for each in found if each.provider == "native")
        for isa in (ops.cpu_isas() if device.platform == "cpu" else [None])
        if not (is_big and device.is_slow)
    ]


def pytest_generate_tests(metafunc):
    if "target" in metafunc.fixturenames:
        metafunc.parametrize("target", targets_of(metafunc) or [runners.ABSENT], ids=str)


def on_accelerators(metafunc):
    """A `pytest_generate_tests` that leaves the CPU out."""
    if "target" in metafunc.fixturenames:
        targets = [target for target in targets_of(metafunc) if not target.is_cpu]
        metafunc.parametrize("target", targets or [runners.ABSENT], ids=str)


@pytest.fixture
def on(target):
    if not target.is_cpu:
        yield target
        return
    before = ops.cpu_isa()
    ops.cap_cpu_isa(target.isa)
    yield target
    ops.cap_cpu_isa(before)
    ops.set_num_threads(0)
