"""One rank of a model that transformers shards: it must run our kernels, and change no token."""

import sys

import torch
import transformers
from harness.models import StockCalls, batch, outputs
from infini.ops.torch import accelerate, report, restore
from torch.testing import assert_close


def load(**options):
    return transformers.AutoModelForCausalLM.from_pretrained(sys.argv[1], **options)


def tokens(model):
    return model.generate(**batch(), max_new_tokens=6, min_new_tokens=6, do_sample=False)


whole, sharded = load(), accelerate(load(tp_plan="auto"))
weight = sharded.model.layers[0].mlp.up_proj.weight
assert getattr(weight, "_local_tensor", weight).shape == (24, 32)
with StockCalls() as calls:
    assert_close(outputs(sharded), outputs(whole), rtol=1e-4, atol=1e-4)
assert (calls.ours["linear"], calls.ours["scaled_dot_product_attention"]) == (15, 2), calls.ours
assert sum(entry.detail == "linear" for entry in report(sharded).replaced.values()) == 15
assert torch.equal(tokens(sharded), tokens(whole))
with StockCalls() as calls:
    assert torch.equal(tokens(restore(sharded)), tokens(whole))
assert not calls.ours
print("agrees")
torch.distributed.destroy_process_group()
