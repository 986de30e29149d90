"""What a tournament's folder holds, and the record by which it is recognised and resumed."""

from pathlib import Path
from typing import Any

from evaluate.arena.flags import FIXED, digest_of_grids
from evaluate.tournament.config import Config
from evaluate.tournament.reports import REPORT_FILES
from evaluate.tournament.store import LOGS, PARTS, log_file, parts_in
from ptt_env.grids.source import GridSource
from ptt_support.folders import Job, Work
from ptt_support.storage import read_record, reading, write_record

SETUP_FILE = "tournament.json"

Fingerprints = dict[str, str]  # by label; empty for an agent that has not had its trial


def read_fingerprints(folder: Path) -> Fingerprints:
    with reading(folder / SETUP_FILE):
        return dict(read_record(folder / SETUP_FILE, "tournament")["entrants"])


def _parts_and_logs(folder: Path) -> list[Path]:
    return [*parts_in(folder), *(log_file(folder, label) for label in read_fingerprints(folder))]


JOB = Job("tournament", (SETUP_FILE, *REPORT_FILES, PARTS, LOGS), "tournament", _parts_and_logs)


def work_of(config: Config, source: GridSource) -> Work:
    """The agents are no part of it, since each stored game names its own two."""
    settings = {key: getattr(config, key) for key in FIXED}
    return Work(settings, {"grid file": digest_of_grids(source)})


def write_setup(folder: Path, settings: dict[str, Any], work: Work, entrants: Fingerprints) -> None:
    setup = {"config": settings, "inputs": work.inputs, "entrants": entrants}
    write_record(folder / SETUP_FILE, "tournament", setup)
