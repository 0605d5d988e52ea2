"""Products with a model's weights on llama.cpp's kernels."""

import ctypes
import functools
import os
import pathlib
import tempfile
from typing import Any

from case import Calls

import llama_cpp


def libraries() -> pathlib.Path:
    """Its kernels are chosen as it is compiled, so holding it to AVX2 takes a second build."""
    llama_cpp.build()
    if os.environ.get("INFINI_OPS_ISA") != "avx2":
        return llama_cpp.BIN
    folder = llama_cpp.ROOT / "build-avx2"
    if not (folder / "bin/libggml-cpu.so").exists():
        options = [f"-DGGML_{name}=ON" for name in ("AVX", "AVX2", "BMI2", "FMA", "F16C", "SSE42")]
        llama_cpp.run(
            *("cmake", "-S", llama_cpp.SOURCE, "-B", folder, "-GNinja", "-DGGML_NATIVE=OFF"),
            *("-DCMAKE_BUILD_TYPE=Release", "-DLLAMA_BUILD_COMMON=OFF", "-DLLAMA_BUILD_APP=OFF"),
            *options,
        )
        llama_cpp.run("cmake", "--build", folder, "--target", "ggml-cpu", MAKEFLAGS="")
    return folder / "bin"


@functools.cache
def shim() -> ctypes.CDLL:
    with tempfile.TemporaryDirectory() as folder:
        output = f"{folder}/products.so"
        llama_cpp.compile_against(libraries(), "products.cc", output, "-fPIC", "-shared")
        return ctypes.CDLL(output)


def describe() -> str:
    kernels = "AVX2" if shim() and libraries() != llama_cpp.BIN else "native"
    threads = os.environ["OMP_NUM_THREADS"]
    source = f"llama-cpp-python {llama_cpp.VERSION}"
    return f"llama.cpp from {source}: {kernels} kernels, {threads} threads"


def calls(x: Any, weight: Any, kind: int, copies: int, repacked: bool) -> Calls:  # noqa: ANN401
    """One graph multiplies by all the copies, so the round's other calls have nothing to do."""
    prepare = shim().Prepare
    prepare.restype = ctypes.c_bool
    sizes = map(ctypes.c_int64, (len(x), len(weight), x.shape[1]))
    threads = int(os.environ["OMP_NUM_THREADS"])
    if not prepare(repacked, kind, weight.ctypes, x.ctypes, *sizes, copies, threads):
        return []
    return [shim().Run] + [int] * (copies - 1)
