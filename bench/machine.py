"""Describes the machine and the libraries, for the captions of the figures."""

import importlib.metadata
import os
import pathlib
import platform

import llama_cpp

# The flags of /proc/cpuinfo that decide which kernels a library can use.
EXTENSIONS = {
    "avx2": "AVX2",
    "avx_vnni": "AVX-VNNI",
    "avx512f": "AVX-512",
    "avx512_vnni": "AVX-512 VNNI",
    "avx512_bf16": "AVX-512 BF16",
    "amx_tile": "AMX",
    "asimd": "NEON",
    "sve": "SVE",
}
PACKAGES = {
    "PyTorch": "torch",
    "transformers": "transformers",
    "NumPy": "numpy",
    "ONNX Runtime": "onnxruntime",
}


def cpu_info(key: str) -> str:
    lines = (line.partition(":") for line in pathlib.Path("/proc/cpuinfo").read_text().splitlines())
    return next((value.strip() for name, _, value in lines if name.strip() == key), "")


def extensions() -> list[str]:
    flags = (cpu_info("flags") or cpu_info("Features")).split()
    return [name for flag, name in EXTENSIONS.items() if flag in flags]


def processor() -> str:
    """Virtual machines often report a vague name, which BENCH_CPU_NAME replaces."""
    if name := os.environ.get("BENCH_CPU_NAME"):
        return name
    if name := cpu_info("model name"):
        return f"{name} (family {cpu_info('cpu family')}, model {cpu_info('model')})"
    return platform.machine()


def cores() -> str:
    kind = "virtual" if "hypervisor" in cpu_info("flags").split() else "logical"
    return f"{len(os.sched_getaffinity(0))} {kind} cores"


def caption() -> str:
    widest = [name for name in extensions() if name in ("AVX2", "AVX-512", "NEON")][-1:]
    return ", ".join([processor(), cores(), *widest])


def description() -> str:
    from infini import ops

    versions = [f"{name} {importlib.metadata.version(key)}" for name, key in PACKAGES.items()]
    return (
        f"- **Processor:** {processor()}, {cores()}\n"
        f"- **Instruction sets:** {', '.join(extensions())}\n"
        f"- **InfiniOps:** {ops.__version__}, with its `{ops.cpu_isa()}` kernels on "
        f"{ops.num_threads()} threads\n"
        f"- **Other libraries:** {', '.join(versions)}, "
        f"and the llama.cpp of llama-cpp-python {llama_cpp.VERSION}"
    )
