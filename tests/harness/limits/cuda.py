from harness.limits import Limits


def of(operator, platform, provider):
    if provider.startswith("aten") or platform not in (
        "nvidia",
        "iluvatar",
        "metax",
        "moore",
        "hygon",
    ):
        return None
    is_product = operator in ("gemm", "linear", "matmul")
    declines_float64 = platform == "iluvatar" or (is_product and platform != "nvidia")
    return Limits(
        declined_dtypes=("float64",) if declines_float64 else (),
        fused_gelu_error=2**-11 if provider == "cublaslt_gelu" else 0,
    )
