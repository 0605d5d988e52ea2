"""Races PyTorch, NumPy, ONNX Runtime and llama.cpp on the CPU, and updates the docs' figures."""

import argparse
import importlib
import pkgutil
import re

import suites
from case import Case
from race import Racer, race, racers
from report import DOCS, publish, table
from results import HEADINGS, Result, plot, summary


def all_cases() -> list[Case]:
    names = [module.name for module in pkgutil.iter_modules(suites.__path__)]
    return [case for name in names for case in importlib.import_module(f"suites.{name}").CASES]


def measure(field: list[Racer], case: Case) -> Result:
    result = Result(case, race(field, case))
    print("{:25} {:52} {:>12} {:>32} {:>6}  {}".format(*result.row()), flush=True)
    return result


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pattern", nargs="?", help="run only the cases that match; write nothing")
    parser.add_argument("--avx2", action="store_true", help="hold all to AVX2; write nothing")
    options = parser.parse_args()

    cases = [
        case for case in all_cases() if re.search(options.pattern or "", f"{case.group} {case}")
    ]
    with racers(options.avx2) as field:
        setup = "\n".join(f"- {racer.description}" for racer in field if racer.description)
        print(setup)
        results = [measure(field, case) for case in cases]
    print(f"\n{summary(results)}")
    if not options.pattern and not options.avx2:
        publish("performance.md", "summary", f"{setup}\n\n{summary(results)}")
        publish("performance/cpu.md", "cases", table(HEADINGS, map(Result.row, results)))
        plot(results, DOCS / "performance/ratios.png")


if __name__ == "__main__":
    main()
