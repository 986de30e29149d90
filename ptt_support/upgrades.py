"""Brings a file of an older format up to today's, as it is read. No other module knows of the past.

The file itself is left as it is. Where its results cannot serve today's figures, the upgrade marks
its record as `OBSOLETE`. A resumed job then keeps a copy of those results, and does the work again.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from ptt_support import upgrade_gradings

FORMAT_VERSION = 2
OBSOLETE = "obsolete"  # the key under which such a record has the version that it was stored in

Json = dict[str, Any]
Arrays = dict[str, np.ndarray[Any, Any]]


def upgrade_record(record: Json) -> Json:
    if record["version"] == FORMAT_VERSION:
        return record
    upgrade = _FROM_VERSION_1.get(record["format"], dict)
    return upgrade(record) | {"version": FORMAT_VERSION}


def upgrade_arrays(record: Json, arrays: Arrays) -> Arrays:
    """`record` is the one that was stored with the arrays, before its own upgrade."""
    if record["version"] == 1 and record["format"] == "td checkpoint":
        return {"unsettled samples": np.array(0)} | arrays
    return arrays


def _run(record: Json) -> Json:
    """The earliest runs did not count their samples, and their TD had no choice of features."""
    added: Json = {"samples": None}
    if record["algorithm"] == "td":
        added["features"] = "none"
    return {"samples": None} | record | {"config": added | record["config"]}


def _checkpoint(record: Json) -> Json:
    return _run(record) | {"inputs": {"grid file or opponent": record["inputs"]}}


def _sweep(record: Json) -> Json:
    """It compared its settings on the test grids."""
    return {"config": {}} | record | {OBSOLETE: 1}


_FROM_VERSION_1: dict[str, Callable[[Json], Json]] = {
    "run": _run,
    "td weights": _run,
    "td checkpoint": _checkpoint,
    "td-net checkpoint": _checkpoint,
    "ppo checkpoint": _checkpoint,
    "sweep": _sweep,
    **upgrade_gradings.FROM_VERSION_1,
}
