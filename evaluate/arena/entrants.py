"""Who plays: from specs, files and functions to entrants that any worker can load."""

import contextlib
import copy
import hashlib
import os
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import cloudpickle

from evaluate.arena.flags import DuelFlags, PlayFlags
from evaluate.arena.referee import Referee
from evaluate.arena.trial import HAS_MEMORY, UNSTEADY, try_out
from ptt_env.agent.answers import Fault
from ptt_env.agent.base import PERFECT, Agent
from ptt_env.agent.origins import digest
from ptt_env.agent.wrappers import EPSILON, with_epsilon
from ptt_env.loading.messages import Source
from ptt_env.loading.registry import Spec, build, make_agent, parse_spec
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_support.errors import PttError, describe

WORKERS_WITH_GUESTS = 4  # by default, since each keeps guest processes


class Player(NamedTuple):
    """An agent that is yet to be tried."""

    agent: Agent
    recipe: str  # how it was made, for its fingerprint


@dataclass(frozen=True)
class Entrant:
    label: str
    fingerprint: str  # of its code, options and weights
    pickled: bytes = field(repr=False)  # its referee, which travels to workers; never stored
    is_guest: bool
    is_optimal: bool
    exact: bool
    detail: str
    out: Fault | None  # why it forfeits every game
    cautions: list[str]
    memory: int  # of a guest's process, in bytes
    files: dict[str, bytes] | None = field(repr=False)  # a guest's, for a cluster

    @property
    def identity(self) -> str:
        return f"{self.label} {self.fingerprint}"


def as_player(given: Any, flags: PlayFlags, label: str = "") -> Player:
    """A user's code becomes a guest, which is not loaded yet. A registered agent plays in place."""

    def guest(source: Source, name: str) -> SubprocessAgent:
        made = SubprocessAgent(source, label or name, flags.load_time)
        made.keep_log()
        return made

    if isinstance(given, str | os.PathLike):
        given = parse_spec(os.fspath(given))
    if isinstance(given, Spec) and given.code:
        epsilon = EPSILON.read(given.options.get(EPSILON.name, 0)) or None
        agent: Agent = guest(Source.of_code(given.code, given.member), given.label)
        return Player(with_epsilon(agent, epsilon, str(agent)), f"{given.member}{epsilon or ''}")
    if isinstance(given, Spec):
        options = {key: value for key, value in given.options.items() if key != "run"}
        agent, recipe = build(given), f"{given.name}{sorted(options.items())}"
    else:
        agent = copy.copy(make_agent(given))  # it may be given another name
        if (source := agent.guest and agent.guest.source) and agent.guest is agent:
            return Player(guest(source, str(agent)), source.member)
        pickled = as_pickle(agent, str(agent))
        recipe = hashlib.sha256(pickled).hexdigest()
        if not agent.is_shipped:
            return Player(guest(Source.of_pickle(pickled), str(agent)), recipe)
    agent.name = label or agent.name
    agent.prepare(flags.get_game())
    return Player(agent, recipe)


def as_pickle(thing: Any, name: str) -> bytes:
    try:
        return cloudpickle.dumps(thing)  # type: ignore[no-any-return]
    except Exception as error:
        raise PttError(f"{name} cannot be sent to a process: {describe(error)}") from None


def referee_for(agent: Agent, flags: PlayFlags) -> Referee:
    """A fault in ptt's own agents stops the command. In any other it only forfeits a game."""
    referee = Referee(agent, not agent.is_shipped, flags.move_time if agent.guest else 0)
    referee.reloads = bool(agent.guest)
    return referee


def admit(
    players: Sequence[Player], flags: DuelFlags, workers: int = 1
) -> Iterator[tuple[Entrant, bytes]]:
    """Each entrant, with what it printed in its trial."""

    def one(player: Player) -> tuple[Entrant, bytes]:
        referee, guest, recipe = referee_for(player.agent, flags), player.agent.guest, player.recipe
        with contextlib.closing(guest) if guest else contextlib.nullcontext():
            trial = try_out(referee, flags.get_game(), flags.declare_exact)
        agent, out = referee.agent, referee.out
        if guest:
            guest.digests = {p: digest(p) for p in guest.files if str(p) not in trial.written}
            recipe += f"{out}{flags.move_time}"
        return Entrant(
            label=str(agent),
            fingerprint=agent.fingerprint(recipe),
            pickled=cloudpickle.dumps(referee),
            is_guest=bool(guest),
            is_optimal=agent.known_policy == PERFECT,
            exact=agent.exact and not out,
            detail=agent.detail,
            out=out,
            cautions=[HAS_MEMORY] * agent.remembers + [UNSTEADY] * trial.is_unsteady,
            memory=trial.memory,
            files=_files_in_its_folder(guest) if guest and flags.scheduler and not out else None,
        ), trial.log

    with ThreadPoolExecutor(min(workers, WORKERS_WITH_GUESTS)) as pool:
        yield from pool.map(one, players)


def _files_in_its_folder(guest: SubprocessAgent) -> dict[str, bytes]:
    folder = guest.source.folder
    inside = (path for path in guest.files if path.is_relative_to(folder))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in inside}
