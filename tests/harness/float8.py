"""The codes of an fp8 cache, by ml_dtypes."""

import ml_dtypes
import numpy as np

FLOAT8 = {
    "fp8": ml_dtypes.float8_e4m3fn,
    "fp8_e4m3": ml_dtypes.float8_e4m3fn,
    "fp8_e5m2": ml_dtypes.float8_e5m2,
}


def quantized(x, scale, name):
    largest = float(ml_dtypes.finfo(FLOAT8[name]).max)
    with np.errstate(over="ignore", invalid="ignore"):
        scaled = x.astype("float32") / scale
        codes = np.clip(scaled, -largest, largest).astype(FLOAT8[name]).view("uint8")
    return np.where(np.isnan(scaled), codes | 0x7F, codes)


def dequantized(codes, scale, name):
    with np.errstate(invalid="ignore"):
        return codes.view(FLOAT8[name]).astype("float64") * scale
