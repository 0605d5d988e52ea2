"""Imports the module named by the argument first, checks that both libraries then work, and prints
the path of their one OpenMP runtime."""

import importlib
import pathlib
import re
import sys

first = importlib.import_module(sys.argv[1])
assert first.__name__ == "torch" or "torch" not in sys.modules
torch, ops = importlib.import_module("torch"), importlib.import_module("infini.ops")

x, y = torch.randn(300, 300), torch.empty(300, 300)
ops.gemm(x, x, y)
torch.testing.assert_close(y, x @ x, rtol=1e-4, atol=1e-4)

mapped = pathlib.Path("/proc/self/maps").read_text()
runtimes = set(re.findall(r"/\S*/lib[gi]?omp\S*", mapped))
assert len(runtimes) == 1, runtimes
print(*runtimes)
