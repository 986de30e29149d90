"""What `grading.json` holds beside the settings: the downloads, and their rows."""

import contextlib
import dataclasses
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from evaluate.grading.folder import JOB, RECORDS, record_of, records_in, row_name_in
from evaluate.grading.measuring import Regrets
from evaluate.grading.rows import Row
from ptt_support.folders import Work
from ptt_support.storage import reading, write_record


@dataclass
class State:
    revision: int = 1  # of the settings; it goes up whenever they change
    reference_regrets: Regrets = field(default_factory=dict)  # for the pages
    downloads: list[Path] = field(default_factory=list)  # the folders and zips that were graded
    rows: dict[str, Row] = field(default_factory=dict)


def read_state(folder: Path, work: Work) -> State:
    """The state of a grading that is resumed with `work`."""
    JOB.keep_if_obsolete(folder)
    record = JOB.read(folder)
    with reading(JOB.record_file(folder)):
        state = State(record["revision"], record["references"])
        now_at = {}
        for download in record["downloads"]:
            places = _places_of(download, folder)
            now_at[download["path"]] = str(places[0])
            state.downloads += places
        for name, row in record["rows"].items():
            state.rows[name] = Row(**row | {"download": now_at[row["download"]]})
        # No stored grade is overlooked, even if the list of rows lacks it.
        listed = {record_of(folder, name) for name in state.rows}
        for file in set(records_in(folder / RECORDS)) - listed:
            state.rows[row_name_in(file)] = Row(download=str(state.downloads[0]))
    if JOB.changes(folder, work):
        state.revision += 1
        state.reference_regrets = {}
    return state


def _places_of(download: dict[str, str], folder: Path) -> list[Path]:
    """Where it was, and where it is if it has moved along with `folder`.

    If there is something in both places, the second counts as another download.
    """
    places = [(folder / download[key]).resolve() for key in ("path", "relative_path")]
    return [place for place in places if place.exists()] or places[:1]


def write_state(folder: Path, state: State, config: dict[str, Any], work: Work) -> None:
    downloads = []
    for download in dict.fromkeys(state.downloads):
        relative_path = str(download)
        with contextlib.suppress(ValueError):  # it is on another drive
            relative_path = os.path.relpath(download, folder.resolve())
        downloads.append({"path": str(download), "relative_path": relative_path})
    record = {
        "config": config,
        "inputs": work.inputs,
        "revision": state.revision,
        "references": state.reference_regrets,
        "downloads": downloads,
        "rows": {name: dataclasses.asdict(row) for name, row in state.rows.items()},
    }
    write_record(JOB.record_file(folder), JOB.kind, record)
