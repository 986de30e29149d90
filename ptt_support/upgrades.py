"""Brings a file of an older format up to today's, as it is read. No other module knows of the past.

The file itself is left as it is. Where its results cannot serve today's figures, the upgrade marks
its record as `OBSOLETE`. A resumed job then keeps a copy of those results, and does the work again.
"""

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

FORMAT_VERSION = 2
OBSOLETE = "obsolete"  # the key under which such a record has the version that it was stored in
_MOST_REGRET = 0.5
_HAD_A_BENCHMARK = (
    "probabilistic",
    "probabilistic-3x4",
    "probabilistic-4x4",
    "probabilistic-4x4-4",
)
_SHIPPED_NETWORK = re.compile(r"(?<![\w/.-])(ppo|td-net)(?![\w/.=-])")  # in an agent's spec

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
    """Against a shipped network, its digest covered the weights of other games too."""
    opponents = str(record["config"].get("opponent"))
    digest = None if _SHIPPED_NETWORK.search(opponents) else record["inputs"]
    return _run(record) | {"inputs": {"grid file or opponent": digest}}


def _sweep(record: Json) -> Json:
    """It compared its settings on the test grids."""
    return {"config": {}} | record | {OBSOLETE: 1}


def _tournament(record: Json) -> Json:
    """Its agents had other fingerprints, and it played on the grids that training met first."""
    config = {"openings": 0} | record["config"]  # the earliest had no openings
    return record | {"config": config, OBSOLETE: 1}


def _tournament_part(record: Json) -> Json:
    """Its games are kept under keys that no tournament asks for."""
    entries = [[f"format 1 {key}", *rest] for key, *rest in record["entries"]]
    return record | {"entries": entries}


def _report(record: Json) -> Json:
    """Its one fingerprint cannot show that the agents are the same. The earliest had no config."""
    return {"config": {}} | record | {OBSOLETE: 1}


def _entry(record: Json) -> Json:
    """Its files were found without being named.

    On a game with odds and no benchmark, it was measured on grids that are for training.
    """
    added: Json = {"options": {}, "import_path": [], "control": None, "random": None}
    main = str(record["code"]).partition(":")[0]
    include = [name for name in record["files"] if name != main]
    record = added | record | {"config": {"include": include} | record["config"]}
    game = record["game"]
    if game in _HAD_A_BENCHMARK or game.startswith("classic") or record["config"].get("validation"):
        return record
    return record | {"versions": record["versions"] | {"test_sets": 0}, OBSOLETE: 1}


def _grading(record: Json) -> Json:
    """It played on the grids that training meets, and its submissions could disturb each other."""
    downloads = []
    rows = {}
    for origin in record.get("origins", ()):
        download = _download_of(origin, record["config"]["dir"])
        downloads.append(download)
        for entry in origin["entries"].values():
            known = {key: entry.get(key) or "" for key in ("digest", "student", "id", "note")}
            rows[entry["row"]] = known | {"download": download["path"], "late": entry.get("late")}
    return {
        "format": record["format"],
        OBSOLETE: 1,
        "config": record["config"],
        "inputs": {},
        "revision": 1,
        "references": {},
        "downloads": downloads or [_as_typed(record["config"]["dir"])],
        "rows": rows,
    }


def _download_of(origin: Json, last_typed: str) -> Json:
    paths = origin["paths"]
    if origin["inode"] is None:
        return _as_typed(paths[0] if paths else last_typed)
    return {"path": paths[-1], "relative_path": paths[0]}


def _as_typed(typed: str) -> Json:
    """The earliest gradings did not store where the path was typed: beside them, or else here."""
    path = Path(typed).expanduser()
    return {"path": str(".." / path), "relative_path": str(path.absolute())}


def _grade(record: Json) -> Json:
    """Its fingerprint mixed the files with the settings, so it no longer tells the files."""
    grade: Json = record | {"fingerprint": "", "revision": 0}
    if "mishaps" in grade:
        grade["failures"] = grade.pop("mishaps")
    for key in ("regret", "regret_margin"):
        if grade.get(key):
            grade[key] = min(grade[key], _MOST_REGRET)
    return grade


_FROM_VERSION_1: dict[str, Callable[[Json], Json]] = {
    "run": _run,
    "td weights": _run,
    "td checkpoint": _checkpoint,
    "td-net checkpoint": _checkpoint,
    "ppo checkpoint": _checkpoint,
    "sweep": _sweep,
    "tournament": _tournament,
    "tournament part": _tournament_part,
    "report": _report,
    "entry": _entry,
    "grading": _grading,
    "grade": _grade,
}
