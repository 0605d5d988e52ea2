"""Rewrites, in docs/platforms.md, the operator table's columns for the platforms of some builds."""

import argparse
import json
import os
import pathlib
import subprocess
import sys
from collections.abc import Iterable

ROOT = pathlib.Path(__file__).resolve().parents[1]
PAGE = ROOT / "docs/platforms.md"
BEGIN, END = "<!-- tools/operator_table.py writes this table. -->\n", "<!-- End of table. -->\n"
TITLES = {
    "cpu": "CPU",
    "nvidia": "NVIDIA",
    "iluvatar": "Iluvatar",
    "metax": "MetaX",
    "moore": "Moore",
    "hygon": "Hygon",
    "cambricon": "Cambricon",
    "ascend": "Ascend",
    "aten": "PyTorch",
}

Provider = tuple[str, str, int, str]
# For each platform, the cell of each operator that it has.
Columns = dict[str, dict[str, str]]


def columns_of(providers: Iterable[Provider]) -> Columns:
    """PyTorch's provider is the same on every platform, so it has a column of its own.

    oneDNN's and cuDNN's are left out, so that a column is the same with and without them.
    """
    indices: dict[str, dict[str, dict[int, None]]] = {}
    for operator, platform, index, name in providers:
        if name in ("onednn", "cudnn"):
            continue
        column = indices.setdefault("aten" if name.startswith("aten") else platform, {})
        column.setdefault(operator, {})[index] = None
    return {
        platform: {operator: ", ".join(map(str, cell)) for operator, cell in column.items()}
        for platform, column in indices.items()
    }


def read_table() -> Columns:
    lines = PAGE.read_text().partition(BEGIN)[2].partition(END)[0].strip().splitlines()
    rows = [[cell.strip(" `") for cell in line.split("|")[1:-1]] for line in lines[2:]]
    return {
        platform: {row[0]: row[at] for row in rows if row[at]}
        for at, platform in enumerate(TITLES, 1)
    }


def write_table(columns: Columns) -> None:
    operators = sorted({operator for column in columns.values() for operator in column})
    rows = [["Operator", *TITLES.values()], ["---"] * (1 + len(TITLES))]
    rows += [[f"`{name}`", *(columns[key].get(name, "") for key in TITLES)] for name in operators]
    table = "".join(f"| {' | '.join(row)} |\n" for row in rows)
    before, _, rest = PAGE.read_text().partition(BEGIN)
    PAGE.write_text(f"{before}{BEGIN}\n{table}\n{END}{rest.partition(END)[2]}")


def providers_of(build: pathlib.Path) -> list[Provider]:
    package = build / "python"
    if not (package / "infini/ops").is_dir():
        sys.exit(f"{build} has no python/infini/ops; expected a build with the Python bindings")
    script = "import json; from infini import ops; print(json.dumps(ops.providers()))"
    environment = {**os.environ, "PYTHONPATH": str(package)}
    printed = subprocess.check_output([sys.executable, "-c", script], env=environment)
    return [tuple(provider) for provider in json.loads(printed)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("builds", nargs="+", type=pathlib.Path, help="each with every operator")
    columns = read_table()
    for build in parser.parse_args().builds:
        columns |= columns_of(providers_of(build))
    write_table(columns)


if __name__ == "__main__":
    main()
