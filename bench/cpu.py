"""Compares the operators with those of PyTorch, NumPy, ONNX Runtime and llama.cpp, on the CPU."""

import argparse
import importlib
import pkgutil
import re
import sys

import cpu_results
import suites
from case import Case
from cpu_results import Result
from timing import best_seconds, start_workers


def all_cases() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    return [case for name in names for case in importlib.import_module(f"suites.{name}").CASES]


def measure(cases: list[Case], hold_to_avx2: bool) -> tuple[str, list[Result], list[str]]:
    """The libraries' set-up, the results, and the cases in which a library's process died."""
    pending, results, failed = cases[::-1], [], []
    while pending:
        with start_workers(hold_to_avx2) as workers:
            setup = "\n".join(f"- {one.description}" for one in workers if one.description)
            print(setup)
            while pending:
                case = pending.pop()
                try:
                    results.append(Result.of(case, best_seconds(workers, case)))
                except EOFError:
                    failed.append(f"{case.group}: {case}")
                    break
                print("{:38} {:52} {:>12} {:>32} {:>7}  {}".format(*results[-1].row()), flush=True)
    return setup, results, failed


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the cases that match; write nothing")
    parser.add_argument("--avx2", action="store_true", help="hold all to AVX2; write nothing")
    options = parser.parse_args()

    cases = [
        case for case in all_cases() if re.search(options.pattern or "", f"{case.group} {case}")
    ]
    if not cases:
        parser.error(f"no case matches {options.pattern}")
    setup, results, failed = measure(cases, options.avx2)
    if options.pattern or options.avx2:
        print(f"\n{cpu_results.summary(results)}")
    else:
        cpu_results.publish(setup, results, failed)
    if failed:
        sys.exit("\n".join(["These cases failed:", *failed]))


if __name__ == "__main__":
    main()
