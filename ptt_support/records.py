"""Rows of results that are typed, and are still the dictionaries that JSON stores."""

import inspect
from types import UnionType
from typing import Any, dataclass_transform, get_args, get_origin

from ptt_support.errors import brief

_KINDS = {
    str: "text",
    int: "a whole number",
    float: "a number",
    bool: "true or false",
    list: "a list",
    dict: "an object",
}


@dataclass_transform(kw_only_default=True)
class Record(dict[str, Any]):
    """Each annotated field is both `row.score` and `row["score"]`.

    A field with the default None may be left out. It then has no key, and its attribute is None.
    """

    def __init_subclass__(cls) -> None:
        for name in inspect.get_annotations(cls):
            setattr(cls, name, _field(name))


def _field(name: str) -> property:
    def get(row: Record) -> Any:
        return row.get(name)

    def put(row: Record, value: Any) -> None:
        row[name] = value

    return property(get, put)


def typed(value: Any, kind: Any, name: str) -> Any:
    """JSON from outside as this type, with its `Record`s made. A ValueError names what is wrong."""
    if isinstance(kind, UnionType):  # of one type and None
        return None if value is None else typed(value, get_args(kind)[0], name)
    if kind is Any:
        return value
    outer = get_origin(kind) or kind
    plain = dict if issubclass(outer, Record) else outer
    allowed = (int, float) if plain is float else (plain,)
    if type(value) not in allowed:
        fault = "is missing" if value is None else f"must be {_KINDS[plain]}, not {brief(value)}"
        raise ValueError(f"{name} {fault}")
    if outer is list:
        return [typed(each, get_args(kind)[0], f"{name}[{n}]") for n, each in enumerate(value)]
    if outer is dict:
        return {key: typed(each, get_args(kind)[1], f"{name}.{key}") for key, each in value.items()}
    if plain is not dict:
        return value
    fields = {
        key: typed(value.get(key), inner, f"{name}.{key}".lstrip("."))
        for key, inner in inspect.get_annotations(kind).items()
    }
    return kind({key: each for key, each in fields.items() if key in value})
