"""From a file, a function or a trainer's name to a learner that any worker can run."""

import ast
import contextlib
import functools
import hashlib
import inspect
import os
import re
import sys
from pathlib import Path
from typing import Any, NamedTuple

from evaluate.arena.entrants import as_pickle
from evaluate.arena.submissions.agent_files import code_in, imported_by
from ptt_env.agent.base import UNIFORM, Agent
from ptt_env.agent.in_process import as_player
from ptt_env.agent.origins import digest, is_users_file
from ptt_env.bench.tasks import Task
from ptt_env.bench.tracks import MODEL_FREE, SOLVER_ASSISTED, TRACKS
from ptt_env.loading.messages import Source
from ptt_env.loading.registry import parse_spec
from ptt_env.rules import dice
from ptt_launch import zoo_folder
from ptt_support.errors import PttError, brief
from ptt_support.flags import read_settings
from ptt_support.folders import FolderFlags
from ptt_support.settings import settings_of
from ptt_support.textfiles import read_bytes
from train.base import RunConfig
from train.sweep import ALGORITHMS

LIMIT_MB = 500  # of one file
# No part starts with a dot, which leaves out files of secrets and those outside the folder.
_QUOTED_NAME = re.compile(r"""['"](?:\./)?((?:\w[\w. -]{0,60}/){0,8}\w[\w. -]{0,60})(?=['"])""")


class Learner(NamedTuple):
    name: str
    source: Source
    code: str | None  # what runs it again, from the folder of its files
    recipe: str  # all that decides its runs, beside its files
    about: str
    track: str  # the first that may allow it
    files: dict[str, bytes]  # as they were at the start, by their paths within its folder
    is_ours: bool = False


def as_learner(given: Any, game: str) -> Learner:
    if callable(given):
        name = getattr(given, "__name__", type(given).__name__)
        source = Source.of_pickle(as_pickle(given, name))
        # An importable function is pickled by name, so its file stands for its code.
        module = None if given.__module__ == "__main__" else sys.modules.get(given.__module__)
        file = Path(getattr(module, "__file__", None) or "")
        recipe = hashlib.sha256(source.pickled).hexdigest() + digest(file)
        return Learner(name, source, None, recipe, inspect.getdoc(given) or "", MODEL_FREE, {})
    if not isinstance(given, str | os.PathLike):
        raise PttError(f"{brief(given)} is not a learner: give a function, a file or a trainer")
    spec = parse_spec(os.fspath(given))
    if spec.name in ALGORITHMS and "run" not in spec.options:
        return _our_trainer(spec.label, ALGORITHMS[spec.name], spec.options, game)
    if not spec.code.endswith(".py") or spec.options:
        trainers = ", ".join(ALGORITHMS)
        raise PttError(f"{given} is not a learner: give a file with learn(task), or {trainers}")
    file = Path(spec.code)
    member = "learn" if spec.member == "agent" else spec.member
    about = ""
    with contextlib.suppress(SyntaxError, ValueError):  # which its runs will report
        about = ast.get_docstring(ast.parse(code_in(file))) or ""
    code = f"{file.name}:{member}"
    source = Source.of_code(spec.code, member)
    return Learner(spec.label, source, code, code, about, MODEL_FREE, _files_of(file))


def _files_of(main: Path) -> dict[str, bytes]:
    """The main file, the code in its folder that it imports, and the files there that they name."""
    folder = main.parent
    found = [main]
    for file in found:  # which grows
        code = code_in(file) if file.suffix == ".py" else ""
        named = [folder / text for text in _QUOTED_NAME.findall(code)]
        for word in imported_by(code):
            named += [folder / f"{word}.py", *folder.glob(f"{word}/**/*.py")]
        found += {each for each in named if each.is_file() and is_users_file(str(each))} - {*found}
    return {file.relative_to(folder).as_posix(): read_bytes(file, LIMIT_MB) for file in found}


def _our_trainer(name: str, cls: type[RunConfig], options: dict[str, str], game: str) -> Learner:
    settings = read_settings(cls, options, cls.algorithm)
    taken = {"game", "seed", "samples", cls.unit, *settings_of(FolderFlags)} & set(settings)
    if taken:
        raise PttError(f"{cls.algorithm}: `ptt bench` itself sets {min(taken)} for each run")
    config = cls(game=game, **settings)
    config.source()  # which refuses a test set
    is_taught = any(
        each and as_player(each).hints.known_policy != UNIFORM for each in config.opponents()
    )
    track = SOLVER_ASSISTED if is_taught or config.grid else cls.track
    learn = functools.partial(_train, cls, {"game": game} | settings)
    source = Source(str(Path.cwd()), (str(zoo_folder()),), pickled=as_pickle(learn, name))
    listed = ",".join(f"{key}={value}" for key, value in sorted(options.items()))
    code = f"{cls.algorithm}:{listed}".rstrip(":")
    about = f"{cls.about} ({listed})." if listed else f"{cls.about}."
    return Learner(name, source, code, code, about, track, {}, is_ours=True)


def _train(cls: type[RunConfig], settings: dict[str, Any], task: Task) -> Agent:
    task.allow_uncounted_envs()  # a trainer counts for itself
    # As in a task's envs, the run's seed is mixed first. Entries are verified with this very seed.
    seed = dice.key("task", task.seed) % 2**31
    trainer = cls(**settings, seed=seed, samples=task.budget).trainer()
    if trainer.config.grid:
        task.checked_grid(trainer.source)
    while not trainer.is_finished:
        trainer.advance(trainer.next_measurement())
        task.spend(trainer.samples - task.samples)
    if not trainer.done:
        raise PttError(
            f"{task.budget:,} samples are too few for one rollout; lower envs or rollout"
        )
    return trainer.agent()


def choose_track(learner: Learner, wanted: str | None) -> str:
    if wanted and TRACKS.index(wanted) < TRACKS.index(learner.track):
        raise PttError(f"{learner.name} needs the track {learner.track}, so it is not {wanted}")
    return wanted or learner.track
