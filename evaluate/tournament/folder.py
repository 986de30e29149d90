"""What a tournament's folder holds, and the record by which it is recognised and resumed."""

import hashlib
from pathlib import Path
from typing import Any

from evaluate.tournament.config import FIXED
from evaluate.tournament.reports import REPORT_FILES
from evaluate.tournament.store import LOGS, PARTS, parts_in
from ptt_env.grids.source import GridSource
from ptt_support.errors import PttError
from ptt_support.flags import read_settings
from ptt_support.folders import Contents, file_name, folder_to_resume, refuse_changes
from ptt_support.storage import holds, read_record, reading

SETUP_FILE = "tournament.json"
_BEFORE_OPENINGS = {"openings": 0}  # for a tournament that was stored without this setting


def _written(folder: Path) -> list[Path]:
    if not holds(setup := folder / SETUP_FILE, "tournament"):
        return []
    labels = read_record(setup, "tournament").get("entrants", ())
    logs = (folder / LOGS / f"{file_name(label)}.log" for label in labels)
    return [setup, *(folder / name for name in REPORT_FILES), *parts_in(folder), *logs]


CONTENTS = Contents((SETUP_FILE, *REPORT_FILES, PARTS, LOGS), _written)


def digest_of_grids(source: GridSource) -> str:
    return hashlib.sha256(b"" if source.pool is None else source.pool.tobytes()).hexdigest()


def with_stored_settings(
    flags: type, setup_file: str, kind: str, given: dict[str, Any]
) -> dict[str, Any]:
    """For `--resume`: the stored settings stand in for those that are not given again."""
    folder = folder_to_resume(given.get("out"), kind)
    with reading(file := folder / setup_file):
        stored = read_settings(flags, read_record(file, kind)["config"], str(file))
    per_call = {"workers": None, "scheduler": None, "json": False}
    return _BEFORE_OPENINGS | stored | per_call | given | {"out": str(folder)}


def read_setup(folder: Path, setup: dict[str, Any]) -> dict[str, Any]:
    """The agents' fingerprints and the scoring, once it is clear that the games are the same."""
    with reading(folder / SETUP_FILE):
        before = read_record(folder / SETUP_FILE, "tournament")
        fixed = {key: setup["config"][key] for key in FIXED}
        refuse_changes(folder, _BEFORE_OPENINGS | before["config"], fixed, files=["grid"])
        if before["grids"] != setup["grids"]:
            raise PttError(f"{folder} cannot resume: its grid file has changed")
        return {"entrants": dict(before["entrants"]), "plain": bool(before.get("plain", True))}
