"""Who plays: from specs, files and functions to entrants that any worker can load."""

import copy
import hashlib
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cloudpickle

from evaluate.duels import Block, Duel, play_duel
from evaluate.tournament.config import PlayFlags
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal, Random
from ptt_env.errors import PttError, describe
from ptt_env.grids.batch import GridBatch
from ptt_env.grids.source import sample_grids
from ptt_env.guests import ERROR, Fault, Source
from ptt_env.guests.host import MOST_LIVE, STRIKES, Guest, digest
from ptt_env.guests.process import Lost
from ptt_env.registry import Spec, build, make_agent, parse_spec

TRIAL_GRIDS = 4
_OURS = ("agents.", "ptt_env.baselines")


@dataclass(frozen=True)
class Entrant:
    label: str
    fingerprint: str  # of its code, options and weights
    pickled: bytes = field(repr=False)  # travels to workers; never stored
    is_guest: bool
    is_optimal: bool
    exact: bool
    detail: str
    files: dict[str, bytes] | None = field(repr=False)  # a guest's, for a cluster

    @property
    def identity(self) -> str:
        return f"{self.label} {self.fingerprint}"


def as_player(given: Any, flags: PlayFlags) -> tuple[Agent, str]:
    """The agent, a guest unless it is registered; and what identifies it beside its files."""
    limits = flags.move_time, flags.load_time
    if isinstance(given, str | os.PathLike):
        given = parse_spec(os.fspath(given))
    if isinstance(given, Spec):
        if given.code:
            return Guest(
                Source.of_code(given.code, given.member), given.label, *limits
            ), given.member
        agent = build(given)
        options = {key: value for key, value in given.options.items() if key != "run"}
        recipe = f"{given.name}{sorted(options.items())}"
        home = getattr(agent, "function", type(agent)).__module__
        if not home.startswith(_OURS):  # another package's agent, which may be under development
            recipe += digest(Path(str(sys.modules[home].__file__)))
    elif isinstance(given, Guest):
        return Guest(given.source, str(given), *limits), given.source.member
    else:
        agent = copy.copy(make_agent(given))  # it may be given another name
        try:
            pickled = cloudpickle.dumps(agent)
        except Exception as error:
            raise PttError(f"{agent} cannot be sent to a process: {describe(error)}") from None
        recipe = hashlib.sha256(pickled).hexdigest()
        if not type(agent).__module__.startswith(_OURS):
            path = tuple(str(Path(entry).resolve()) for entry in sys.path)
            return Guest(
                Source(str(Path.cwd()), path, pickled=pickled), str(agent), *limits
            ), recipe
    agent.prepare(flags.rules)
    return agent, recipe


def try_out(guest: Guest, flags: PlayFlags, grids: int = TRIAL_GRIDS) -> Duel | None:
    """A few fixed games against `random`. A guest that cannot get through them is marked as out."""
    game = flags.rules
    guest.keep_log()
    try:
        guest.load()
        guest.prepare(game)
    except (Lost, PttError) as error:
        guest.out = error.fault if isinstance(error, Lost) else Fault(ERROR, str(error))
        duel = None
    else:
        block = Block(game, 0, 0, GridBatch(sample_grids(grids, game=game.name)))
        duel = play_duel(block, (guest, Random()))
        guest.out = guest.strikes[-1] if len(guest.strikes) >= STRIKES else None
    guest.find_files()
    guest.close()
    return duel


def admit(
    players: Sequence[tuple[Agent, str]], flags: PlayFlags, workers: int, send_files: bool
) -> Iterator[tuple[Entrant, bytes]]:
    """Each entrant, with what it printed in its trial."""

    def one(player: tuple[Agent, str]) -> tuple[Entrant, bytes]:
        agent, recipe = player
        log, files = b"", None
        if isinstance(agent, Guest):
            try_out(agent, flags)
            log, agent.digests = agent.take_log(), {path: digest(path) for path in agent.files}
            recipe += f"{agent.out}{flags.move_time}"
            if send_files and not agent.out:
                inside = (path for path in agent.files if path.is_relative_to(agent.source.folder))
                files = {
                    p.relative_to(agent.source.folder).as_posix(): p.read_bytes() for p in inside
                }
        contents = "".join([recipe, *sorted(map(digest, agent.files))])
        return Entrant(
            label=str(agent),
            fingerprint=hashlib.sha256(contents.encode()).hexdigest()[:16],
            pickled=cloudpickle.dumps(agent),
            is_guest=isinstance(agent, Guest),
            is_optimal=type(agent) is Optimal,
            exact=agent.exact and not getattr(agent, "out", None),
            detail=agent.detail,
            files=files,
        ), log

    with ThreadPoolExecutor(min(workers, MOST_LIVE)) as pool:
        yield from pool.map(one, players)
