"""Prints this build's version, instruction set, threads and operators."""

import signal

from infini import ops


def provider_table() -> list[list[str]]:
    """A row for each operator and a column for each platform, under a row of headings."""
    cells: dict[str, dict[str, list[str]]] = {}
    for operator, platform, index, name in ops.providers():
        cells.setdefault(operator, {}).setdefault(platform, []).append(f"{index} {name}")
    platforms = list(dict.fromkeys(platform for row in cells.values() for platform in row))
    return [["operator", *platforms]] + [
        [operator, *(", ".join(row.get(platform, ["-"])) for platform in platforms)]
        for operator, row in sorted(cells.items())
    ]


def main() -> None:
    print(f"InfiniOps {ops.__version__}")
    if hasattr(ops, "cpu_isa"):
        print(f"ISA: {ops.cpu_isa()} (this machine has {', '.join(ops.cpu_isas())})")
        print(f"Threads: {ops.num_threads()}")
    print("\nProviders, as index and name, the preferred one first:\n")
    table = provider_table()
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    for row in table:
        print("  ".join(map(str.ljust, row, widths)).rstrip())


if __name__ == "__main__":
    # As other commands do, end quietly when a reader such as `head` has had enough.
    signal.signal(signal.SIGPIPE, signal.SIG_DFL)
    main()
