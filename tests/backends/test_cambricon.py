"""What is particular to Cambricon: our kernels' tiles, CNNL's limits, and the build."""

import concurrent.futures
import multiprocessing
import os
import pathlib
import subprocess
import sys
import threading

import numpy as np
import pytest
from harness import devices, plugins, programs, references, runners
from harness.arrays import Layout, assert_equal, output, place, random, take_result
from infini import ops

pytestmark = pytest.mark.needs("cambricon")
on_standin = pytest.mark.needs("standin")

KERNEL, MATMUL = "cnrtInvokeKernel", "cnnlBatchMatMulEx"
OP_TENSOR, ACTIVATION = "cnnlOpTensor", "cnnlActivationForward"

# Rows longer than a strided transfer, in more tiles than the stand-in has cores.
MANY_TILES = (51, 5003)
each_kind_of_transfer = pytest.mark.parametrize("step", [1, 2, -1])


@each_kind_of_transfer
@pytest.mark.parametrize(
    ("dtype", "approximate"), [("bfloat16", "none"), ("float32", "none"), ("float32", "tanh")]
)
def test_gelu_in_place_over_many_tiles(gelu, dtype, approximate, step):
    x = random(MANY_TILES, dtype)
    stored = place(x, Layout((1, step), (0, 3), (0, 1)))
    gelu(stored, approximate, stored)
    references.assert_gelu(take_result(stored), x, approximate, gelu.limits)


@each_kind_of_transfer
@pytest.mark.parametrize("dtype", ["int8", "float32", "float64"])
def test_add_over_many_tiles(add, dtype, step):
    first, second = random(MANY_TILES, dtype, 1), random((MANY_TILES[0], 1), dtype, 2)
    out = output(MANY_TILES, dtype, Layout((1, abs(step)), (0, 1), (0, 1)))
    add(place(first, Layout((1, step), (0, 3), (0, 1))), second, out)
    assert_equal(take_result(out), first + second)


@on_standin
def test_a_stride_too_long_for_a_transfer(accelerator):
    standin, stride = accelerator.standin, 2**31 + 1
    memory = standin.allocate(stride + 1)
    ends = [memory, memory + stride]
    for address, value in zip(ends, (3, 4), strict=True):
        standin.upload(address, np.array([value], np.uint8))
    x = devices.RawTensor(memory, (2,), (stride,), "uint8", "cambricon")
    ops.add(x, x, x)
    accelerator.finish()
    assert [standin.download(address, 1)[0] for address in ends] == [6, 8]
    standin.free(memory)


def test_more_dimensions_than_cnnl_takes(gemm):
    a, b = random((2, 1) * 5 + (3, 4), "bfloat16", 1), random((1, 2) * 5 + (4, 2), "bfloat16", 2)
    c, y = random((2, 1) * 6, "bfloat16", 3)[..., :1, :], output((2,) * 10 + (3, 2), "bfloat16")
    gemm(np.flip(a), b, c, 0.3, 0.7, y=y)
    references.assert_gemm(take_result(y), np.flip(a), b, c, 0.3, 0.7)


def test_both_terms_of_a_sum_repeat(add):
    first, second = (np.broadcast_to(random(5, "float16", seed), (3, 5)) for seed in (1, 2))
    out = output((3, 5), "float16")
    add(first, second, out)
    assert_equal(take_result(out), first + second)


def test_both_factors_of_a_product_repeat(gemm):
    a, b = (np.broadcast_to(random((4, 4), "float32", seed), (3, 4, 4)) for seed in (1, 2))
    y = output((3, 4, 4), "float32")
    gemm(a, b, y)
    references.assert_gemm(take_result(y), a, b)


def launches(operator, *arguments, **keywords):
    """What the call puts on the queue."""
    before = operator.device.standin.calls()
    operator(*arguments, **keywords)
    after = operator.device.standin.calls()
    names = (KERNEL, MATMUL, OP_TENSOR, ACTIVATION)
    return [name for name in names for _ in range(after.get(name, 0) - before.get(name, 0))]


@on_standin
@pytest.mark.parametrize("dtype", ["float16", "bfloat16", "float32"])
@pytest.mark.parametrize("approximate", ["none", "tanh"])
def test_gelu_is_the_vendors_only_by_its_index(gelu, dtype, approximate):
    x = random((4, 5), dtype)
    assert launches(gelu, x, approximate, x) == [ACTIVATION if gelu.index == 1 else KERNEL]


@on_standin
@pytest.mark.parametrize(
    ("dtype", "expected"),
    [("float16", OP_TENSOR), ("bfloat16", OP_TENSOR), ("float32", OP_TENSOR), ("int32", KERNEL)],
)
def test_adding_a_bias_is_one_launch(add, dtype, expected):
    x = random((4, 5), dtype)
    assert launches(add, x, random(5, dtype), x) == [expected]


@on_standin
def test_transposes_and_padding_are_not_staged(gemm):
    a, b = random((3, 8, 9), "float32", 1)[..., :4], random((3, 6, 8), "float32", 2)
    flags = {"trans_a": True, "trans_b": True}
    by_columns = output((3, 4, 6), "float32", Layout((1, 1, 1), (0, 2, 0), (0, 2, 1)))
    assert launches(gemm, a, b, **flags, y=by_columns) == [MATMUL]
    bias, y = random(6, "float32", 3), output((3, 4, 6), "float32")
    assert launches(gemm, a, b, bias, **flags, y=y) == [MATMUL, OP_TENSOR]


def times_one(gemm, value, dtype="float32"):
    y = output((1, 1), dtype)
    gemm(np.full((1, 1), value, dtype), np.ones((1, 1), dtype), y)
    return take_result(y).item()


@on_standin
def test_tf32_is_used_only_while_it_is_allowed(gemm, request):
    request.addfinalizer(lambda: ops.set_allow_tf32(False))
    for allowed in (False, True, False):
        ops.set_allow_tf32(allowed)
        assert times_one(gemm, 1 + 2**-20) == (1 if allowed else 1 + 2**-20)


@on_standin
def test_a_release_whose_heuristic_returns_no_count(gemm, monkeypatch):
    ops.Gemm.clear_cache()
    monkeypatch.setenv("STANDIN_CNNL_RETURNS_NO_COUNT", "1")
    assert times_one(gemm, 3) == 3


@on_standin
@pytest.mark.parametrize(
    ("switch", "message"),
    [
        ("STANDIN_CNNL_LACKS_BFLOAT16", "AlgoHeuristic failed: CNNL_STATUS_NOT_SUPPORTED"),
        ("STANDIN_CNNL_FINDS_NOTHING", "CNNL has no algorithm"),
    ],
)
def test_a_product_that_cnnl_refuses_is_an_error(gemm, monkeypatch, switch, message):
    assert times_one(gemm, 3) == 3
    ops.Gemm.clear_cache()
    objects = gemm.device.standin.live_objects()
    monkeypatch.setenv(switch, "1")
    with pytest.raises(RuntimeError, match=f"gemm: .*{message}"):
        times_one(gemm, 3, "bfloat16")
    assert gemm.device.standin.live_objects() == objects
    monkeypatch.delenv(switch)
    assert times_one(gemm, 3, "bfloat16") == 3


@on_standin
def test_scratch_can_grow_during_a_capture(accelerator):
    standin, x = accelerator.standin, np.ones(3, "float32")
    queue = standin.create_stream()
    with devices.Mirror(accelerator) as mirror:
        standin.begin_capture(queue)
        ops.add(mirror(x), mirror(x), mirror(x), stream=queue)
        graph = standin.end_capture(queue)
        for _ in range(2):
            standin.replay(graph, queue)
        standin.synchronize(queue)
    assert_equal(x, 4)


@on_standin
@pytest.mark.parametrize("the_first_has_ended", [False, True])
def test_threads_share_no_scratch_on_their_null_queues(accelerator, the_first_has_ended):
    """A thread may get the id of one that has ended, whose work is still queued."""
    arrays = [np.ones(3, "float32") for _ in range(2)]
    with devices.Mirror(accelerator) as mirror:
        first, second = (threading.Thread(target=ops.add, args=[mirror(x)] * 3) for x in arrays)
        if the_first_has_ended:
            first.start()
            first.join()
            while pathlib.Path(f"/proc/self/task/{first.native_id}").exists():
                os.sched_yield()
        else:
            first.run()
        second.start()
        second.join()
        ops.Add.clear_cache()  # Waits for every queue.
    assert_equal(np.stack(arrays), 2)


@on_standin
def test_torch_mlus_float64_is_refused(accelerator, monkeypatch):
    plugins.Plugin("cambricon", monkeypatch)
    stored = np.array([1, 2, 3, 4], "float32")
    with devices.Mirror(accelerator) as mirror:
        single, double = (plugins.PluginTensor(mirror(x)) for x in (stored, stored.view("float64")))
        with pytest.raises(TypeError, match=r"add: input: .*torch_mlu stores float64 as float32"):
            ops.add(double, double, double)
        ops.add(single, single, single)
    assert stored.tolist() == [2, 4, 6, 8]


def first_calls(doomed):
    """Repeats a few calls until each works, while each vendor call in `doomed` fails once."""
    (device,) = devices.choose(["cambricon"])
    (gelu,), (gemm,) = (
        runners.find(["gelu"], [device], ["cnnl"]),
        runners.find(["gemm"], [device], ["native"]),
    )
    x, y = np.full((2, 4), 8, "float32")[:, ::2], output((2, 2), "float32")
    for name in doomed:
        device.standin.fail_next(name)
    errors, results = [], []
    for call in (lambda: gelu(x, "none", y), lambda: gemm(x, x, x, 0, 2, y=y)):
        for _ in range(len(doomed) + 1):
            try:
                call()
                break
            except RuntimeError as error:
                errors.append(str(error).split()[1])
        results.append(take_result(y).tolist())
    return errors, results, device.standin.live_objects(), set(device.standin.calls())


def in_new_process(function, *arguments):
    context = multiprocessing.get_context("spawn")
    with concurrent.futures.ProcessPoolExecutor(1, context) as process:
        return process.submit(function, *arguments).result()


@on_standin
def test_a_failure_while_a_device_is_set_up_leaks_nothing_and_is_retried():
    errors, results, objects, calls = in_new_process(first_calls, [])
    assert (errors, results) == ([], [[[8, 8]] * 2, [[16, 16]] * 2])
    doomed = sorted(calls - {"cnrtGetLastError"})
    assert {"cnnlCreate", "cnrtMalloc", "cnrtDeviceGetAttribute", "cnrtMemsetAsync"} <= set(doomed)
    errors, *outcome, _ = in_new_process(first_calls, doomed)
    assert sorted(errors) == doomed
    assert outcome == [results, objects]


def run(*command, **variables):
    environment = {**os.environ, **variables}
    result = subprocess.run(
        command, cwd=programs.ROOT, env=environment, capture_output=True, text=True
    )
    return result.returncode, " ".join((result.stdout + result.stderr).split())


@on_standin
def test_a_missing_sdk_is_named(tmp_path):
    status, text = run("cmake", "-B", tmp_path, "-DWITH_CAMBRICON=ON", NEUWARE_HOME=tmp_path)
    assert status != 0
    assert "Set NEUWARE_HOME to its root" in text


@on_standin
@pytest.mark.builds
def test_gelu_alone_installed_by_plain_cmake(tmp_path):
    build, site = tmp_path / "build", tmp_path / "site"
    options = [
        *(f"-D{name}=ON" for name in ("WITH_CPU", "WITH_CAMBRICON", "GENERATE_PYTHON_BINDINGS")),
        *(f"-D{name}=OFF" for name in ("AUTO_DETECT_DEVICES", "WITH_TORCH", "WITH_LINKED")),
        "-DINFINI_OPS_OPS=gelu",
        "-GNinja",
        programs.WARNINGS_AS_IN_PRESETS,
        f"-DPython_EXECUTABLE={sys.executable}",
        f"-DCMAKE_INSTALL_PREFIX={site / 'infini'}",
    ]
    for step in (["-B", build, *options], ["--build", build], ["--install", build]):
        status, text = run(
            "cmake", *step, NEUWARE_HOME=devices.loaded_standin_sdk(), CCACHE_BASEDIR=build
        )
        assert status == 0, text

    listing = "from infini import ops; print(sorted({row[:2] for row in ops.providers()}))"
    expected = (0, "[('gelu', 'cambricon'), ('gelu', 'cpu')]")
    assert run(sys.executable, "-c", listing, PYTHONPATH=site) == expected
    suite = ["-m", "pytest", "tests/operators/test_gelu.py", "--devices", "cambricon"]
    status, text = run(sys.executable, *suite, PYTHONPATH=site)
    assert status == 0, text
