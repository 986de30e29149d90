"""The upgrades of a grading's files from format version 1, which `upgrades.py` takes in.

Those grades were played on the grids that training meets, and by submissions that could disturb
each other. So each is graded again if its submission is still there.
"""

from collections.abc import Callable
from pathlib import Path
from typing import Any

Json = dict[str, Any]
_MOST_REGRET = 0.5


def _grading(record: Json) -> Json:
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
        "obsolete": 1,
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


FROM_VERSION_1: dict[str, Callable[[Json], Json]] = {"grading": _grading, "grade": _grade}
