"""TorchScript compiles an accelerated model's stock code. It needs a PyTorch that still has it."""

import sys

import torch
from infini.ops.torch import accelerate, report
from torch import nn

if not hasattr(torch.jit, "script"):
    print(f"PyTorch {torch.__version__} has no TorchScript.")
    sys.exit()

model, x = nn.Sequential(nn.Linear(4, 8), nn.GELU(), nn.LayerNorm(8)).eval(), torch.randn(3, 4)
expected = model(x)
assert torch.equal(torch.jit.script(accelerate(model))(x), expected)
assert len(report(model).replaced) == 4
