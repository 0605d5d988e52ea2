"""Times calls while another process spins on the same cores, against their time on one thread."""

import ctypes.util
import functools
import multiprocessing
import os
import time
from collections.abc import Callable

import report
from case import array

SECONDS = 1.0
# LLVM's also answers to GNU's names, so preloading it is enough.
RUNTIMES = {"GNU": "gomp", "LLVM": "omp"}


def cases() -> dict[str, Callable[[], object]]:
    from infini import ops

    def gemm(m: int, n: int, k: int) -> Callable[[], object]:
        a, b, y = array("float32", m, k), array("float32", n, k), array("float32", m, n)
        return functools.partial(ops.gemm, a, b.T, y)

    def gelu(count: int) -> Callable[[], object]:
        return functools.partial(ops.gelu, array("float32", count), "tanh", array("float32", count))

    return {
        "Gemm, 1×768×768": gemm(1, 768, 768),
        "Gemm, 1×4096×4096": gemm(1, 4096, 4096),
        "Gemm, 128×768×768": gemm(128, 768, 768),
        "Gemm, 1024×1024×1024": gemm(1024, 1024, 1024),
        "GELU, 16,384 elements": gelu(1 << 14),
        "GELU, 1,048,576 elements": gelu(1 << 20),
    }


def mean_seconds(call: Callable[[], object], threads: int) -> float:
    """The mean, since it is the rare long wait that costs."""
    from infini import ops

    ops.set_num_threads(threads)
    call()
    start, calls = time.perf_counter(), 0
    while (elapsed := time.perf_counter() - start) < SECONDS:
        call()
        calls += 1
    return elapsed / calls


def slowdowns() -> dict[str, float]:
    alone = {name: mean_seconds(call, 1) for name, call in cases().items()}
    return {name: mean_seconds(call, 0) / alone[name] for name, call in cases().items()}


def spin() -> None:
    while True:
        pass


def main() -> None:
    context = multiprocessing.get_context("spawn")
    context.Process(target=spin, daemon=True).start()
    columns = {}
    for runtime, name in RUNTIMES.items():
        if library := ctypes.util.find_library(name):
            os.environ["LD_PRELOAD"] = library
            with context.Pool(1) as pool:
                columns[f"{runtime} OpenMP"] = pool.apply(slowdowns)
    rows = [[case, *(f"{column[case]:.2f}" for column in columns.values())] for case in cases()]
    report.publish_figures("busy", report.table(["Case", *columns], rows))


if __name__ == "__main__":
    main()
