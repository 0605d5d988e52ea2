from harness.limits import Limits


def of(operator, platform, provider):
    if (platform, provider) == ("cambricon", "cnnl"):
        return Limits(
            declined_dtypes=("bfloat16", "float64"),
            runs_vendor_gelu=lambda dtype, approximate: True,
        )
    if (platform, provider) != ("cambricon", "native"):
        return None
    return Limits(
        declined_dtypes=() if operator == "add" else ("float64",),
        declined_activations=("relu", "silu"),
    )
