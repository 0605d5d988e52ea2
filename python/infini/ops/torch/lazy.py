"""Tensors that our kernels read in a compact form, and that any other code can still use."""

from typing import Any

import torch
from torch import Tensor
from torch.utils._pytree import tree_map_only


class Lazy(Tensor):
    __torch_function__ = torch._C._disabled_torch_function_impl  # type: ignore[assignment]

    def value(self) -> Tensor:
        """The plain tensor that it stands for."""
        raise NotImplementedError

    @classmethod
    def __torch_dispatch__(cls, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:  # type: ignore[override]
        args, kwargs = tree_map_only(Lazy, lambda one: one.value(), (args, kwargs or {}))
        return func(*args, **kwargs)
