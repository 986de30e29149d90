"""From an agent's spec, such as `alphabeta:depth=3` or `runs/td-1`, to the agent.

Names other than `random` and `optimal` come from the entry-point group `ptt.agents`, so this
package never imports the zoo and anybody can add to it.
"""

import contextlib
import copy
import fnmatch
import functools
import importlib.util
import os
import re
import warnings
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from importlib import metadata
from pathlib import Path
from typing import Any

from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Optimal, Random
from ptt_env.agent.in_process import as_agent, as_player
from ptt_env.agent.player import EPSILON, Player
from ptt_env.games import ANY_GAME, Game, get_game
from ptt_env.games.needs import includes
from ptt_env.loading.messages import Source
from ptt_env.loading.run_files import ENTRY_FILE, KEPT_AGENT, LOGS, RUN_FILE, name_of_run
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_launch import zoo_folder
from ptt_support.errors import PttError, brief, describe, unknown
from ptt_support.settings import known_keys, settings_of
from ptt_support.storage import holds, read_record, reading

BUILT_IN = {"random": Random, "optimal": Optimal}
_USER_FILE = re.compile(r"(.+\.py)(?::([\w.]+))?", re.DOTALL)
_USER_MODULE = re.compile(r"([A-Za-z_][\w.]*):([A-Za-z_][\w.]*)")
_WITH_EPSILON = re.compile(r"(.+):(epsilon\s*=[^/\\]*)", re.DOTALL)


@dataclass(frozen=True)
class Spec:
    """A registered `name`, or else the user's object `member` in `code`; and its `options`."""

    label: str
    name: str = ""
    options: dict[str, str] = field(default_factory=dict)
    code: str = ""  # a file or a module
    member: str = ""


@functools.cache
def _entry_points() -> dict[str, metadata.EntryPoint]:
    return {entry.name: entry for entry in metadata.entry_points(group="ptt.agents")}


def registered_names() -> list[str]:
    return list(dict.fromkeys([*BUILT_IN, *_entry_points()]))


def agent_classes() -> dict[str, Any]:
    """Every registered agent that can be imported. Another package's fault is only a warning."""
    classes = {}
    for name in registered_names():
        with _passed_over_if_broken(name):
            classes[name] = agent_class(name)
    return classes


def games_of_class(made: Any) -> Collection[str]:
    return getattr(made, "games", ANY_GAME)


def names_for(game: str | Game = "probabilistic") -> list[str]:
    """The registered agents that play this game."""
    game = get_game(game)
    return [name for name, made in agent_classes().items() if includes(games_of_class(made), game)]


def zoo_for(game: Game | None = None) -> dict[str, Player]:
    """The registered agents, or those of one game, with their default options and ready to play."""
    zoo = {}
    for name in names_for(game) if game else agent_classes():
        with _passed_over_if_broken(name):
            agent = make_player(name)
            if game is None or includes(agent.games, game):  # it may have no weights for this one
                zoo[name] = agent
    return zoo


@contextlib.contextmanager
def _passed_over_if_broken(name: str) -> Iterator[None]:
    try:
        yield
    except PttError as error:
        if _is_in_our_zoo(name):
            raise
        warnings.warn(f"{error}; it is left out", stacklevel=1)


def _is_in_our_zoo(name: str) -> bool:
    listed_by = _entry_points()[name].dist if name in _entry_points() else None
    return listed_by is not None and listed_by.name == "ptt"


def parse_spec(text: str) -> Spec:
    """Read `name`, `name:key=value,...`, a run folder, `file.py[:object]` or `module:object`.

    Any of them may follow `label=`, and any may have the option `epsilon`.
    """
    text = text.strip()
    if not text.isprintable():
        raise PttError(f"the agent {brief(text)} holds a control character")
    # A label ends at the last "=" before any options, so it may hold "=" itself.
    label, equals, _ = text.partition(":")[0].rpartition("=")
    if not equals or _exists(text) or _exists(text.rpartition(":")[0]):
        return _parse_unlabelled(text, "")
    if not label.strip():
        raise PttError(f"the agent {brief(text)} has an empty label")
    return _parse_unlabelled(text[len(label) + 1 :].strip(), label.strip())


def _exists(text: str) -> bool:
    return os.path.exists(os.path.expanduser(text))  # noqa: PTH110, PTH111 (Path raises on odd names)


def _parse_unlabelled(text: str, label: str) -> Spec:
    name, colon, listed = text.partition(":")
    if name in BUILT_IN or name in _entry_points():
        return Spec(label or text, name, parse_options(name, listed) if colon else {})
    match = _WITH_EPSILON.fullmatch(text)
    if match and not _exists(text):
        spec = _parse_unlabelled(match[1], "")
        options = known_keys(parse_options(match[1], match[2]), [EPSILON.name], "option")
        if EPSILON.name in spec.options:
            raise PttError(f"{match[1]}: option 'epsilon' is given twice")
        label = label or f"{spec.label}:{match[2]}"
        return replace(spec, label=label, options=spec.options | options)
    if match := _USER_FILE.fullmatch(text):
        if not _exists(match[1]):
            raise PttError(f"{match[1]}: no such file")
        file = Path(match[1]).expanduser()
        default = f"{file.stem}:{match[2]}" if match[2] not in (None, "agent") else file.stem
        return Spec(label or default, code=str(file.resolve()), member=match[2] or "agent")
    if _exists(text):
        return _parse_saved(Path(text).expanduser(), label)
    if match := _USER_MODULE.fullmatch(text):
        return Spec(label or text, code=match[1], member=match[2])
    if "/" in name or "\\" in name:
        raise PttError(f"{text}: no such run folder or file")
    if _exists(f"runs/{name}/{RUN_FILE}") or _exists(f"runs/{name}/{ENTRY_FILE}"):
        raise PttError(f"unknown agent {name!r}; did you mean 'runs/{name}'?")
    raise unknown("agent", name, registered_names())


def agent_file_in(folder: Path) -> Path | None:
    name = named_like_an_agent([file.name for file in folder.glob("*.py")])
    return folder / name if name else None


def named_like_an_agent(names: Collection[str]) -> str | None:
    """`agent.py`, or else the only file named like `my_agent.py`, or else the only code."""
    for pattern in ("agent.py", "[!._]*[aA]gent.py", "[!._]*.py"):
        found = fnmatch.filter(names, pattern)
        if len(found) == 1:
            return found[0]
    return None


def _parse_saved(path: Path, label: str) -> Spec:
    if path.suffix == ".zip":
        return Spec(label or path.stem, "ppo", {"run": str(path)})
    if (path / KEPT_AGENT).is_file() or holds(path / ENTRY_FILE, "entry"):
        return Spec(label or spec_of_run(path), code=str(kept_agent(path)), member="agent")
    if not (path / RUN_FILE).is_file():
        if file := agent_file_in(path):
            return Spec(label or path.resolve().name, code=str(file.resolve()), member="agent")
        raise PttError(
            f"{path} is neither a .py file nor a folder with an agent.py or a {RUN_FILE}"
        )
    with reading(path / RUN_FILE):
        algorithm = str(read_record(path / RUN_FILE, "run")["algorithm"])
    return Spec(label or spec_of_run(path), algorithm, {"run": str(path)})


def kept_agent(folder: Path) -> Path:
    """That of a run of `ptt bench`. An entry stands for its first seed at its largest budget."""
    if (folder / KEPT_AGENT).is_file():
        return (folder / KEPT_AGENT).resolve()
    with reading(folder / ENTRY_FILE):
        config = read_record(folder / ENTRY_FILE, "entry")["config"]
        run = folder / LOGS / name_of_run(int(max(config["budgets"])), int(min(config["seeds"])))
    if not (run / KEPT_AGENT).is_file():
        raise PttError(f"{folder} stands for the agent of its run {run}, which has left none")
    return (run / KEPT_AGENT).resolve()


def spec_of_run(folder: Path) -> str:
    """A folder named like an agent of the zoo is told from it by a closing slash."""
    spec = folder.as_posix()
    return f"{spec}/" if spec in registered_names() else spec


def parse_options(name: str, listed: str) -> dict[str, str]:
    options = {}
    for item in re.split(r",(?=\s*[A-Za-z_][\w-]*\s*(?:=|,|$))", listed):  # spares 1,000
        key, equals, value = (part.strip() for part in item.partition("="))
        if not (key and equals and value):
            raise PttError(f"{name}: write each option as key=value, not {brief(item)}")
        if key in options:
            raise PttError(f"{name}: option {brief(key)} is given twice")
        options[key] = value
    return options


def agent_class(name: str) -> Any:
    """What the registry holds under this name: as a rule, a subclass of `Agent`."""
    if name in BUILT_IN:
        return BUILT_IN[name]
    if name not in _entry_points():
        raise unknown("agent", name, registered_names())
    if _is_in_our_zoo(name):
        _refuse_if_shadowed(name)
    try:
        return _entry_points()[name].load()
    except (Exception, SystemExit) as error:
        raise PttError(f"the agent {name} cannot be loaded: {describe(error)}") from error


def _refuse_if_shadowed(name: str) -> None:
    found = importlib.util.find_spec("agents")
    if found and found.origin and Path(found.origin).resolve().parent != zoo_folder() / "agents":
        raise PttError(
            f"the agent {name} is in ptt's package `agents`, which {found.origin} hides; "
            "rename that, or use random, optimal or a function"
        )


def build(spec: Spec, quiet: bool = False) -> Agent:
    """The agent that a spec names. A user's code is run in a process of its own.

    With `quiet`, what that process prints is not shown.
    """
    if spec.code:
        player = SubprocessAgent(
            Source.of_code(spec.code, spec.member), spec.label, keeps_log=quiet
        )
        player.add_epsilon(spec.options.get(EPSILON.name, 0))
        with player.or_error():
            player.load()
        player.take_activity()
        return player
    made = agent_class(spec.name)
    try:
        own = settings_of(made)  # an agent with an `epsilon` of its own keeps it
        options = known_keys(spec.options, own | {EPSILON.name: EPSILON}, "option")
        epsilon = None if EPSILON.name in own else options.pop(EPSILON.name, None)
        agent: Agent = as_agent(
            made(**options) if isinstance(made, type) else made, name=spec.label
        )
        if epsilon is None:
            return agent
        mixed = as_player(agent)
        mixed.add_epsilon(epsilon)
        return mixed
    except PttError as error:
        raise type(error)(f"{spec.name}: {error}") from None
    except Exception as error:
        raise PttError(f"the agent {spec.name} cannot be made: {describe(error)}") from error


def make_agent(spec: Any, *, epsilon: float | None = None) -> Agent:
    """The agent for `name`, `name:key=value,...`, a run folder, `file.py` or `module:object`.

    A function or an agent is taken too. `epsilon` makes that share of its moves random.
    """
    if spec is None:
        raise PttError("None is not an agent: give a name, a function or an Agent")
    if epsilon is not None:
        player = make_player(spec)
        player.add_epsilon(epsilon)
        player.name += f":epsilon={EPSILON.read(epsilon):g}"
        return player
    if isinstance(spec, str | os.PathLike):
        return build(parse_spec(os.fspath(spec)))
    return as_agent(spec)  # type: ignore[no-any-return]


def make_player(spec: Any) -> Player:
    """The same as a player that is the caller's own, so that changing it leaves `spec` alone."""
    player = as_player(make_agent(spec))
    return copy.copy(player) if player is spec else player
