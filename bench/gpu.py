"""Compares the operators with PyTorch's on an NVIDIA GPU, and prints the tables.

A run that measures every target also writes the table of targets into docs/performance.md.
"""

import argparse
import importlib
import pkgutil
import sys
import traceback

import gpu_suites
import gpu_targets
import report
import torch
from gpu_timing import copy_bandwidth


def run_suite(name: str) -> bool:
    """Time on a GPU is short, so one suite's failure does not end the run."""
    try:
        importlib.import_module(f"gpu_suites.{name}").run()
    except Exception:
        traceback.print_exc()
        return False
    return True


def main() -> None:
    names = [module.name for module in pkgutil.iter_modules(gpu_suites.__path__)]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"run only these, of: {', '.join(names)}")
    options = parser.parse_args()

    machine = f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}"
    machine += f", copy bandwidth {copy_bandwidth() / 1e9:.0f} GB/s."
    print(machine)
    failed = [name for name in options.suites or names if not run_suite(name)]
    print(f"\n{gpu_targets.summary()}")
    if failed:
        sys.exit(f"These suites failed: {', '.join(failed)}")
    if all(target.figures for target in gpu_targets.ALL):
        report.publish("targets", machine, gpu_targets.summary())


if __name__ == "__main__":
    main()
