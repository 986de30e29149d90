"""What a worker does: all of a block's duels, or the exact figures on a few grids."""

import contextlib
import pickle
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from evaluate.analysis.blunders import BlunderSearch
from evaluate.analysis.chunks import chunks
from evaluate.duels import Block, play_duel
from evaluate.referee import Referee
from evaluate.tournament.config import DuelFlags
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.store import Entry
from ptt_env.agent import Agent, ask
from ptt_env.baselines import Optimal
from ptt_env.errors import AgentError
from ptt_env.games import Game
from ptt_env.grids.source import GridSource, grids_key
from ptt_env.guests.host import Guest
from ptt_env.guests.process import LOG_LIMIT
from ptt_env.positions import sample_position
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats

BLUNDERS = 3


class Pairing(NamedTuple):
    """`a` and `b` stand in the order of their labels, so the roster's order changes nothing."""

    a: Entrant
    b: Entrant
    judged: int | None = None  # which of them has its moves valued
    luck_free: bool = False  # whether both have

    def key(self, grids: range, kind: str = "duel") -> str:
        kind = "luck-free " * self.luck_free + kind
        return repr((kind, self.a.identity, self.b.identity, self.judged, grids.start, grids.stop))


def exact_key(entrant: Entrant, grids: range) -> str:
    return repr(("exact agent", entrant.identity, grids.start, grids.stop))


@dataclass
class Done:
    """A task's results, by key, and what its guests printed, by label."""

    work: int = 0  # in games, or in grids
    entries: dict[str, Entry] = field(default_factory=dict)
    logs: dict[str, bytes] = field(default_factory=dict)


@dataclass(frozen=True)
class Deal:
    """A block, in the form that travels to a worker."""

    game: Game
    seed: int
    openings: int
    numbers: range
    grids: GridSource | Floats  # a built-in sampler, or the block's own grids

    @classmethod
    def of(cls, flags: DuelFlags, source: GridSource, numbers: range) -> "Deal":
        key = grids_key(flags.seed)
        grids = source if source.sampler else source.numbered(key, numbers.start, len(numbers))
        return cls(flags.get_game(), flags.seed, flags.openings or 0, numbers, grids)

    def block(self) -> Block:
        grids, first = self.grids, self.numbers.start
        if isinstance(grids, GridSource):
            grids = grids.numbered(grids_key(self.seed), first, len(self.numbers))
        return Block(self.seed, first, GridBatch(self.game, grids), self.openings)


@dataclass(frozen=True)
class DuelTask:
    deal: Deal
    pairings: list[Pairing]

    def run(self) -> Done:
        block, game, numbers, done = self.deal.block(), self.deal.game, self.deal.numbers, Done()
        for pairing in self.pairings:
            agents = agent_of(pairing.a, game), agent_of(pairing.b, game)
            duel = play_duel(block, agents, pairing.judged, pairing.luck_free)
            arrays = {name: a for name, a in vars(duel).items() if isinstance(a, np.ndarray)}
            facts = {"conduct": [vars(conduct) for conduct in duel.conduct]}
            done.entries[pairing.key(numbers)] = Entry(facts, arrays)
            done.work += duel.outcomes.size
            for guest in (agent.guest for agent in agents if isinstance(agent, Referee)):
                printed = done.logs.get(str(guest), b"") + guest.take_log()
                done.logs[str(guest)] = printed[:LOG_LIMIT]
        return done


@dataclass(frozen=True)
class ExactTask:
    game: Game
    numbers: range
    grids: Floats
    entrants: list[Entrant]
    pairings: list[Pairing]

    def run(self) -> Done:
        parts, done = list(chunks(self.game, self.grids)), Done(len(self.numbers))
        optimal = [chunk.policy(Optimal()) for chunk in parts]
        involved = [
            *self.entrants,
            *(e for pairing in self.pairings for e in (pairing.a, pairing.b)),
        ]
        policies: dict[str, list[Floats]] = {}
        for entrant in {entrant.identity: entrant for entrant in involved}.values():
            agent, key = agent_of(entrant, self.game), exact_key(entrant, self.numbers)
            try:
                own = policies[entrant.identity] = [chunk.policy(agent) for chunk in parts]
            except AgentError as error:
                done.entries[key] = Entry({"failure": str(error)}, {})
                continue
            search, gaps = BlunderSearch(self.game), []
            for chunk, policy, best in zip(parts, own, optimal, strict=True):
                gaps.append(chunk.gaps(policy, best))
                search.add(*chunk.visits_and_costs(policy, best))
            blunders = [vars(b) for b in search.worst(agent, self.grids, BLUNDERS)]
            done.entries[key] = Entry({"blunders": blunders}, {"gaps": np.concatenate(gaps)})
        for pairing in self.pairings:
            a, b, arrays = policies.get(pairing.a.identity), policies.get(pairing.b.identity), {}
            if a and b:
                rates = [chunk.rates(*pair) for chunk, *pair in zip(parts, a, b, strict=True)]
                arrays["rates"] = np.concatenate(rates).mean(axis=1)
            done.entries[pairing.key(self.numbers, "exact")] = Entry({}, arrays)
        return done


def run_task(task: DuelTask | ExactTask) -> Done:
    return task.run()


# A worker keeps its agents from task to task. Each thread has its own, as Dask may run several.
_loaded: dict[tuple[int, str], tuple[Agent, Any]] = {}


def agent_of(entrant: Entrant, game: Game) -> Agent:
    key = threading.get_ident(), entrant.identity
    if key not in _loaded:
        agent, folder = pickle.loads(entrant.pickled), None
        if isinstance(agent, Referee):
            agent.guest.keep_log()
            folder = None if entrant.files is None else unpack(agent.guest, entrant.files)
        elif "problog" not in agent.detail:  # load its kernels, lest that count as thinking
            with contextlib.suppress(AgentError):  # its games will show that
                ask(agent, sample_position(game), np.random.default_rng(0))
        _loaded[key] = agent, folder
    return _loaded[key][0]


def unpack(guest: Guest, files: dict[str, bytes]) -> tempfile.TemporaryDirectory[str]:
    """Give a guest a copy of its folder on this machine."""
    folder, old = tempfile.TemporaryDirectory(ignore_cleanup_errors=True), guest.source
    home = Path(folder.name, Path(old.folder).name)  # a package imports itself by this name
    home.mkdir(exist_ok=True)
    for name, content in files.items():
        (home / name).parent.mkdir(parents=True, exist_ok=True)
        (home / name).write_bytes(content)
    code = str(home / Path(old.code).name) if old.code.endswith(".py") else old.code
    guest.source = old._replace(folder=str(home), path=(str(home), *old.path[1:]), code=code)
    guest.digests = {}
    return folder


def unload_agents() -> None:
    while _loaded:
        agent, folder = _loaded.popitem()[1]
        agent.close()
        if folder:
            folder.cleanup()
