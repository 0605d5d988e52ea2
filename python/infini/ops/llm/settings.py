"""Values from a JSON file or from GGUF metadata. Every complaint names the file and the key."""

import dataclasses
import json
import math
import pathlib
import reprlib
from collections.abc import Callable, Collection, Mapping
from typing import Any, NoReturn

REQUIRED: Any = object()


@dataclasses.dataclass
class Settings:
    """A key that is missing takes the default, if there is one."""

    path: pathlib.Path
    values: Mapping[str, Any]
    prefix: str = ""
    asked_for: set[str] = dataclasses.field(default_factory=set)
    assumed_sizes: list[str] = dataclasses.field(default_factory=list)

    def refuse(self, key: str, expected: str) -> NoReturn:
        found = reprlib.repr(self.values[key]) if key in self.values else "missing"
        raise ValueError(f"{self.path}: {self.prefix}{key} is {found}; expected {expected}")

    def get(self, key: str, default: Any, is_valid: Callable[[Any], bool], expected: str) -> Any:
        self.asked_for.add(key)
        value = self.values.get(key, default)
        if value is REQUIRED or (value is not default and not is_valid(value)):
            self.refuse(key, expected)
        return value

    def size(self, key: str, default: int = REQUIRED) -> int:
        if key not in self.values:
            self.assumed_sizes.append(f"{self.prefix}{key} = {default}")
        return int(self.get(key, default, is_size, "a whole number above 0, such as 64"))

    def optional_size(self, key: str, default: int | None = None) -> int | None:
        """Null is None, whatever the default."""
        if key not in self.values:
            return default
        return None if self.values[key] is None else self.size(key)

    def at_most(self, key: str, most: int, default: int = REQUIRED) -> int:
        size = self.size(key, default)
        return size if size <= most else self.refuse(key, f"at most {most}")

    def divisor(self, key: str, total: int, default: int) -> int:
        size = self.size(key, default)
        return size if total % size == 0 else self.refuse(key, f"a divisor of {total}")

    def number(self, key: str, default: float = REQUIRED) -> float:
        return float(self.get(key, default, is_number, "a number that is not negative"))

    def positive(self, key: str, default: float = REQUIRED) -> float:
        return self.number(key, default) or self.refuse(key, "a number above 0")

    def optional_positive(self, key: str, default: float | None = None) -> float | None:
        if key not in self.values:
            return default
        return None if self.values[key] is None else self.positive(key)

    def positives(self, key: str, count: int) -> list[float]:
        def is_valid(value: Any) -> bool:
            is_list = type(value) is list and len(value) == count
            return is_list and all(is_number(item) and item > 0 for item in value)

        return list(self.get(key, REQUIRED, is_valid, f"a list of {count} numbers above 0"))

    def flag(self, key: str, default: bool) -> bool:
        return bool(self.get(key, default, lambda value: type(value) is bool, "true or false"))

    def text(self, key: str) -> str:
        return str(self.get(key, REQUIRED, lambda value: type(value) is str, "text"))

    def choice(self, key: str, choices: Collection[str], default: str = REQUIRED) -> str:
        expected = f"one of {', '.join(choices)}"
        return str(self.get(key, default, list(choices).__contains__, expected))

    def items(self, key: str, kind: type) -> list[Any]:
        def is_valid(value: Any) -> bool:
            return type(value) is list and all(type(item) is kind for item in value)

        return list(self.get(key, REQUIRED, is_valid, f"a list of {kind.__name__}"))

    def tokens(self, key: str, default: int | None = None) -> list[int]:
        """One token's id, a list of them, or none."""
        value = self.values.get(key, default)
        tokens = value if type(value) is list else [] if value is None else [value]
        if any(type(token) is not int for token in tokens):
            self.refuse(key, "a token's id, such as 2, or a list of them")
        return tokens

    def either(self, key: str, other: str) -> str:
        """Which of a setting's two names to read."""
        return key if key in self.values else other

    def section(self, key: str) -> "Settings":
        values = self.get(key, None, lambda value: type(value) is dict, "an object")
        return Settings(self.path, values or {}, f"{self.prefix}{key}.")

    def require_neutral(self, neutral_values: Mapping[str, Any]) -> None:
        """For what we lack: each key must be absent, null, or the value that switches it off."""
        for key, neutral in neutral_values.items():
            self.asked_for.add(key)
            if self.values.get(key) not in (None, neutral):
                self.refuse(key, f"{json.dumps(neutral)}, as nothing else is supported")


def is_size(value: Any) -> bool:
    return type(value) is int and 0 < value < 2**31


def is_number(value: Any) -> bool:
    return type(value) in (int, float) and 0 <= value < math.inf


def read_json(path: pathlib.Path) -> Settings:
    try:
        values = json.loads(path.read_bytes())
    except ValueError as error:
        raise ValueError(f"{path} is not valid JSON: {error}") from None
    if type(values) is not dict:
        raise ValueError(f"{path} holds {reprlib.repr(values)}; expected a JSON object")
    return Settings(path, values)
