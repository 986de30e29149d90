"""Who plays: from specs, files and functions to entrants that any worker can load."""

import hashlib
import os
import tempfile
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from evaluate.arena.flags import DuelFlags, PlayFlags
from evaluate.arena.referee import Referee
from evaluate.arena.trial import HAS_MEMORY, UNSTEADY, try_out
from ptt_env.agent.answers import Fault
from ptt_env.agent.base import PERFECT
from ptt_env.agent.in_process import as_player
from ptt_env.agent.player import EPSILON, Player
from ptt_env.loading.copies import Copy
from ptt_env.loading.messages import Source
from ptt_env.loading.registry import Spec, build, make_player, parse_spec
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_support.errors import PttError, describe
from ptt_support.threads import in_threads

WORKERS_WITH_USERS_AGENTS = 4  # by default, since each keeps processes for those agents


@dataclass(frozen=True)
class Entrant:
    """A player that has had its trial."""

    label: str
    fingerprint: str  # of its code, options and weights
    pickled: bytes = field(repr=False)  # its referee, which travels to workers; never stored
    is_shipped: bool
    is_optimal: bool
    exact: bool
    detail: str
    disqualified: Fault | None  # why it forfeits every game
    cautions: list[str]
    memory: int  # the bytes that it takes outside a worker's own process

    @property
    def identity(self) -> str:
        return f"{self.label} {self.fingerprint}"


def player_for(given: Any, flags: PlayFlags, label: str = "") -> Player:
    """A player that is yet to be tried. A user's code is given a process, but is not loaded yet."""
    if isinstance(given, str | os.PathLike):
        given = parse_spec(os.fspath(given))
    player: Player
    if isinstance(given, Spec) and given.code:
        player = _in_own_process(Source.of_code(given.code, given.member), given.label, flags)
        player.add_epsilon(given.options.get(EPSILON.name, 0))
    elif isinstance(given, Spec):
        player = as_player(build(given))
        options = {key: value for key, value in given.options.items() if key != "run"}
        player.recipe = f"{given.name} {sorted(options.items())}"  # a run is known by its files
        player.prepare(flags.get_game())
    else:
        player = _player_of_object(make_player(given), flags)
    player.name = label or player.name
    return player


def player_of_submission(
    files: dict[str, bytes], agent_file: str, home: str, label: str, flags: PlayFlags, scratch: Path
) -> Player:
    """A player that runs confined, from a copy of `files` in a new folder within `scratch`.

    `agent_file` is one of the files. The copy's folder is named `home`, since a package imports
    itself by that name.
    """
    copy = Copy.make(files, home, Path(tempfile.mkdtemp(dir=scratch)))
    source = Source.of_code(str(copy.home / agent_file), "agent")
    player = _in_own_process(source._replace(confined=not flags.unconfined), label, flags, copy)
    player.recipe += f" {agent_file}"
    if isinstance(flags, DuelFlags) and flags.scheduler:
        player.files_to_send = files
    return player


def _player_of_object(player: Player, flags: PlayFlags) -> Player:
    if isinstance(player, SubprocessAgent):  # made from a file by `agents.make`
        own = _in_own_process(player.source, str(player), flags)
        own.add_epsilon(player.epsilon)
        return own
    pickled = as_pickle(player, str(player))
    if not player.is_shipped:
        return _in_own_process(Source.of_pickle(pickled), str(player), flags)
    player.recipe = hashlib.sha256(pickled).hexdigest()
    player.prepare(flags.get_game())
    return player


def _in_own_process(
    source: Source, name: str, flags: PlayFlags, copy: Copy | None = None
) -> SubprocessAgent:
    player = SubprocessAgent(source, name, flags.load_time, keeps_log=True, copy=copy)
    code = hashlib.sha256(source.pickled).hexdigest() if source.pickled else source.member
    player.recipe = f"{code} {flags.move_time}"
    return player


def as_pickle(thing: Any, name: str) -> bytes:
    try:
        return cloudpickle.dumps(thing)  # type: ignore[no-any-return]
    except Exception as error:
        raise PttError(f"{name} cannot be sent to a process: {describe(error)}") from None


def admit(
    players: Sequence[Player], flags: DuelFlags, workers: int = 1
) -> Iterator[tuple[Entrant, bytes]]:
    """Give each player its trial. Yields the entrant, and what it printed there."""
    threads = min(workers, WORKERS_WITH_USERS_AGENTS)
    with in_threads(lambda player: _admit(player, flags), players, threads) as admitted:
        yield from admitted


def _admit(player: Player, flags: DuelFlags) -> tuple[Entrant, bytes]:
    if player.is_shipped:  # a fault in one of our own agents stops the command
        referee = Referee(player)
    else:
        referee = Referee(player, forgiving=True, move_time=flags.move_time, restarts=True)
    try:
        trial = try_out(referee, flags.get_game(), flags.declare_exact)
    finally:
        player.close()
    if referee.disqualified:
        player.recipe += f" {referee.disqualified.reason}"  # a mended agent then plays anew
    player.pack(for_cluster=bool(flags.scheduler) and not referee.disqualified)
    cautions = []
    if player.remembers:
        cautions.append(HAS_MEMORY)
    if trial.is_unsteady:
        cautions.append(UNSTEADY)
    entrant = Entrant(
        label=str(player),
        fingerprint=player.fingerprint(),
        pickled=cloudpickle.dumps(referee),
        is_shipped=player.is_shipped,
        is_optimal=player.hints.known_policy == PERFECT,
        exact=player.exact and not referee.disqualified,
        detail=player.detail,
        disqualified=referee.disqualified,
        cautions=cautions,
        memory=trial.memory,
    )
    return entrant, trial.log
