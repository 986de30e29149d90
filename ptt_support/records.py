"""Rows of results that are typed, and are still the dictionaries that JSON stores."""

import inspect
from typing import Any, dataclass_transform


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
