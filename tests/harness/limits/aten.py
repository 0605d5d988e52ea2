import importlib

from harness.limits import Limits


def of(operator, platform, provider):
    if not provider.startswith("aten"):
        return None
    # As docs/platforms/pytorch.md has users do: load PyTorch, and keep its sums and attention's
    # weights in float32. The switch for FlashAttention also holds on the CPU.
    cuda = importlib.import_module("torch").backends.cuda
    cuda.matmul.allow_fp16_reduced_precision_reduction = False
    cuda.matmul.allow_bf16_reduced_precision_reduction = False
    cuda.enable_flash_sdp(False)
    cuda.enable_mem_efficient_sdp(False)
    cuda.enable_cudnn_sdp(False)
    return Limits(
        runs_vendor_gelu=lambda dtype, approximate: provider == "aten_gelu",
        bits_follow_layout=True,
        overflows_early=True,
    )
