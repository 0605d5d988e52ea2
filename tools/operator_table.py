"""Updates docs/support.md with the operators and platforms of the `infini.ops` that it imports."""

import re

import generated_page
from infini import ops
from infini.ops.declarations import DECLARATIONS
from operator_groups import groups

COLUMN_OF = {
    "cpu": "CPU",
    "nvidia": "NVIDIA",
    **dict.fromkeys(("iluvatar", "metax", "moore", "hygon"), "Other GPUs"),
    "cambricon": "Cambricon",
    "ascend": "Ascend",
    "aten": "Through PyTorch",
}
COLUMNS = [*dict.fromkeys(COLUMN_OF.values())]

# For each column, the cell of each operator.
Cells = dict[str, dict[str, str]]


def cell(indices: list[int]) -> str:
    if indices == [0]:
        return "✓"
    return f"✓ {', '.join(map(str, indices))}" if indices else "–"


def cells_of_this_build() -> Cells:
    """PyTorch's provider is the same on every platform, so it has a column of its own.

    oneDNN's and cuDNN's are left out, so that a column is the same with and without them.
    """
    indices: dict[str, dict[str, dict[int, None]]] = {}
    for operator, platform, index, name in ops.providers():
        if name not in ("onednn", "cudnn"):
            column = COLUMN_OF["aten" if name.startswith("aten") else platform]
            indices.setdefault(column, {}).setdefault(operator, {})[index] = None
    return {
        column: {operator: cell([*found.get(operator, ())]) for operator in DECLARATIONS}
        for column, found in indices.items()
    }


def parse(text: str) -> Cells:
    rows = [line[2:-2].split(" | ") for line in text.splitlines() if line.startswith("| `")]
    return {
        column: {name: row[at] for row in rows for name in re.findall(r"\w+", row[0])}
        for at, column in enumerate(COLUMNS, 1)
    }


def render(cells: Cells) -> str:
    """Operators of one group that have the same cells are in one row."""
    parts = []
    for title, names in groups().items():
        alike: dict[tuple[str, ...], list[str]] = {}
        for name in names:
            row = tuple(cells[column].get(name, cell([])) for column in COLUMNS)
            alike.setdefault(row, []).append(f"`{name}`")
        rows = ([", ".join(operators), *row] for row, operators in alike.items())
        parts += [f"## {title}", generated_page.table(["Operators", *COLUMNS], rows)]
    return "\n\n".join(parts)


def rewrite(text: str) -> str:
    built = cells_of_this_build()
    return render({column: old | built.get(column, {}) for column, old in parse(text).items()})


if __name__ == "__main__":
    generated_page.update("docs/support.md", rewrite, __doc__)
