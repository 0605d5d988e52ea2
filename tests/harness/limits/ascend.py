from harness.limits import Limits


def of(operator, platform, provider):
    if provider != "aclnn":
        return None
    return Limits(
        declined_dtypes=() if operator == "add" else ("float64",),
        runs_vendor_gelu=lambda dtype, approximate: True,
        declined_activations=("relu", "silu"),
        activates_in_second_step=True,
    )
