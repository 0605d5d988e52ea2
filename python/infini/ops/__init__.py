"""Operators for LLM inference, on the CPU and on accelerators.

Each operator is a function that writes into an output that the caller allocates::

    infini.ops.gemm(a, b, y)

`python -m infini.ops` lists the operators and devices of this build.
"""

import builtins as _builtins
import typing as _typing

from infini.ops import _native
from infini.ops._native import *  # noqa: F403
from infini.ops._native import version

__version__: str = version()

if not _typing.TYPE_CHECKING:
    # Or a star import would bring the submodules `torch` and `typing` over the caller's own, and
    # our `abs` and `round` over Python's.
    __all__ = [name for name in vars(_native) if name[0] != "_" and not hasattr(_builtins, name)]
