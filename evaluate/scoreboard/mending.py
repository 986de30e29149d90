"""The command that mends an entry which has no rank."""

import os
import re
import shlex
from pathlib import Path
from typing import Any

from evaluate.scoreboard.entries import COPIES, Entry, typed_in
from evaluate.scoreboard.ranks import Obstacle
from ptt_env.bench.tracks import SEEDS

_NAME_AND_FILE = re.compile(r"^([^=/\\]*=)?.*?\.py(?=:|$)")


def mending_command(entry: Entry, folder: Path, found: Obstacle) -> str:
    """For the shell, or for Python if the learner is a function.

    A fresh start gets a new folder, so that whoever pastes the command loses nothing.
    """
    config = entry.config
    settings: dict[str, Any] = {"resume": True, "out": str(folder)}
    if found.track:
        settings = {"game": entry.game, "track": found.track, "budgets": config["budgets"]}
        settings |= {key: config[key] for key in ("include", "validation") if config.get(key)}
    elif len({*config["seeds"]}) < len(SEEDS):
        settings["seeds"] = list(SEEDS)
    if entry.code is None:
        keywords = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        return f"bench(the_same_learner, {keywords})"

    learner = config.get("learner") or entry.code
    origin = typed_in(folder)
    if entry.files and not origin:  # then only the entry's own copy is sure to be here
        if config.get("include"):
            settings["include"] = str(folder / COPIES)
        return _command(settings, _in_the_copy(learner, entry.code, folder))
    if not found.track:
        return _command(settings)
    if origin and origin != Path.cwd():
        return f"cd {shlex.quote(os.path.relpath(origin))} && {_command(settings, learner)}"
    return _command(settings, learner)


def _in_the_copy(learner: str, code: str, folder: Path) -> str:
    """The learner with the name and the options that it was typed with, but the entry's file."""
    file = folder / COPIES / f"{code.partition('.py:')[0]}.py"
    return _NAME_AND_FILE.sub(lambda typed: f"{typed[1] or ''}{file}", learner)


def _command(settings: dict[str, Any], *learner: str) -> str:
    words = ["ptt", "bench", *learner]
    for key, value in settings.items():
        words.append(f"--{key}")
        if value is not True:
            words += map(str, value if isinstance(value, list) else [value])
    return shlex.join(words)
