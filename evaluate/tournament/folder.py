"""What a tournament's folder holds, and the record by which it is recognised and resumed."""

import hashlib
from pathlib import Path
from typing import Any

from evaluate.tournament.config import FIXED
from evaluate.tournament.reports import REPORT_FILES
from evaluate.tournament.store import LOGS, PARTS, parts_in
from ptt_env.grids.source import GridSource
from ptt_support.errors import PttError
from ptt_support.folders import Contents, file_name, refuse_changes
from ptt_support.storage import holds, read_record, reading

SETUP_FILE = "tournament.json"


def _written(folder: Path) -> list[Path]:
    if not holds(setup := folder / SETUP_FILE, "tournament"):
        return []
    labels = read_record(setup, "tournament").get("entrants", ())
    logs = (folder / LOGS / f"{file_name(label)}.log" for label in labels)
    return [setup, *(folder / name for name in REPORT_FILES), *parts_in(folder), *logs]


CONTENTS = Contents((SETUP_FILE, *REPORT_FILES, PARTS, LOGS), _written)


def digest_of_grids(source: GridSource) -> str:
    return hashlib.sha256(b"" if source.pool is None else source.pool.tobytes()).hexdigest()


def read_setup(folder: Path, setup: dict[str, Any]) -> dict[str, str]:
    """The fingerprints that the agents had, once it is clear that the games are the same."""
    with reading(folder / SETUP_FILE):
        before = read_record(folder / SETUP_FILE, "tournament")
        refuse_changes(
            folder, before["config"], {key: setup["config"][key] for key in FIXED}, files=["grid"]
        )
        if before["grids"] != setup["grids"]:
            raise PttError(f"{folder} cannot resume: its grid file has changed")
        return dict(before["entrants"])
