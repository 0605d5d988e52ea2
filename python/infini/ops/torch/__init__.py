"""InfiniOps in PyTorch models::

    from infini.ops.torch import accelerate

    model = accelerate(model)

Importing this also registers every operator as `torch.ops.infini.NAME`.
"""

from infini.ops.torch import library
from infini.ops.torch.models import accelerate, refresh, restore
from infini.ops.torch.reports import Report, report
from infini.ops.torch.verification import Verification, verify

__all__ = ["Report", "Verification", "accelerate", "refresh", "report", "restore", "verify"]

library.register()
