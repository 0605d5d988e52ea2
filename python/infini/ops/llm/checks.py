"""Checks of a caller's arguments. Each error names the argument and its value."""

import numbers
import reprlib
from collections.abc import Collection, Iterable
from typing import Any, NoReturn

import numpy as np


def refuse(name: str, value: object, expected: str) -> NoReturn:
    raise ValueError(f"{name} is {reprlib.repr(value)}; expected {expected}")


def require_number(name: str, value: Any, least: float, most: float, expected: str) -> None:
    if not isinstance(value, numbers.Real) or not least <= float(value) <= most:
        refuse(name, value, expected)


def is_integer(value: object) -> bool:
    return isinstance(value, int | np.integer) and not isinstance(value, bool)


def require_integer(name: str, value: Any, least: int, most: int | None = None) -> int:
    """Gives Python's own, as sums with NumPy's narrow ones overflow."""
    if not is_integer(value) or value < least or (most is not None and value > most):
        span = f"{least} or more" if most is None else f"{least} to {most}"
        refuse(name, value, f"a whole number, {span}")
    return int(value)


def as_tuple(name: str, values: Any) -> tuple[Any, ...]:
    if not isinstance(values, Iterable | None):
        refuse(name, values, "a list")
    return () if values is None else tuple(values)


def require_choice(name: str, value: str, choices: Collection[str]) -> None:
    if value not in choices:
        raise ValueError(f"{name} is {value!r}; expected one of {', '.join(choices)}")
