"""Running somebody's entry again, from its own files."""

import json
import re
import tempfile
from pathlib import Path
from typing import Any

from evaluate.scoreboard.entries import COPIES, Entry, read_entry
from evaluate.scoreboard.ranks import obstacle
from ptt_env.agent.origins import digest
from ptt_env.bench.guards import OwnCode
from ptt_env.bench.tracks import FORBIDDEN, checked_budget
from ptt_env.grids.samplers import SAMPLERS
from ptt_env.loading.confinement import require_confinement
from ptt_env.loading.registry import parse_spec, registered_names
from ptt_support.commands import printable
from ptt_support.errors import PttError, brief
from train.bench.config import Config
from train.bench.learners import Learner, as_learner, source_in_a_copy, split_options
from train.bench.running import failure_in_words, fill_entry
from train.sweep import ALGORITHMS

AGREEMENT = 0.1  # of the mean regret, where that is more than its range over the seeds
_WITH_VERIFY = {"verify", "unconfined", "workers", "scheduler", "quiet", "json"}


def verify(path: Path, given: dict[str, Any]) -> bool:
    """Another processor rounds differently, which training amplifies as it does another seed."""
    others = given.keys() - _WITH_VERIFY
    if others:
        raise PttError(f"--verify takes its settings from the entry, so leave out {min(others)}")
    entry = read_entry(path)
    if not (entry.runs and entry.code):
        raise PttError(f"{path} has no run from a file or a trainer, so nothing can be run again")
    budget = checked_budget(entry.budgets())
    again = _run_again(entry, (path if path.is_dir() else path.parent) / COPIES, budget, given)

    stated = [run.regret for run in entry.at(budget)]
    before = entry.mean_regret(budget)
    now = again.mean_regret(budget)
    allowed = max(max(stated) - min(stated), AGREEMENT * before, 1e-9)
    unstated = {*again.uses} & {*FORBIDDEN[entry.track]} - {*entry.uses}
    found = obstacle(again, budget)
    loses_its_rank = found is not None and obstacle(entry, budget) is None
    agrees = abs(now - before) <= allowed and not unstated and not loses_its_rank
    if given.get("json"):
        figures = {"stated": before, "found": now, "runs": again.runs, "control": again.control}
        print(json.dumps({"agrees": agrees} | figures))
        return agrees
    print(f"At {budget:,} samples the entry has a mean regret of {before:.4f}.")
    print(f"The rerun has {now:.4f}, and may differ by {allowed:.4f}.")
    if found:
        print(printable(f"The rerun earns no rank: {found.reason}."))
    print("They agree." if agrees else "They do not agree.")
    return agrees


def _run_again(entry: Entry, copies: Path, budget: int, given: dict[str, Any]) -> Entry:
    with tempfile.TemporaryDirectory() as scratch:
        config = Config(
            **given,
            game=entry.game,
            track=entry.track,  # type: ignore[arg-type]
            budgets=(budget,),
            seeds=tuple(run.seed for run in entry.at(budget)),
            shifts=False,
            validation=entry.config.get("validation", False),
            out=scratch,
        )
        if entry.files:
            learner = _from_its_files(entry, copies, confined=not config.unconfined)
        else:
            if not config.unconfined:
                _require_only_our_code(str(entry.code))
            learner = as_learner(entry.code, config)
        again = fill_entry(learner, config, entry.code, Path.cwd()).entry
    if again.failures:
        raise PttError(f"its rerun failed {failure_in_words(again.failures[0])}")
    return again


def _from_its_files(entry: Entry, copies: Path, confined: bool) -> Learner:
    """The files are copied to where the entry's code can read them, so none may lead elsewhere."""
    code, options = split_options(str(entry.code))
    file, _, member = code.rpartition(":")
    if not (file.endswith(".py") and file in entry.files and re.fullmatch(r"[\w.]+", member)):
        raise PttError(f"the entry's code, {brief(entry.code)}, is none of its own files")
    for path in (copies, *copies.rglob("*")):
        if path.is_symlink():
            raise PttError(f"{path} is a link, but an entry must hold its files themselves")
    require_confinement(not confined)
    for name, stated_digest in entry.files.items():
        if digest(copies / name) != stated_digest:
            raise PttError(f"{copies / name} is not the file that made this entry")
    return Learner(
        name=entry.learner,
        source=source_in_a_copy(file, member, entry.import_path)._replace(confined=confined),
        code=entry.code,
        recipe="",
        about="",
        files={name: (copies / name).read_bytes() for name in entry.files},
        given_options=options,
        own_code=OwnCode({}, ()),
    )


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
