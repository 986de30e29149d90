"""Grade a class: each submission alone, against fixed opponents, with a page of feedback."""

import json
from collections.abc import Sequence
from pathlib import Path

from evaluate.arena.classes.archives import scratch_folder
from evaluate.grading.config import Config
from evaluate.grading.folder import FEEDBACK, JOB, TABLE
from evaluate.grading.reports import print_rows, write_reports
from evaluate.grading.running import Grading
from ptt_support.commands import command, note
from ptt_support.flags import read_flags
from ptt_support.folders import claim_folder


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "grade", __doc__, config=True)
    settings = JOB.resumed(Config, given)
    stored = JOB.stored_settings(Path(settings["out"])) if given.get("resume") else settings
    if stored.get("game") != settings.get("game"):
        settings["openings"] = given.get("openings")  # or else the new game's own
    config = Config(**settings)
    with scratch_folder() as scratch:
        grading = Grading(config, given.get("dir"), scratch)
        with claim_folder(config, JOB) as folder:
            played = grading.run(folder)
            rows = write_reports(grading, folder)
    if config.json:
        print(json.dumps(rows, indent=2))
    else:
        print_rows(rows)
    note(f"Graded {played:,} anew. See {folder / TABLE} and the pages in {folder / FEEDBACK}")
