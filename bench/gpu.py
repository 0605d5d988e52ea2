"""Races PyTorch on an NVIDIA GPU, and prints the tables of docs/performance/nvidia.md."""

import argparse
import importlib
import pkgutil

import gpu_suites
import torch
from gpu_timing import copy_bandwidth


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(gpu_suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"run only these, of: {', '.join(names)}")
    options = parser.parse_args()

    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}", end=", ")
    print(f"copy bandwidth {copy_bandwidth() / 1e9:.0f} GB/s")
    for name in options.suites or names:
        importlib.import_module(f"gpu_suites.{name}").run()


if __name__ == "__main__":
    main()
