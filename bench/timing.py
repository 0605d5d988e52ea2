"""Times the libraries alternately, each in a process of its own that is stopped while it waits."""

import contextlib
import itertools
import math
import multiprocessing
import os
import signal
import time
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

import libraries
from case import Calls, Case

# Besides the first measurement, which follows the case's preparation.
REPEATS = 9
MEASUREMENT_SECONDS = 0.03
AVX2_CAPS = {
    "INFINI_OPS_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def fastest_call(calls: Calls) -> float:
    """Seconds a call, in the fastest of several batches. Other work can only slow a batch down."""
    best, repeats = math.inf, 1
    deadline = time.perf_counter() + MEASUREMENT_SECONDS
    while calls and time.perf_counter() < deadline:
        batch = calls * repeats
        start = time.perf_counter()
        for call in batch:
            call()
        elapsed = time.perf_counter() - start
        best = min(best, elapsed / len(batch))
        repeats *= 2 if elapsed < 1e-3 else 1
    return best


def serve(name: str, connection: Connection) -> None:
    """Receives a case to prepare and time, or None to time the last one again."""
    if name in libraries.ON_OPENMP:
        # Woken together, two threads can land on one core and spin at each other throughout.
        os.environ.setdefault("OMP_PROC_BIND", "true")
    connection.send(libraries.describe(name))
    calls: Calls = []
    while True:
        if case := connection.recv():
            calls.clear()  # Frees the last case first.
            calls = libraries.CALLS[name](case)
        connection.send(fastest_call(calls))


class Worker:
    """One library's process. If that has died, a measurement raises EOFError."""

    def __init__(self, name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.name = name
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=serve, args=(name, other_end))
        self.process.start()
        other_end.close()
        self.description = str(self.answer())

    def signal(self, number: int) -> None:
        assert self.process.pid
        os.kill(self.process.pid, number)

    def answer(self) -> Any:  # noqa: ANN401
        answer = self.connection.recv()
        self.signal(signal.SIGSTOP)  # Or its threads would spin while the next library is timed.
        return answer

    def measure(self, case: Case | None = None) -> float:
        self.signal(signal.SIGCONT)
        self.connection.send(case)
        return float(self.answer())

    def close(self) -> None:
        self.process.kill()


def disturbed_limits(seconds: dict[str, float]) -> list[str]:
    """Those that we exceed by over a tenth, which means that other load slowed their loop."""
    return [
        name for name in libraries.LIMITS if 1.1 * seconds["InfiniOps"] < seconds[name] < math.inf
    ]


def best_seconds(workers: list[Worker], case: Case) -> dict[str, float]:
    """Each library's best time; infinite for one that doesn't run the case."""
    best = {worker.name: worker.measure(case) for worker in workers}
    for repeat, worker in itertools.product(range(REPEATS), workers):
        # One that is this far behind when warm won't catch up, and may take seconds a call.
        if repeat < 2 or best[worker.name] < 10 * best["InfiniOps"]:
            best[worker.name] = min(best[worker.name], worker.measure())
    for _, worker in itertools.product(range(REPEATS), workers):
        if worker.name in disturbed_limits(best):
            best[worker.name] = min(best[worker.name], worker.measure())
    return best


@contextlib.contextmanager
def start_workers(hold_to_avx2: bool = False) -> Iterator[list[Worker]]:
    # These hold OpenBLAS to old kernels, which can halve its speed.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    os.environ.setdefault("OMP_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    os.environ.update(AVX2_CAPS if hold_to_avx2 else {})
    # ONNX Runtime has no such cap.
    names = [name for name in libraries.CALLS if not hold_to_avx2 or name != "ONNX Runtime"]
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Worker(name))) for name in names]
