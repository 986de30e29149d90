"""Grade a class: each submission alone, against fixed opponents, with a page of feedback."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluate.arena.submissions.archives import scratch_folder
from evaluate.grading.config import Config
from evaluate.grading.folder import FEEDBACK, JOB, TABLE
from evaluate.grading.reports import print_table_of, write_reports
from evaluate.grading.running import Grading
from ptt_env.loading.confinement import require_confinement
from ptt_support.commands import command, note
from ptt_support.flags import read_flags
from ptt_support.folders import claim_folder


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "grade", __doc__, config=True)
    config = _with_stored_settings(given)
    require_confinement(config.unconfined)
    with scratch_folder() as scratch:
        grading = Grading(config, given.get("dir"), scratch)
        with claim_folder(config, JOB) as folder:
            outcome = grading.run(folder)
            table = write_reports(outcome, config, folder)
    if config.json:
        print(json.dumps(table, indent=2))
    else:
        print_table_of(table)
    pages = folder / FEEDBACK
    note(f"Graded {outcome.played:,} anew. See {folder / TABLE} and the pages in {pages}")


def _with_stored_settings(given: dict[str, Any]) -> Config:
    """With `--resume`, stored settings fill the gaps. Another game brings its own openings."""
    settings = JOB.resumed(Config, given)
    if given.get("resume"):
        stored = JOB.stored_settings(Path(settings["out"]))
        if stored.get("game") != settings.get("game"):
            settings["openings"] = given.get("openings")
    return Config(**settings)
