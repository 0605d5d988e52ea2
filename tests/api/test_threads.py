"""Threads, processes and the state that the CPU back end shares with its host."""

import concurrent.futures
import os
import sys
import threading

import numpy as np
import pytest
import torch
from harness import arrays, programs
from infini import ops

pytestmark = pytest.mark.needs("cpu")

WORK = "x = np.ones((300, 300), 'f4'); y = x.copy(); work = lambda: ops.gemm(x, x, y)\n"


@pytest.fixture(autouse=True)
def default_thread_count():
    yield
    ops.set_num_threads(0)


@pytest.mark.parametrize("dtype", ["bfloat16", "float32", "float64"])
@pytest.mark.parametrize(
    "shape", [(1, 1000, 700), (13, 333, 4200), (100, 333, 1100), (700, 3, 300), (5, 40, 100, 70)]
)
def test_gemm_has_the_same_bits_on_any_number(gemm, dtype, shape):
    if gemm.provider != "native":
        pytest.skip("the bits are the provider's own")
    *batch, m, n, k = shape
    a, b = arrays.random((*batch, m, k), dtype, 1), arrays.random((*batch, k, n), dtype, 2)
    for weight in (b, b.swapaxes(-1, -2).copy().swapaxes(-1, -2)):
        results = set()
        for count in (1, 2, 7, 64):
            ops.set_num_threads(count)
            y = arrays.blank((*batch, m, n), dtype)
            gemm(a, weight, y)
            results.add(y.tobytes())
        assert len(results) == 1


def test_calls_from_many_threads():
    def check(seed):
        size = 40 + 30 * seed
        a, y = arrays.small_integers((size, size), "float32", seed), np.empty((size, size), "f4")
        for _ in range(10):
            ops.gemm(a, a, y)
            ops.add(y, a, y)
        return np.array_equal(y, a @ a + a)

    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert all(pool.map(check, range(8)))


def test_the_gil_is_released():
    """Only a thread that runs during the call can see some of y written and some not."""
    ops.set_num_threads(1)
    a, y = np.ones((1200, 1200), "float32"), np.zeros((1200, 1200), "float32")
    for _ in range(20):
        y[...] = 0
        worker = threading.Thread(target=ops.gemm, args=(a, a, y))
        worker.start()
        while worker.is_alive():
            if y[0, 0] != y[-1, -1]:
                return worker.join()
    pytest.fail("no other thread ran during a call")


def test_the_interpreter_may_exit_during_a_call_on_a_daemon_thread():
    program = """
import threading, time
threading.Thread(target=lambda: list(iter(work, 0)), daemon=True).start()
time.sleep(0.1)
print(y[0, 0])
"""
    assert programs.run_python(WORK + program).stdout == "300.0\n"


FORK = """
import os, signal
def in_child(action):
    if (child := os.fork()) == 0:
        signal.alarm(60)
        action()
        os._exit(0)
    assert os.waitpid(child, 0)[1] == 0
"""


def test_a_forked_child_has_threads_too():
    program = """
def check():
    y[...] = 0
    work()
    assert (y == 300).all() and len(os.listdir('/proc/self/task')) >= 2
check(); in_child(check); check()
"""
    programs.run_python(WORK + program, before=FORK, OMP_NUM_THREADS=2)


def test_a_first_import_after_a_fork_from_a_process_with_threads():
    before = """
import torch
torch.ones(1 << 20).exp_()
def check():
    import numpy
    from infini import ops
    ops.set_num_threads(2)
    x = numpy.ones(1 << 20)
    ops.add(x, x, x)
    assert x[-1] == 2
in_child(check)
"""
    programs.run_python("", before=FORK + before, OMP_NUM_THREADS=2)


def test_their_number_follows_the_environment_and_the_call():
    program = "print(ops.num_threads())"
    assert programs.run_python(program, OMP_NUM_THREADS=3).stdout == "3\n"
    one_cpu = f"import os; os.sched_setaffinity(0, [{min(os.sched_getaffinity(0))}])"
    before = f"{one_cpu}; os.environ.pop('OMP_NUM_THREADS', None)"
    assert programs.run_python(program, before=before).stdout == "1\n"
    ops.set_num_threads(5)
    assert ops.num_threads() == 5
    with pytest.raises(ValueError, match="the thread count is -1"):
        ops.set_num_threads(-1)


@pytest.mark.parametrize("tensor", ["np.ones", "torch.ones"])
def test_a_new_thread_follows_pytorchs_count(tensor):
    program = f"""
import concurrent.futures, os, torch
def on_a_new_thread(action):
    with concurrent.futures.ThreadPoolExecutor(1) as pool:
        return pool.submit(action).result()
def count_started():
    before = set(os.listdir('/proc/self/task'))
    ops.add(x, x, x)
    return len(set(os.listdir('/proc/self/task')) - before)
x = {tensor}(1 << 20)
torch.set_num_threads(1)
print(on_a_new_thread(count_started), on_a_new_thread(ops.num_threads))
"""
    assert programs.run_python(program, OMP_NUM_THREADS=2).stdout == "0 1\n"


def test_they_are_asleep_a_quarter_of_a_second_after_a_call(monkeypatch):
    monkeypatch.delenv("OMP_WAIT_POLICY", raising=False)
    program = """
import glob, time
work()
time.sleep(0.25)
print(*sorted(open(path).read().split()[2] for path in glob.glob('/proc/self/task/*/stat')))
"""
    states = programs.run_python(WORK + program, OMP_NUM_THREADS=2, OPENBLAS_NUM_THREADS=1).stdout
    assert states == "R S\n"


def test_the_callers_flush_to_zero_is_neither_used_nor_changed():
    x, out = np.full(100_000, 1e-40, "float32"), np.empty(100_000, "float32")
    expected = x + x
    assert torch.set_flush_denormal(True)
    try:
        ops.add(x, x, out)
        assert not arrays.bits(x + x).any()
    finally:
        torch.set_flush_denormal(False)
    np.testing.assert_array_equal(out, expected)


@pytest.mark.parametrize("first", ["torch", "infini.ops"])
def test_either_import_order_gives_one_openmp_runtime(first):
    programs.run(sys.executable, programs.ROOT / "tests/packaging/import_order.py", first)
