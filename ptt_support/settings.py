"""Typed settings, read alike from flags, TOML files, agent specs and Python calls.

A setting is a dataclass field such as `episodes: Annotated[int, Option("games to play", low=1)]`.
"""

import dataclasses
import math
import numbers
import os
import re
import types
import typing
from collections.abc import Iterable
from decimal import Decimal
from typing import Any, Literal

from ptt_support.errors import PttError, brief, unknown

LARGEST_COUNT = 2**63 - 1
# 1.000 is left out: it means one to some and a thousand to others.
_COUNT = re.compile(r"[+-]?(\d{1,3}(,\d{3})+|\d+(_\d+)*(\.0|(\.\d+)?[eE][+-]?\d{1,3})?)", re.ASCII)
_TRUTHS = {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}


@dataclasses.dataclass(frozen=True)
class Option:
    help: str
    low: float | None = None
    high: float | None = None
    positional: bool = False


@dataclasses.dataclass(frozen=True)
class Setting:
    name: str
    kind: Any  # the type, without `| None`
    optional: bool
    option: Option
    default: Any

    def read(self, value: Any) -> Any:
        """`value` as this setting's type, within its limits."""
        if value is None and self.optional:
            return None
        value = _convert(value, self.kind, self.name)
        for item in value if isinstance(value, tuple) else [value]:
            if self.option.low is not None and item < self.option.low:
                raise PttError(f"{self.name} must be at least {self.option.low:,}, not {item:,}")
            if self.option.high is not None and item > self.option.high:
                raise PttError(f"{self.name} must be at most {self.option.high:,}, not {item:,}")
        return value


def settings_of(cls: type) -> dict[str, Setting]:
    """The fields of a dataclass that carry an `Option`."""
    if not dataclasses.is_dataclass(cls):
        return {}
    hints = typing.get_type_hints(cls, include_extras=True)
    settings = {}
    for field in dataclasses.fields(cls):
        arguments = typing.get_args(hints[field.name])
        if len(arguments) < 2 or not isinstance(arguments[1], Option):
            continue
        kind, option = arguments[:2]
        optional = typing.get_origin(kind) in (types.UnionType, typing.Union)
        if optional:
            kind = typing.get_args(kind)[0]
        settings[field.name] = Setting(field.name, kind, optional, option, field.default)
    return settings


class Checked:
    """A dataclass whose settings are converted and checked when it is made."""

    def __post_init__(self) -> None:
        for name, setting in settings_of(type(self)).items():
            object.__setattr__(self, name, setting.read(getattr(self, name)))


def known_keys(values: dict[str, Any], names: Iterable[str], kind: str) -> dict[str, Any]:
    """`values` with hyphens in its keys as underscores; any key outside `names` is refused."""
    known = list(names)
    result = {}
    for key, value in values.items():
        name = key.replace("-", "_")
        if name not in known:
            raise unknown(kind, key, known)
        if name in result:
            raise PttError(f"{kind} {name!r} is given twice")
        result[name] = value
    return result


def read_count(value: Any, name: str, low: int | None = None) -> int:
    """A whole number, which may be written as 1e6, 1_000_000 or 1,000,000."""
    number = None
    if isinstance(value, str) and _COUNT.fullmatch(value.strip()):
        number = Decimal(value.strip().replace(",", "").replace("_", ""))
    elif isinstance(value, numbers.Integral) and not isinstance(value, bool):
        number = Decimal(int(value))
    elif isinstance(value, float) and math.isfinite(value):
        number = Decimal(value)
    if number is None or number != number.to_integral_value():
        raise PttError(f"{name} must be a whole number such as 1000 or 1e6, not {brief(value)}")
    if number.copy_abs() > LARGEST_COUNT:
        raise PttError(f"{name} is too large: {brief(value)}")
    if low is not None and number < low:
        raise PttError(f"{name} must be at least {low:,}, not {int(number):,}")
    return int(number)


def read_choice(value: Any, choices: Iterable[str], name: str) -> str:
    if not isinstance(value, str) or value not in choices:
        raise unknown(name, value, choices)
    return value


def _read_float(value: Any, name: str) -> float:
    try:
        if not isinstance(value, bool) and math.isfinite(float(value)):
            return float(value)
    except (TypeError, ValueError, OverflowError):
        pass
    raise PttError(f"{name} must be a number, not {brief(value)}")


def _convert(value: Any, kind: Any, name: str) -> Any:
    if kind is int:
        return read_count(value, name)
    if kind is float:
        return _read_float(value, name)
    if kind is bool:
        word = (brief(value) if isinstance(value, int) else str(value)).lower()
        if word not in _TRUTHS:
            raise PttError(f"{name} must be true or false, not {brief(value)}")
        return _TRUTHS[word]
    if kind is str:
        if not isinstance(value, str | os.PathLike) or "\0" in str(value):
            raise PttError(f"{name} must be text, not {brief(value)}")
        return os.fspath(value)
    if typing.get_origin(kind) is Literal:
        return read_choice(value, typing.get_args(kind), name)
    if typing.get_origin(kind) is tuple:
        items = value if isinstance(value, list | tuple) else [value]
        return tuple(_convert(item, typing.get_args(kind)[0], name) for item in items)
    return value
