"""Train a learner at fixed numbers of samples, measure its regret, and write its entry."""

import json
import re
import shlex
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluate.scoreboard.entries import Entry, read_entry
from evaluate.scoreboard.tables import entry_table, legend, remarks
from ptt_env.agent.origins import digest
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.loading.confinement import require_confinement
from ptt_env.loading.registry import parse_spec, registered_names
from ptt_support.commands import command, note
from ptt_support.errors import PttError, brief
from ptt_support.flags import read_flags
from ptt_support.terminal import print_table
from train.bench.config import Config
from train.bench.running import COPIES, fill_entry
from train.sweep import ALGORITHMS

AGREEMENT = 0.1  # of the mean regret, where that is more than its range over the seeds
_WITH_VERIFY = {"verify", "unconfined", "workers", "scheduler", "quiet", "json"}


@command()
def main(argv: Sequence[str] | None = None) -> None:
    given = read_flags(Config, argv, "bench", __doc__)
    if "verify" in given:
        _verify(Path(given.pop("verify")).expanduser(), given)
        return
    if given.get("unconfined"):
        raise PttError("--unconfined goes with --verify; your own learner is never confined")
    saved = fill_entry(given)
    entry = saved.entry
    if given.get("json"):
        print(json.dumps(entry, indent=2))
    elif entry.runs:
        headers, *rows = entry_table(entry)
        print_table(headers, rows)
        print("", *legend([rows]), *remarks(entry), sep="\n")
    for failure in entry.failures[1:]:  # the first is in the error
        note(f"At budget {failure.budget:,} with seed {failure.seed}: {failure.reason}")
    saved.require_success()
    copies = f", with a copy of {', '.join(entry.files)}" if entry.files else ""
    quoted = shlex.quote(str(saved.folder))
    note(f"Saved in {saved.folder}{copies}. To rank it:  ptt scoreboard {quoted}")


def _require_own_files(entry: Entry, copies: Path) -> None:
    """The files are copied to where the entry's code can read them, so none may lead elsewhere."""
    file, _, member = str(entry.code).rpartition(":")
    is_plain = re.fullmatch(r"[^/\\=:]+\.py", file) and member.isidentifier()
    if not (is_plain and file in entry.files):
        raise PttError(f"the entry's code, {brief(entry.code)}, is none of its own files")
    for path in (copies, *copies.rglob("*")):
        if path.is_symlink():
            raise PttError(f"{path} is a link, but an entry must hold its files themselves")


def _require_only_our_code(code: str) -> None:
    """An entry without files is run with the user's rights, so it may name no file."""
    if code.partition(":")[0] not in ALGORITHMS:
        raise PttError(f"the entry's code, {brief(code)}, is neither its own file nor a trainer")
    options = parse_spec(code).options
    allowed = {"opponent": ("self", *registered_names()), "grid": tuple(SAMPLERS), "run": ()}
    for key, values in allowed.items():
        if key in options and options[key] not in values:
            raise PttError(
                f"the entry's {key}, {brief(options[key])}, may name a file that it lacks; "
                "if you trust that, add --unconfined"
            )


def _verify(path: Path, given: dict[str, Any]) -> None:
    """Another processor rounds differently, which training amplifies as it does another seed."""
    others = given.keys() - _WITH_VERIFY
    if others:
        raise PttError(f"--verify takes its settings from the entry, so leave out {min(others)}")
    entry = read_entry(path)
    copies = (path if path.is_dir() else path.parent) / COPIES
    if not (entry.runs and entry.code):
        raise PttError(f"{path} has no run from a file or a trainer, so nothing can be run again")
    confined = not given.pop("unconfined", False)
    if entry.files:
        _require_own_files(entry, copies)
        require_confinement(not confined)
    elif confined:
        _require_only_our_code(entry.code)
    for name, stated_digest in entry.files.items():
        if digest(copies / name) != stated_digest:
            raise PttError(f"{copies / name} is not the file that made this entry")
    budget = entry.budgets()[0]
    stated = [run.regret for run in entry.at(budget)]
    given |= {"game": entry.game, "track": entry.track, "budgets": budget, "shifts": False}
    given |= {"seeds": [run.seed for run in entry.at(budget)]}
    given |= {"validation": entry.config.get("validation", False)}
    with tempfile.TemporaryDirectory() as scratch:
        code = str(copies / entry.code) if entry.files else entry.code
        again = fill_entry(given | {"out": scratch}, code, confined and bool(entry.files)).entry
    if again.failures:
        failure = again.failures[0]
        raise PttError(f"its run with seed {failure.seed} failed: {failure.reason}")
    before = entry.mean_regret(budget)
    now = again.mean_regret(budget)
    allowed = max(max(stated) - min(stated), AGREEMENT * before, 1e-9)
    agrees = abs(now - before) <= allowed and {*again.uses} <= {*entry.uses}
    if given.get("json"):
        print(json.dumps({"agrees": agrees, "stated": before, "found": now, "runs": again.runs}))
    else:
        print(f"At {budget:,} samples the entry has a mean regret of {before:.4f}.")
        print(f"The rerun has {now:.4f}, and may differ by {allowed:.4f}.")
        for part in again.uses:
            print(f"It loads ptt's {part}.")
        print("They agree." if agrees else "They do not agree.")
    if not agrees:
        raise SystemExit(1)
