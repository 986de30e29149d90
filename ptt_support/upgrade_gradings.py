"""The upgrades of a grading's files from format version 1, which `upgrades.py` takes in."""

from collections.abc import Callable
from typing import Any

FROM_VERSION_1: dict[str, Callable[[dict[str, Any]], dict[str, Any]]] = {}
