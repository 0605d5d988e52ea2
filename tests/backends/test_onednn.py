"""What is particular to the oneDNN provider. The tests of products cover the rest."""

import itertools
import pathlib

import numpy as np
import pytest
from harness import arrays, programs, references
from harness.arrays import assert_equal, output, place, small_integers, take_result
from infini import ops

pytestmark = pytest.mark.needs("onednn")

INDEX = 4
WORK = f"""
import os
x = np.ones((600, 600), 'f4')
def threads_after_a_product():
    y = np.empty_like(x)
    ops.gemm(x, x, y, implementation_index={INDEX})
    assert (y == 600).all()
    return len(os.listdir('/proc/self/task'))
"""


def printed_by(program, **environment):
    environment = {"OMP_NUM_THREADS": 3, "OPENBLAS_NUM_THREADS": 1, **environment}
    return programs.run_python(WORK + program, **environment).stdout.split()


@pytest.fixture(params=[1, 5])
def thread_count(request):
    ops.set_num_threads(request.param)
    yield
    ops.set_num_threads(0)


def test_it_has_the_products_at_one_index():
    listed = [row[:3] for row in ops.providers() if row[3] == "onednn"]
    assert listed == [(name, "cpu", INDEX) for name in ("gemm", "linear", "matmul")]


@pytest.mark.parametrize("cap", ["", "avx512"])
def test_it_is_the_default_only_with_amx(cap):
    program = """
import ml_dtypes
for dtype, rows in [(ml_dtypes.bfloat16, 512), (ml_dtypes.bfloat16, 1), ('f4', 512)]:
    x, weight = np.ones((rows, 512), dtype), np.ones((512, 512), dtype)
    for b in (weight, ops.PackedWeight(weight, True)):
        ops.linear(x, b, None, x.copy())
"""
    trace = programs.run_python(program, INFINI_OPS_TRACE_CALLS=1, INFINI_OPS_ISA=cap).stderr
    has_amx = "amx_bf16" in pathlib.Path("/proc/cpuinfo").read_text()
    expected = [has_amx and not cap, *[False] * 5]
    assert ["onednn" in line for line in trace.splitlines()] == expected


@pytest.mark.usefixtures("thread_count")
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize(("m", "n"), [(33, 1), (1, 513), (65, 129), (1025, 257), (1100, 530)])
def test_tiles_meet_and_accumulate_in_place(dtype, m, n):
    a, b = small_integers((2, m, 150), dtype, 1), small_integers((2, 150, n), dtype, 2)
    c = small_integers((2, m, n), dtype, 3)
    expected = references.gemm(a, b, c, 2, -1)[0].astype(dtype)
    by_rows = arrays.Layout((1, 1, 1), (0, 0, 3), (0, 1, 2))
    by_columns = arrays.Layout((1, 1, 1), (0, 3, 0), (0, 2, 1))
    for a_layout, b_layout in itertools.product([by_rows, by_columns], repeat=2):
        y = place(c)
        ops.gemm(place(a, a_layout), place(b, b_layout), y, 2, -1, y=y, implementation_index=INDEX)
        assert_equal(take_result(y), expected)


def test_each_instruction_set_finishes_its_sums(isa):
    a, b = small_integers((9, 70), "bfloat16", 1), small_integers((70, 37), "bfloat16", 2)
    c, y = small_integers(37, "bfloat16", 3), output((9, 37), "bfloat16")
    ops.gemm(a, b, c, 3, activation="relu", y=y, implementation_index=INDEX)
    assert_equal(take_result(y), np.maximum(references.gemm(a, b, c, 3)[0], 0).astype(y.dtype))


def test_what_it_declines():
    x, y = np.ones((2, 2), "float32"), output((2, 2), "float32")
    with pytest.raises(NotImplementedError, match="declines: it can't read a packed weight"):
        ops.gemm(x, ops.PackedWeight(x), y, implementation_index=INDEX)
    long_rows = np.broadcast_to(np.float32(1), (2, 2**22 + 1))
    with pytest.raises(NotImplementedError, match="declines: K is above 4194304"):
        ops.gemm(long_rows, long_rows.T, y, implementation_index=INDEX)
    assert_equal(take_result(y), np.nan)


def test_it_runs_on_our_threads_alone():
    program = """
for count in (1, 2, 0):
    ops.set_num_threads(count)
    print(threads_after_a_product())
print(ops.num_threads())
"""
    assert printed_by(program) == ["1", "2", "3", "3"]


def test_it_works_after_a_fork_and_after_clearing_its_plans():
    program = """
import signal
threads_after_a_product()
if (child := os.fork()) == 0:
    signal.alarm(60)
    os._exit(threads_after_a_product())
ops.Gemm.clear_cache()
print(os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), threads_after_a_product())
"""
    assert printed_by(program) == ["3", "3"]
