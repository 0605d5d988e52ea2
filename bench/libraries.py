"""What is timed on each case: the libraries, and the loops that measure the hardware's limits.

Each library is imported only in the process that runs it.
"""

import operator
import os
from collections.abc import Callable

import limits
import numpy as np
from case import Calls, Case

CALLS: dict[str, Callable[[Case], Calls]] = {
    "InfiniOps": operator.methodcaller("infiniops"),
    "PyTorch": operator.methodcaller("pytorch"),
    "NumPy": operator.methodcaller("numpy"),
    "ONNX Runtime": operator.methodcaller("onnxruntime"),
    "llama.cpp": operator.methodcaller("llama_cpp", False),
    "llama.cpp, repacked": operator.methodcaller("llama_cpp", True),
    "int8 peak": lambda case: limits.integer_arithmetic(case.work()),
    "FMA peak": lambda case: limits.arithmetic(case.work()),
    "read bandwidth": lambda case: limits.reading(case.work()),
}
LIMITS = ("FMA peak", "int8 peak", "read bandwidth")
ON_OPENMP = CALLS.keys() - {"NumPy", "ONNX Runtime"}


def describe(name: str) -> str:
    """The version, and the kernels and threads that it chose."""
    if name == "InfiniOps":
        from infini import ops

        return f"InfiniOps {ops.__version__}: {ops.cpu_isa()} kernels, {ops.num_threads()} threads"
    if name == "PyTorch":
        import torch

        isa = torch.backends.cpu.get_cpu_capability()
        return f"PyTorch {torch.__version__}: {isa} kernels, {torch.get_num_threads()} threads"
    if name == "NumPy":
        import threadpoolctl

        blas = threadpoolctl.threadpool_info()[0]
        return (
            f"NumPy {np.__version__}: {blas['internal_api']} {blas['version']}, "
            f"{blas.get('architecture')} kernels, {blas['num_threads']} threads"
        )
    if name == "ONNX Runtime":
        import onnxruntime

        return f"ONNX Runtime {onnxruntime.__version__}: {os.environ['OMP_NUM_THREADS']} threads"
    if name == "llama.cpp":
        from llama_cpp import products

        return products.describe()
    return ""
