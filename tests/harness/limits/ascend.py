from harness.limits import Limits


def of(operator, platform, provider):
    if provider not in ("aclnn", "aclnn_gelu"):
        return None
    return Limits(
        declined_dtypes=() if operator == "add" else ("float64",),
        runs_vendor_gelu=lambda dtype, approximate: provider == "aclnn_gelu",
        declined_activations=("relu", "silu"),
    )
