"""One suite for every device: a fixture such as `gemm` is that operator on each chosen device,
once for each of its providers and, on the CPU, each instruction set."""

import importlib
import os

import hypothesis
import pytest
from harness import devices, runners
from infini import ops
from operator_groups import declared_in

OPERATORS = declared_in("operators/*.h") + declared_in("deprecated/*.h")
# Fixtures that go through several operators. Every back end has those of `operator`.
FAMILIES = {"operator": ("add", "gelu", "gemm"), "maths": declared_in("maths.h")}
DEVICES = pytest.StashKey[list]()


def pytest_addoption(parser):
    parser.addoption(
        "--devices",
        nargs="+",
        metavar="NAME",
        help="platform or PyTorch device names; by default, all that are built and present",
    )
    parser.addoption(
        "--providers", nargs="+", metavar="NAME", help="only these providers, such as 'native'"
    )


def pytest_configure(config):
    try:
        chosen = devices.choose(config.getoption("devices"))
    except LookupError as error:
        raise pytest.UsageError(str(error)) from None
    config.stash[DEVICES] = chosen
    hypothesis.settings.register_profile(
        "seeded",
        derandomize=True,
        database=None,
        deadline=None,
        max_examples=60 if any(device.is_slow for device in chosen) else 200,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    hypothesis.settings.load_profile("seeded")


def pytest_report_header(config):
    return "devices: " + ", ".join(device.description for device in config.stash[DEVICES])


def pytest_ignore_collect(collection_path, config):
    """Language models run on the CPU, and a machine that tests its GPU may lack their packages."""
    has_cpu = any(device.platform == "cpu" for device in config.stash[DEVICES])
    return (collection_path.match("tests/engine") and not has_cpu) or None


def pytest_generate_tests(metafunc):
    config = metafunc.config
    chosen = config.stash[DEVICES]
    if metafunc.definition.get_closest_marker("big"):
        chosen = [device for device in chosen if not device.is_slow]
    for fixture in sorted({*OPERATORS, *FAMILIES} & set(metafunc.fixturenames)):
        names = FAMILIES.get(fixture, [fixture])
        found = runners.find(names, chosen, config.getoption("providers"))
        metafunc.parametrize(fixture, found or [runners.ABSENT], ids=str)


def pytest_collection_modifyitems(config, items):
    """Leaves out what is about another device or provider, as opposed to skipping it."""
    chosen = config.stash[DEVICES]
    found = runners.find(OPERATORS, chosen, config.getoption("providers"))
    providers = {runner.provider for runner in found}

    def applies(item):
        if item.get_closest_marker("big") and all(device.is_slow for device in chosen):
            return False
        values = item.callspec.params.values() if hasattr(item, "callspec") else ()
        if any(value is runners.ABSENT for value in values):
            return False
        needs = {mark.args[0] for mark in item.iter_markers("needs")} - providers
        return all(any(device.offers(need) for device in chosen) for need in needs)

    config.hook.pytest_deselected(items=[item for item in items if not applies(item)])
    items[:] = filter(applies, items)


@pytest.fixture
def accelerator(request):
    """The chosen device that is not the CPU."""
    return next(device for device in request.config.stash[DEVICES] if device.platform != "cpu")


@pytest.fixture(params=getattr(ops, "cpu_isas", list)())
def isa(request):
    before = ops.cpu_isa()
    ops.cap_cpu_isa(request.param)
    yield request.param
    ops.cap_cpu_isa(before)
    ops.set_num_threads(0)


@pytest.fixture
def gradients_off():
    with importlib.import_module("torch").no_grad():
        yield


def pytest_unconfigure(config):
    """Ends on a line that any tool can read."""
    reporter = config.pluginmanager.get_plugin("terminalreporter")
    if reporter and reporter.stats and "PYTEST_XDIST_WORKER" not in os.environ:
        passed, failed, errors = (
            len(reporter.stats.get(key, [])) for key in ("passed", "failed", "error")
        )
        reporter.write_line(f"{passed} passed, {failed + errors} failed")
