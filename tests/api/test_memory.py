"""The CPU's scratch memory, and calls in a process that has run out of address space."""

import pytest
from harness import programs

pytestmark = pytest.mark.needs("cpu")

TOOLS = """
import resource
MIB = 1 << 20
def mib_of(field):
    [line] = [line for line in open('/proc/self/status') if line.startswith(field)]
    return int(line.split()[1]) // 1024
def leave_room(mib):
    resource.setrlimit(resource.RLIMIT_AS, ((mib_of('VmSize') + mib) * MIB, -1))
def broadcast(*shape):
    return np.broadcast_to(np.float32(1), shape)
"""


def run(program, **environment):
    # One heap: a thread's own would be 64 MiB of address space that no cap accounts for.
    settings = {"OPENBLAS_NUM_THREADS": 1, "MALLOC_ARENA_MAX": 1}
    return programs.run_python(TOOLS + program, **settings, **environment).stdout


@pytest.mark.parametrize(("room", "stack"), [(1, "8M"), (20, "8M"), (40, "32768")])
def test_with_no_room_for_a_thread_a_call_runs_on_fewer(room, stack):
    program = f"""
import os
ops.set_num_threads(8)
x, y = np.ones(MIB, 'f4'), np.zeros(MIB, 'f4')
leave_room({room})
ops.add(x, x, y)
leave_room(1000)
print(y.min(), len(os.listdir('/proc/self/task')) < 8)
ops.add(x, y, y)
print(y.min(), len(os.listdir('/proc/self/task')) >= 8)
"""
    assert run(program, OMP_STACKSIZE=stack) == "2.0 True\n3.0 True\n"


def test_a_call_with_room_for_one_threads_scratch_writes_nothing():
    program = """
ops.set_num_threads(2)
x, residual = np.ones((2, 2, 8 * MIB), 'f2')
ops.add(x, x, x)
leave_room(48)
try:
    ops.fused_add_rms_norm(x, residual, None, 1e-6)
except MemoryError as error:
    leave_room(1000)
    print(error, (x.view('u2') == 0x4000).all(), (residual.view('u2') == 0x3C00).all())
"""
    assert run(program) == "fused_add_rms_norm: out of memory True True\n"


def test_attention_with_no_room_appends_nothing():
    program = """
q = new = broadcast(1, 1, 1, MIB)
cache, out = np.zeros((2, 1, 2, 1, MIB), 'f4'), np.zeros(q.shape, 'f4')
leave_room(100)
try:
    ops.flash_attn_with_kvcache(q, *cache, new, new, None, None, 1, *[None] * 5,
                                False, (-1, -1), 0, True, 0, False, out, None)
except MemoryError as error:
    print(error, cache.any())
"""
    assert run(program) == "flash_attn_with_kvcache: out of memory False\n"


def test_clear_cache_gives_back_the_scratch_of_every_thread():
    program = """
import concurrent.futures
ops.set_num_threads(2)
x = np.ones((2, 4 * MIB), 'f2')
call = lambda: ops.softmax(x, -1, None, x)
before = mib_of('VmRSS')
with concurrent.futures.ThreadPoolExecutor(1) as pool:
    for _ in range(2):
        call(), pool.submit(call).result()
        kept = mib_of('VmRSS') - before
        ops.Softmax.clear_cache()
        print(kept >= 60, mib_of('VmRSS') - before < 8)
"""
    assert run(program) == "True True\n" * 2
