"""A small model of PyTorch's own layers, stock and accelerated."""

import copy

import torch
from infini.ops.torch import accelerate
from torch import nn
from torch.testing import assert_close

from harness.models import StockCalls

X = torch.randn(2, 5, 8, generator=torch.Generator().manual_seed(0))


def mlp():
    return nn.Sequential(nn.Linear(8, 12), nn.GELU(), nn.Dropout(), nn.Linear(12, 8))


def pair(stock=None, **options):
    """A model, and an accelerated copy of it."""
    torch.manual_seed(0)
    stock = (mlp() if stock is None else stock).eval()
    for parameter in stock.parameters():
        parameter.normal_(std=0.5)
    return stock, accelerate(copy.deepcopy(stock), **options)


def assert_ours(model, stock, x=X):
    with StockCalls() as calls:
        result = model(x)
    assert not calls.names
    assert_close(result, stock(x))
