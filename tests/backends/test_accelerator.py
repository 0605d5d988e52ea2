"""Streams, devices, scratch and failures, as the simulated device of any stand-in sees them."""

import ctypes
import dataclasses
import pathlib
import threading

import numpy as np
import pytest
from harness import arrays, devices, programs, references
from infini import ops

pytestmark = pytest.mark.needs("standin")


class Job:
    """A call whose layouts make every back end stage something, resident on one device."""

    def __init__(self, operator, device_index=0, size=6):
        self.operator = operator
        self.standin = operator.device.standin
        self.first = arrays.small_integers((size, size), "float32", 1)
        self.second = arrays.small_integers((size, size), "float32", 2)
        self.nbytes = self.first.nbytes
        self.addresses = [self.standin.allocate(2 * self.nbytes, device_index) for _ in range(3)]
        for address, values in zip(self.addresses, (self.first, self.second), strict=False):
            self.standin.upload(address, values.repeat(2).view(np.uint8))
        platform = operator.device.platform
        self.tensors = [
            devices.RawTensor(
                address, (size, size), (2 * size, 2), "float32", platform, device_index
            )
            for address in self.addresses
        ]

    def launch(self, **keywords):
        first, second, out = self.tensors
        middle = {"add": [second], "gelu": ["tanh"], "gemm": [second, second, 1, 1, 0, 0]}
        function = getattr(ops, self.operator.name)
        index = self.operator.index
        function(first, *middle[self.operator.name], out, implementation_index=index, **keywords)

    def take_result(self):
        data = self.standin.download(self.addresses[2], 2 * self.nbytes)
        self.standin.upload(self.addresses[2], arrays.blank(data.size, "uint8"))
        return data.view("float32")[::2].reshape(self.first.shape)

    def assert_done(self):
        result = self.take_result()
        if self.operator.name == "gemm":
            references.assert_gemm(result, self.first, self.second, self.second)
        elif self.operator.name == "gelu":
            references.assert_gelu(result, self.first, "tanh", self.operator.limits)
        else:
            arrays.assert_equal(result, self.first + self.second)

    def run(self, stream=0):
        self.launch(stream=stream)
        self.standin.synchronize(stream, self.tensors[0].index)
        self.assert_done()


@pytest.fixture
def standin(accelerator):
    yield accelerator.standin
    assert accelerator.standin.take_violations() == []


def clear_cache(operator):
    getattr(ops, operator.name.title()).clear_cache()


def calls_during(standin, action):
    before = standin.calls()
    action()
    return [name for name, count in standin.calls().items() if count > before.get(name, 0)]


def test_work_goes_on_the_given_stream(operator, standin):
    job, stream = Job(operator), standin.create_stream()
    job.launch(stream=stream)
    standin.synchronize(0)
    assert np.isnan(job.take_result()).all()
    standin.synchronize(stream)
    job.assert_done()


def test_streams_do_not_share_scratch(operator, standin):
    jobs = {standin.create_stream(): Job(operator, size=size) for size in (5, 7)}
    for stream, job in jobs.items():
        job.launch(stream=stream)
    for stream, job in reversed(jobs.items()):
        standin.synchronize(stream)
        job.assert_done()


def test_work_goes_on_the_tensors_device_and_the_current_one_is_restored(operator, standin):
    Job(operator).run()
    Job(operator, device_index=1).run()
    assert standin.current_device() == 0


def test_tensors_on_two_devices_are_refused(operator, standin):
    job = Job(operator)
    job.tensors[2].index = 1
    with pytest.raises(ValueError, match=rf"is on {operator.device.platform}:1; expected .*:0"):
        job.launch()


def test_a_device_that_does_not_exist_is_an_error(operator, accelerator):
    job = Job(operator)
    for tensor in job.tensors:
        tensor.index = 7
    with pytest.raises(RuntimeError, match="SetDevice"):
        job.launch()
    accelerator.standin.take_violations()
    Job(operator).run()


def test_a_repeated_call_neither_allocates_nor_waits(operator, standin):
    job = Job(operator)
    job.run()
    objects = standin.live_objects()
    calls = calls_during(standin, job.run)
    assert calls
    assert not [name for name in calls if any(word in name for word in ("Malloc", "Free", "Sync"))]
    assert standin.live_objects() == objects


def test_scratch_that_grows_stays_valid_for_queued_work(operator, standin):
    clear_cache(operator)
    small, large = Job(operator), Job(operator, size=320)
    small.launch()
    large.run()
    small.assert_done()


def test_a_library_gets_all_the_scratch_that_it_asks_for(operator, standin, monkeypatch, request):
    clear_cache(operator)
    request.addfinalizer(lambda: clear_cache(operator))
    monkeypatch.setenv("STANDIN_LARGE_WORKSPACES", "1")
    Job(operator).run(standin.create_stream())


def test_threads_may_share_a_stream(operator, standin):
    jobs, stream = [Job(operator, size=size) for size in (3, 4, 5, 6)], standin.create_stream()
    threads = [
        threading.Thread(target=lambda job=job: [job.launch(stream=stream) for _ in range(10)])
        for job in jobs
    ]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    standin.synchronize(stream)
    for job in jobs:
        job.assert_done()


def test_any_failed_vendor_call_is_an_error_without_a_leak(operator, standin):
    job = Job(operator)
    job.run()
    clear_cache(operator)
    objects = standin.live_objects()
    # Releasing can't report a failure, and the rest of these can't have one.
    infallible = ("Destroy", "GetLastError", "GetErrorString")
    names = [
        name for name in calls_during(standin, job.run) if not any(map(name.count, infallible))
    ]
    assert names
    for name in names:
        clear_cache(operator)
        standin.fail_next(name)
        runs_out = name in ("cudaMalloc", "mcMalloc", "musaMalloc")
        error, text = (
            (MemoryError, f"{operator.name}: out of memory") if runs_out else (RuntimeError, name)
        )
        with pytest.raises(error, match=text):
            job.launch()
        job.run()
        clear_cache(operator)
        assert standin.live_objects() == objects, name


@pytest.fixture(scope="module")
def call_with_workspace(tmp_path_factory):
    """Python has no workspace argument, so this goes through the C++ library of the same build."""
    library = pathlib.Path(ops.__file__).parents[3] / "src/libinfiniops.so"
    shim = tmp_path_factory.mktemp("workspace") / "shim.so"
    source, headers = programs.ROOT / "tests/cpp/workspace_shim.cc", programs.ROOT / "include"
    programs.run(
        "c++", "-std=c++17", "-shared", "-fPIC", "-I", headers, source, library, "-o", shim
    )
    ctypes.CDLL(library)
    function = ctypes.CDLL(shim).GemmWithWorkspace
    function.restype = ctypes.c_bool
    return function


def allocates_despite_workspace(gemm, call_with_workspace, offset, size):
    standin = gemm.device.standin
    job, stream = Job(gemm), standin.create_stream()
    workspace = standin.allocate(offset + size) + offset
    words = [*job.addresses, len(job.first), stream, workspace, size, gemm.index]
    arguments = gemm.device.platform.encode(), *map(ctypes.c_size_t, words)

    def call():
        assert call_with_workspace(*arguments), standin.take_violations()

    calls = calls_during(standin, call)
    standin.synchronize(stream)
    job.assert_done()
    return any("Malloc" in name for name in calls)


@pytest.mark.parametrize(("offset", "size"), [(0, 1 << 20), (3, 1 << 20), (0, 300), (3, 100)])
def test_the_handles_workspace_comes_first(gemm, standin, call_with_workspace, offset, size):
    assert allocates_despite_workspace(gemm, call_with_workspace, offset, size) == (size < 1 << 20)


def test_no_step_overruns_the_handles_workspace(gemm, standin, call_with_workspace):
    """Each piece of scratch in turn ends where the allocation does."""
    for size in range(256, 8192, 256):
        allocates_despite_workspace(gemm, call_with_workspace, 0, size)
    clear_cache(gemm)


def test_a_graph_replays_after_a_larger_call_and_a_cleared_cache(operator, standin):
    job, stream = Job(operator), standin.create_stream()
    job.run(stream)
    standin.begin_capture(stream)
    job.launch(stream=stream)
    graph = standin.end_capture(stream)
    Job(operator, size=320).run(stream)
    clear_cache(operator)
    standin.replay(graph, stream)
    standin.synchronize(stream)
    job.assert_done()


def test_each_capture_has_scratch_of_its_own(gemm, standin):
    """Or graphs from one stream would race when they are replayed on two."""
    job, stream = Job(gemm), standin.create_stream()
    job.run(stream)
    for _ in range(2):
        standin.begin_capture(stream)
        first, again = (calls_during(standin, lambda: job.launch(stream=stream)) for _ in "12")
        graph = standin.end_capture(stream)
        assert any("Malloc" in name for name in first)
        assert not any("Malloc" in name for name in again)
        clear_cache(gemm)
        standin.replay(graph, 0)
        standin.synchronize(0)
        job.assert_done()


@pytest.mark.parametrize("depth", [2**56, 2**61, 2**62])
def test_scratch_whose_size_would_overflow_is_an_error(gemm, standin, depth):
    job = Job(gemm)
    a, b, y = job.tensors
    a.shape, b.shape, y.shape = (1, depth), (depth, 1), (1, 1)
    a.strides = b.strides = (0, 0)
    with pytest.raises((MemoryError, NotImplementedError), match=r"^gemm: "):
        ops.gemm(a, b, y, implementation_index=gemm.index)
    with pytest.raises(MemoryError):
        ops.PackedWeight(dataclasses.replace(b, shape=(2**62, 1)))


def test_a_pack_follows_queued_work_outlasts_its_readers_and_is_freed(gemm, standin):
    writer, reader, stream = Job(gemm), Job(gemm), standin.create_stream()
    reader.run(stream)
    clear_cache(gemm)
    objects = standin.live_objects()
    writer.launch(stream=stream)
    reader.second = references.gemm(writer.first, writer.second, writer.second)[0]
    pack = ops.PackedWeight(writer.tensors[2])
    first, _, out = reader.tensors
    ops.gemm(first, pack, out, stream=stream, implementation_index=gemm.index)
    del pack
    standin.synchronize(stream)
    references.assert_gemm(reader.take_result(), reader.first, reader.second)
    clear_cache(gemm)
    assert standin.live_objects() == objects


@pytest.mark.parametrize("allowed", [False, True])
def test_tf32_is_opt_in(gemm, allowed):
    a, y = np.full((8, 8), 1 + 2**-15, "float32"), arrays.output((8, 8), "float32")
    ops.set_allow_tf32(allowed)
    try:
        gemm(a, np.eye(8, dtype="float32"), y)
    finally:
        ops.set_allow_tf32(False)
    has_tf32 = gemm.device.platform in ("nvidia", "metax", "moore", "cambricon")
    arrays.assert_equal(arrays.take_result(y), 1 if allowed and has_tf32 else a)
