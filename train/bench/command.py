"""Train a learner at fixed numbers of samples, measure its regret, and write its entry."""

import json
import shlex
from collections.abc import Sequence
from pathlib import Path

from evaluate.scoreboard.tables import entry_table, legend, remarks
from ptt_support.commands import command, note, printable
from ptt_support.errors import PttError
from ptt_support.flags import read_flags
from ptt_support.terminal import print_table
from train.bench.config import Config
from train.bench.running import failure_in_words, start_entry
from train.bench.verifying import verify

_MOST_NAMED = 8  # of the files that were copied


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "bench", __doc__)
    if "verify" in given:
        if not verify(Path(given.pop("verify")).expanduser(), given):
            raise SystemExit(1)
        return
    if given.get("unconfined"):
        raise PttError("--unconfined goes with --verify; your own learner is never confined")
    saved = start_entry(given)
    entry = saved.entry
    if given.get("json"):
        print(json.dumps(entry, indent=2))
    elif entry.runs:
        headers, *rows = entry_table(entry)
        print_table(headers, rows)
        print("", *legend([rows]), *map(printable, remarks(entry, saved.folder)), sep="\n")
    for failure in entry.failures[1:]:
        if failure.reason != entry.failures[0].reason:  # which is in the error
            note(f"It failed {failure_in_words(failure)}")
    saved.require_success()
    names = ", ".join(entry.files)
    if len(entry.files) > _MOST_NAMED:
        names = f"{len(entry.files):,} files"
    copies = f", with a copy of {names}" if names else ""
    quoted = shlex.quote(str(saved.folder))
    note(f"Saved in {saved.folder}{copies}. To rank it:  ptt scoreboard {quoted}")
