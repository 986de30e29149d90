"""Grade a folder of submissions: each alone, against fixed opponents, with a page of feedback."""

import json
from collections.abc import Sequence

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
    config = Config(**JOB.resumed(Config, given))
    grading = Grading(config)
    with claim_folder(config, JOB) as folder:
        played = grading.run(folder)
        rows = write_reports(grading, folder)
    if config.json:
        print(json.dumps(rows, indent=2))
    else:
        print_rows(rows)
    note(f"Graded {played:,} anew. See {folder / TABLE} and the pages in {folder / FEEDBACK}")
