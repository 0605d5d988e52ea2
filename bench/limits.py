"""The hardware's limits, timed like libraries: a case's arithmetic alone, and its reads alone."""

import ctypes
import functools
import os
import pathlib
import subprocess
import tempfile

import numpy as np
from case import Calls, Work


@functools.cache
def loops() -> ctypes.CDLL:
    cap = ["-mno-avx512f", "-mno-avxvnni"] if os.environ.get("INFINI_OPS_ISA") == "avx2" else []
    flags = ["-O2", "-march=native", "-ffp-contract=fast", "-fopenmp", "-fPIC", "-shared", *cap]
    source = pathlib.Path(__file__).with_suffix(".cc")
    with tempfile.TemporaryDirectory() as folder:
        library = f"{folder}/limits.so"
        subprocess.run([os.environ.get("CXX", "c++"), *flags, source, "-o", library], check=True)
        return ctypes.CDLL(library)


def arithmetic(work: Work) -> Calls:
    flops = ctypes.c_int64(work.flops * (2 if work.in_float64 else 1))
    call = functools.partial(loops().MultiplyAndAdd, flops, ctypes.c_float(0.5))
    return [call] if work.flops else []


def integer_arithmetic(work: Work) -> Calls:
    if not work.int8_operations or not hasattr(loops(), "DotBytes"):
        return []
    return [functools.partial(loops().DotBytes, ctypes.c_int64(work.int8_operations), 3)]


def reading(work: Work) -> Calls:
    buffers = [np.ones(work.bytes_read // 4 + 16, np.float32) for _ in range(work.buffers)]
    aligned = [buffer[-buffer.ctypes.data % 64 // 4 :].ctypes for buffer in buffers]
    size = ctypes.c_int64(work.bytes_read)
    return [functools.partial(loops().Read, data, size) for data in aligned if work.bytes_read]
