"""Measuring agents: exact analysis and tournaments."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evaluate.analysis import analyse
    from evaluate.tournament import run_tournament

__all__ = ["analyse", "run_tournament"]

# Imported on demand, so that each command loads only what it uses.
_HOMES = {"analyse": "evaluate.analysis", "run_tournament": "evaluate.tournament"}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(_HOMES[name]), name)
