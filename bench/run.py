"""Runs the CPU benchmarks, which write their figures into docs/performance.md and the README.

Each one is a script of this folder and has a process of its own, so the others survive its failure.
"""

import argparse
import pathlib
import subprocess
import sys
import time

import machine
import report

# The headline needs the two before it. Those that time nothing come last.
SCRIPTS = [
    *("gguf_speed", "generation", "headline"),
    *("cpu", "sweep", "models", "busy", "engine_overhead"),
    *("gguf_quality", "model_quality"),
]


def succeeds(name: str) -> bool:
    print(f"\n=== {name}", flush=True)
    report.forget(name)
    start = time.monotonic()
    status = subprocess.call([sys.executable, "-u", pathlib.Path(__file__).with_stem(name)])
    outcome = f"FAILED with status {status}" if status else "finished"
    print(f"=== {name} {outcome} after {time.monotonic() - start:.0f} s", flush=True)
    return status == 0


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scripts", nargs="*", help=f"run only these, of: {', '.join(SCRIPTS)}")
    chosen = parser.parse_args().scripts or SCRIPTS
    if unknown := [name for name in chosen if name not in SCRIPTS]:
        parser.error(f"no such benchmark: {', '.join(unknown)}")

    report.publish("machine", machine.description())
    if failed := [name for name in chosen if not succeeds(name)]:
        sys.exit(f"To repeat those that failed: python bench/run.py {' '.join(failed)}")


if __name__ == "__main__":
    main()
