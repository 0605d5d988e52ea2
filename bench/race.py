"""Times contenders in turns, each in a process of its own that is stopped while it waits."""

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

import contenders
from case import Calls, Case

TURNS = 9
TURN_SECONDS = 0.03
AVX2_CAPS = {
    "INFINI_OPS_ISA": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
}


def fastest_call(calls: Calls) -> float:
    """Seconds a call, in the fastest batch of one turn. Other work can only slow a batch down."""
    best, repeats = math.inf, 1
    deadline = time.perf_counter() + TURN_SECONDS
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
    """Takes a case to prepare, or None for a turn at the last one."""
    if name in contenders.ON_OPENMP:
        # Woken together, two threads can land on one core and spin at each other for a whole turn.
        os.environ.setdefault("OMP_PROC_BIND", "true")
    connection.send(contenders.describe(name))
    calls: Calls = []
    while True:
        if case := connection.recv():
            calls.clear()  # Frees the last case first.
            calls = contenders.CONTENDERS[name](case)
        connection.send(fastest_call(calls))


class Racer:
    def __init__(self, name: str) -> None:
        context = multiprocessing.get_context("spawn")
        self.name = name
        self.connection, other_end = context.Pipe()
        self.process = context.Process(target=serve, args=(name, other_end))
        self.process.start()
        self.description = str(self.answer())

    def signal(self, number: int) -> None:
        assert self.process.pid
        os.kill(self.process.pid, number)

    def answer(self) -> Any:  # noqa: ANN401
        answer = self.connection.recv()
        self.signal(signal.SIGSTOP)  # Or its threads would spin through the next one's turn.
        return answer

    def turn(self, case: Case | None = None) -> float:
        self.signal(signal.SIGCONT)
        self.connection.send(case)
        return float(self.answer())

    def close(self) -> None:
        self.process.kill()


def disturbed_limits(seconds: dict[str, float]) -> list[str]:
    """Those that we beat by more than a loop of our own could."""
    return [
        name for name in contenders.LIMITS if 1.1 * seconds["InfiniOps"] < seconds[name] < math.inf
    ]


def race(racers: list[Racer], case: Case) -> dict[str, float]:
    """Each one's best time; infinite for one that sits the case out."""
    best = {racer.name: racer.turn(case) for racer in racers}
    for turn in range(TURNS):
        for racer in racers:
            # One that is still this far behind when warm has lost, and may take seconds a turn.
            if turn < 2 or best[racer.name] < 10 * best["InfiniOps"]:
                best[racer.name] = min(best[racer.name], racer.turn())
    for _, racer in itertools.product(range(TURNS), racers):
        if racer.name in disturbed_limits(best):
            best[racer.name] = min(best[racer.name], racer.turn())
    return best


@contextlib.contextmanager
def racers(hold_to_avx2: bool = False) -> Iterator[list[Racer]]:
    # These hold OpenBLAS to old kernels, which can halve its speed.
    os.environ.pop("OPENBLAS_CORETYPE", None)
    os.environ.pop("OPENBLAS_L2_SIZE", None)
    os.environ.setdefault("OMP_NUM_THREADS", str(len(os.sched_getaffinity(0))))
    os.environ.update(AVX2_CAPS if hold_to_avx2 else {})
    # ONNX Runtime has no such cap.
    names = [name for name in contenders.CONTENDERS if not hold_to_avx2 or name != "ONNX Runtime"]
    with contextlib.ExitStack() as stack:
        yield [stack.enter_context(contextlib.closing(Racer(name))) for name in names]
