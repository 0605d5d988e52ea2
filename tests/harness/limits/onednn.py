from harness.limits import Limits


def of(operator, platform, provider):
    return Limits(declined_dtypes=("float64",)) if provider == "onednn" else None
