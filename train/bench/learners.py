"""From a file, a function or a trainer's name to a learner that any worker can run."""

import ast
import contextlib
import functools
import hashlib
import inspect
import math
import os
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import Any

from evaluate.arena.entrants import as_pickle
from evaluate.arena.submissions.agent_files import code_in
from ptt_env.agent.answers import Lost
from ptt_env.agent.base import UNIFORM, Agent
from ptt_env.agent.in_process import as_player
from ptt_env.agent.origins import digest, is_users_file
from ptt_env.bench.guards import OwnCode
from ptt_env.bench.tasks import Task
from ptt_env.bench.tracks import MODEL_FREE, SOLVER_ASSISTED, TRACKS
from ptt_env.bench.training import Inspection
from ptt_env.games import get_game
from ptt_env.loading.messages import Source
from ptt_env.loading.registry import parse_options, parse_spec
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_env.rules import dice
from ptt_launch import zoo_folder
from ptt_support.errors import PttError, brief
from ptt_support.flags import read_settings
from ptt_support.folders import RUNS, FolderFlags
from ptt_support.settings import settings_of
from train.base import RunConfig, files_of
from train.bench.config import Config
from train.bench.files import Code, find_code, find_included, imported_in, read_files, users_folders
from train.sweep import ALGORITHMS

_WITH_OPTIONS = re.compile(r"(.+\.py(?::[\w.]+)?):(\s*[A-Za-z_][\w-]*\s*=.*)", re.DOTALL)
_NO_LIMIT_GB = 10**6


@dataclass(frozen=True, kw_only=True)
class Learner:
    name: str
    source: Source  # a relative path in it lies within a run's copy of `files`
    code: str | None  # what runs it again, from that copy
    recipe: str  # all that decides its runs, beside its files
    about: str
    track: str = MODEL_FREE  # the first that may allow it
    files: dict[str, bytes] = field(default_factory=dict)  # as they were at the start
    given_options: dict[str, str] = field(default_factory=dict)
    options: dict[str, Any] = field(default_factory=dict)
    own_code: OwnCode | None = None  # None for a trainer of ptt's

    def source_in(self, home: Path) -> Source:
        source = self.source
        return source._replace(
            folder=str(home / source.folder),
            path=tuple(str(home / each) for each in source.path),
            code=source.code and str(home / source.code),
        )


def unlimited(player: SubprocessAgent) -> SubprocessAgent:
    """A learner may take any time to load, and any memory."""
    player.load_time = math.inf
    player.gigabytes = _NO_LIMIT_GB
    return player


def as_learner(given: Any, config: Config) -> Learner:
    if callable(given):
        return _function(given, config)
    if not isinstance(given, str | os.PathLike):
        raise PttError(f"{brief(given)} is not a learner: give a function, a file or a trainer")
    text, options = split_options(os.fspath(given))
    spec = parse_spec(text)
    if spec.name in ALGORITHMS:  # the file was in one of its options
        spec = parse_spec(os.fspath(given))
    if spec.name in ALGORITHMS and "run" not in spec.options:
        if config.include:
            raise PttError(f"--include names a learner's own files, and {spec.name} has none")
        return _our_trainer(spec.label, ALGORITHMS[spec.name], spec.options, config.game)
    if not spec.code.endswith(".py") or spec.options:
        trainers = ", ".join(ALGORITHMS)
        raise PttError(f"{given} is not a learner: give a file with learn(task), or {trainers}")
    is_named = text.startswith(f"{spec.label}=")
    name = spec.label if is_named else _with_options(spec.label, options)
    member = "learn" if spec.member == "agent" else spec.member
    return _file(name, Path(spec.code), member, options, config)


def split_options(text: str) -> tuple[str, dict[str, str]]:
    """`mine.py:rate=0.1` as the file and its options."""
    match = _WITH_OPTIONS.fullmatch(text)
    return (match[1], parse_options(match[1], match[2])) if match else (text, {})


def _with_options(name: str, options: dict[str, Any]) -> str:
    listed = ",".join(f"{key}={value}" for key, value in sorted(options.items()))
    return f"{name}:{listed}" if listed else name


def _inspect(
    source: Source, main: Path | None, options: dict[str, str], modules: Iterable[str] = ()
) -> tuple[dict[str, Any], Code, OwnCode]:
    """Its options and its code. A process of its own imports it, as one will for each run."""
    source = source._replace(training=Inspection(options))
    player = unlimited(SubprocessAgent(source, "the learner", keeps_log=True))
    with contextlib.closing(player):
        try:
            player.load()
        except Lost as lost:
            raise PttError(lost.fault.reason) from None
        player.take_activity()  # which notes the files that it has read
    code = find_code(main, player.facts, player.files, modules)
    roots = {*code.roots, *users_folders(player.facts["path"])}
    return player.facts["options"], code, OwnCode({}, tuple(map(str, roots)))


def _with_digests(own: OwnCode, files: set[Path]) -> OwnCode:
    return own._replace(digests={str(file.resolve()): digest(file) for file in files})


def _included(config: Config, beside: Path) -> set[Path]:
    return find_included(config.include, beside, Path(config.out or RUNS).expanduser().resolve())


def _file(name: str, main: Path, member: str, given: dict[str, str], config: Config) -> Learner:
    """Its copy has the layout of the originals, so that paths between them hold."""
    for key, text in given.items():
        if Path(text).is_absolute() and os.path.exists(text):  # noqa: PTH110 (Path may raise)
            raise PttError(
                f"the option {key} is a whole path, which would be published and mean nothing "
                "elsewhere; give it from the learner's folder, and name data with --include"
            )
    included = _included(config, main.parent)
    options, code, own = _inspect(Source.of_code(str(main), member), main, given)
    files = code.files | included
    top = Path(os.path.commonpath([*code.roots, *(file.parent for file in files)]))
    # What it imports by a computed name may lie in an included folder.
    holding = {folder for file in files for folder in file.parents if folder.is_relative_to(top)}
    roots = {*code.roots, *holding.intersection(map(Path, own.roots))}
    import_path = [root.relative_to(top).as_posix() for root in sorted(roots - {main.parent})]
    about = ""
    with contextlib.suppress(SyntaxError, ValueError):
        about = ast.get_docstring(ast.parse(code_in(main))) or ""
    file = main.relative_to(top).as_posix()
    recipe = _with_options(f"{file}:{member}", given)
    return Learner(
        name=name,
        source=source_in_a_copy(file, member, import_path),
        code=recipe,
        recipe=recipe,
        about=about,
        files=read_files(files, top),
        given_options=given,
        options=options,
        own_code=_with_digests(own, files),
    )


def source_in_a_copy(file: str, member: str, import_path: list[str]) -> Source:
    folder = str(PurePosixPath(file).parent)
    return Source(folder, (folder, *import_path), file, member)


def _function(learn: Any, config: Config) -> Learner:
    """Its code stays where it is, so only what is included is copied."""
    inner = learn.func if isinstance(learn, functools.partial) else learn
    name = getattr(inner, "__name__", type(inner).__name__)
    source = Source.of_pickle(as_pickle(learn, name))
    included = _included(config, Path.cwd())
    # An importable function is pickled by name, so its file stands for its code.
    module = None if inner.__module__ == "__main__" else sys.modules.get(inner.__module__)
    file = Path(getattr(module, "__file__", None) or "").resolve()
    options, code, own = _inspect(source, None, {}, imported_in(learn))
    others = sorted(map(digest, code.files - {file}))
    top = Path(os.path.commonpath([Path.cwd(), *included]))
    given = {key: options.get(key) for key in getattr(learn, "keywords", ())}
    return Learner(
        name=_with_options(name, given),
        source=source._replace(folder=Path.cwd().relative_to(top).as_posix()),
        code=None,
        recipe="".join([hashlib.sha256(source.pickled).hexdigest(), digest(file), *others]),
        about=inspect.getdoc(inner) or "",
        files=read_files(included, top),
        options=options,
        own_code=_with_digests(own, code.files | included),
    )


def _our_trainer(name: str, cls: type[RunConfig], given: dict[str, str], game: str) -> Learner:
    get_game(game).require_open_odds(f"the trainer {cls.algorithm}")
    settings = read_settings(cls, given, cls.algorithm)
    reserved = {"game", "seed", "samples", cls.unit, *settings_of(FolderFlags)}
    if reserved & set(settings):
        taken = min(reserved & set(settings))
        raise PttError(f"{cls.algorithm}: `ptt bench` itself sets {taken} for each run")
    config = cls(game=game, **settings)
    config.source()  # which refuses a test set
    opponents = config.opponents()
    is_taught = any(each and as_player(each).hints.known_policy != UNIFORM for each in opponents)
    learn = functools.partial(_train, cls, {"game": game} | settings)
    code = _with_options(cls.algorithm, given)
    read = [*files_of(opponents), Path(config.grid or "")]
    digests = (digest(file) for file in read if file.is_file() and is_users_file(str(file)))
    listed = code.partition(":")[2]
    return Learner(
        name=name,
        source=Source(str(Path.cwd()), (str(zoo_folder()),), pickled=as_pickle(learn, name)),
        code=code,
        recipe="".join([code, *digests]),
        about=f"{cls.about} ({listed})." if listed else f"{cls.about}.",
        track=SOLVER_ASSISTED if is_taught or config.grid else cls.track,
        options={key: getattr(config, key) for key in settings_of(cls) if key not in reserved},
    )


def _train(cls: type[RunConfig], settings: dict[str, Any], task: Task) -> Agent:
    """A trainer makes its own envs, and reports their samples."""
    # As in a task's envs, the run's seed is mixed first. Entries are verified with this very seed.
    seed = dice.key("task", task.seed) % 2**31
    trainer = cls(**settings, seed=seed, samples=task.budget).trainer()
    if trainer.config.grid:
        task.checked_grid(trainer.source)
    if task.is_control:
        trainer.pay_for_losing()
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
