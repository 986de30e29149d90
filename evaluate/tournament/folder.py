"""What a tournament's folder holds, and the record by which it is recognised and resumed."""

from pathlib import Path
from typing import Any

from evaluate.arena.flags import FIXED
from evaluate.tournament.config import Config
from evaluate.tournament.reports import REPORT_FILES
from evaluate.tournament.store import LOGS, PARTS, parts_in
from ptt_support.errors import PttError
from ptt_support.folders import Job, file_name, refuse_changes
from ptt_support.storage import read_record, reading

SETUP_FILE = "tournament.json"
_BEFORE_OPENINGS = {"openings": 0}  # for a tournament that was stored without this setting


def _parts_and_logs(folder: Path) -> list[Path]:
    labels = read_record(folder / SETUP_FILE, "tournament").get("entrants", ())
    return [*parts_in(folder), *(folder / LOGS / f"{file_name(label)}.log" for label in labels)]


class _Tournament(Job):
    def stored_settings(self, folder: Path) -> dict[str, Any]:
        return _BEFORE_OPENINGS | super().stored_settings(folder)


JOB = _Tournament(
    "tournament", (SETUP_FILE, *REPORT_FILES, PARTS, LOGS), "tournament", _parts_and_logs
)


def plays_in_place(config: Config) -> bool:
    """Whether a release began it that neither copied, grouped nor unpacked submissions."""
    before = read_record(Path(str(config.out), SETUP_FILE), "tournament") if config.resume else {}
    return bool(before.get("in_place", before.get("config", {}).get("submissions")))


def read_setup(folder: Path, setup: dict[str, Any]) -> dict[str, Any]:
    """The agents' fingerprints and the scoring, once it is clear that the games are the same."""
    with reading(folder / SETUP_FILE):
        before = read_record(folder / SETUP_FILE, "tournament")
        fixed = {key: setup["config"][key] for key in FIXED}
        refuse_changes(folder, _BEFORE_OPENINGS | before["config"], fixed, files=["grid"])
        if before["grids"] != setup["grids"]:
            raise PttError(f"{folder} cannot resume: its grid file has changed")
        return {"entrants": dict(before["entrants"]), "plain": bool(before.get("plain", True))}
