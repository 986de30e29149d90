"""Who plays: from specs, files and functions to entrants that any worker can load."""

import contextlib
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
import loky

from evaluate.duels import largest_block
from evaluate.referee import Catcher, Referee
from evaluate.tournament.config import DuelFlags, PlayFlags
from evaluate.tournament.trial import HAS_MEMORY, UNSTEADY, Trial, try_out
from ptt_env.agent import Agent
from ptt_env.baselines import Optimal
from ptt_env.epsilon import EPSILON, without_epsilon
from ptt_env.guests.host import Guest, digest
from ptt_env.guests.messages import Fault, Source
from ptt_env.registry import Spec, build, make_agent, parse_spec
from ptt_env.solver.grid_batch import solution_bytes
from ptt_support.errors import PttError, describe
from ptt_support.memory import free_memory, require_memory

_OURS = ("agents.", "ptt_env.baselines")
WORKERS_WITH_GUESTS = 4  # by default, since each keeps guest processes
WORKER_BYTES = 2**28  # beside its solutions


@dataclass(frozen=True)
class Entrant:
    label: str
    fingerprint: str  # of its code, options and weights
    pickled: bytes = field(repr=False)  # travels to workers; never stored
    is_guest: bool
    is_optimal: bool
    exact: bool
    detail: str
    out: Fault | None  # why it forfeits every game
    cautions: tuple[str, ...]
    memory: int  # of a guest's process, in bytes
    files: dict[str, bytes] | None = field(repr=False)  # a guest's, for a cluster

    @property
    def identity(self) -> str:
        return f"{self.label} {self.fingerprint}"


def count_workers(flags: DuelFlags, with_guests: bool) -> int:
    """One a core by default, but no more than the free memory holds. More than that are refused."""
    game = flags.get_game()
    solutions = largest_block(game) * solution_bytes(game) if game.solvable else 0
    size = WORKER_BYTES + solutions
    if flags.workers:
        if largest_block(game) == 1:  # on smaller boards, a short run needs far less than this
            require_memory(flags.workers * size, f"{flags.workers} workers on {game}")
        return flags.workers
    by_memory = max(1, free_memory() // size)
    return min(int(loky.cpu_count()), by_memory, WORKERS_WITH_GUESTS if with_guests else 256)


def as_player(given: Any, flags: PlayFlags) -> tuple[Agent, str]:
    """The agent, refereed unless it is registered; and what identifies it beside its files."""

    def refereed(source: Source, label: str) -> Referee:
        return Referee(Guest(source, label, flags.load_time), flags.move_time)

    if isinstance(given, str | os.PathLike):
        given = parse_spec(os.fspath(given))
    if isinstance(given, Spec):
        if given.code:
            referee = refereed(Source.of_code(given.code, given.member), given.label)
            referee.epsilon = EPSILON.read(given.options.get(EPSILON.name, 0))
            return referee, given.member + f"{referee.epsilon or ''}"
        agent = build(given)
        options = {key: value for key, value in given.options.items() if key != "run"}
        recipe = f"{given.name}{sorted(options.items())}"
        player = without_epsilon(agent)
        home = getattr(player, "function", type(player)).__module__
        if not home.startswith(_OURS):  # another package's agent, which may be under development
            recipe += digest(Path(str(sys.modules[home].__file__)))
            agent.prepare(flags.get_game())
            return Catcher(agent), recipe
    elif isinstance(given, Guest):
        return refereed(given.source, str(given)), given.source.member
    else:
        agent = copy.copy(make_agent(given))  # it may be given another name
        try:
            pickled = cloudpickle.dumps(agent)
        except Exception as error:
            raise PttError(f"{agent} cannot be sent to a process: {describe(error)}") from None
        recipe = hashlib.sha256(pickled).hexdigest()
        if not type(agent).__module__.startswith(_OURS):
            path = tuple(str(Path(entry).resolve()) for entry in sys.path)
            return refereed(Source(str(Path.cwd()), path, pickled=pickled), str(agent)), recipe
    agent.prepare(flags.get_game())
    return agent, recipe


def admit(
    players: Sequence[tuple[Agent, str]], flags: PlayFlags, workers: int, send_files: bool
) -> Iterator[tuple[Entrant, bytes]]:
    """Each entrant, with what it printed in its trial."""

    def one(player: tuple[Agent, str]) -> tuple[Entrant, bytes]:
        (entered, recipe), trial, files, out = player, Trial(), None, None
        agent, has_memory = entered, False
        if isinstance(entered, Referee):
            with contextlib.closing(entered):
                trial = try_out(entered, flags.get_game())
            agent, out, has_memory = entered.guest, entered.out, entered.has_memory
            agent.digests = {p: digest(p) for p in agent.files if str(p) not in trial.written}
            recipe += f"{out}{flags.move_time}"
            files = _files_in_its_folder(agent) if send_files and not out else None
        elif agent.version != 1:  # the first version is left out, as in tournaments without any
            recipe += f"version {agent.version}"
        contents = "".join([recipe, *sorted(map(digest, agent.files))])
        is_declared = isinstance(agent, Guest) and getattr(flags, "declare_exact", False)
        return Entrant(
            label=str(agent),
            fingerprint=hashlib.sha256(contents.encode()).hexdigest()[:16],
            pickled=cloudpickle.dumps(entered),
            is_guest=isinstance(agent, Guest),
            is_optimal=type(agent) is Optimal,
            exact=(agent.exact or is_declared) and not (out or has_memory),
            detail=agent.detail,
            out=out,
            cautions=(HAS_MEMORY,) * has_memory + (UNSTEADY,) * trial.is_unsteady,
            memory=trial.memory,
            files=files,
        ), trial.log

    with ThreadPoolExecutor(min(workers, WORKERS_WITH_GUESTS)) as pool:
        yield from pool.map(one, players)


def _files_in_its_folder(guest: Guest) -> dict[str, bytes]:
    folder = guest.source.folder
    inside = (path for path in guest.files if path.is_relative_to(folder))
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in inside}
