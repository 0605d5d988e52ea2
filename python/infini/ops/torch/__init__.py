"""InfiniOps in PyTorch models::

    from infini.ops.torch import accelerate

    model = accelerate(model)

Importing this also registers every operator as `torch.ops.infini.NAME`.
"""

from infini.ops.torch import library
from infini.ops.torch.models import accelerate, refresh, restore
from infini.ops.torch.reports import Report, report

__all__ = ["Report", "accelerate", "refresh", "report", "restore"]

library.register()
