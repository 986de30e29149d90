"""What a worker does: play a block's duels, with agents that it keeps from task to task."""

import contextlib
import pickle
import tempfile
import threading
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from evaluate.duels import Block, largest_block, play_duel
from evaluate.referee import Referee
from evaluate.tournament.config import DuelFlags
from evaluate.tournament.entrants import Entrant
from evaluate.tournament.store import Entry
from ptt_env.agent import Agent, ask
from ptt_env.baselines import Optimal
from ptt_env.epsilon import without_epsilon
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
    """Blocks with their pairings. Several blocks have the same grids, which are solved once."""

    bouts: list[tuple[Deal, list[Pairing]]]

    def run(self) -> Done:
        done, grid_batch = Done(), self.bouts[0][0].block().grid_batch
        for deal, pairings in self.bouts:
            block = Block(deal.seed, deal.numbers.start, grid_batch, deal.openings)
            self._play(block, deal.numbers, pairings, done)
        return done

    def _play(self, block: Block, numbers: range, pairings: list[Pairing], done: Done) -> None:
        game = block.grid_batch.game
        for pairing in pairings:
            agents = agent_of(pairing.a, game), agent_of(pairing.b, game)
            duel = play_duel(block, agents, pairing.judged, pairing.luck_free)
            arrays = {name: a for name, a in vars(duel).items() if isinstance(a, np.ndarray)}
            facts = {"conduct": [vars(conduct) for conduct in duel.conduct]}
            done.entries[pairing.key(numbers)] = Entry(facts, arrays)
            done.work += duel.outcomes.size
            for guest in (agent.guest for agent in agents if isinstance(agent, Referee)):
                printed = done.logs.get(str(guest), b"") + guest.take_log()
                done.logs[str(guest)] = printed[:LOG_LIMIT]


class Task(Protocol):
    def run(self) -> Done: ...


def run_task(task: Task) -> Done:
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
        elif "problog" not in agent.detail and not _solves_large_grids(agent, game):
            # Load its kernels, lest that count as thinking.
            with contextlib.suppress(AgentError):  # its games will show that
                ask(agent, sample_position(game), np.random.default_rng(0))
        _loaded[key] = agent, folder
    return _loaded[key][0]


def _solves_large_grids(agent: Agent, game: Game) -> bool:
    return isinstance(without_epsilon(agent), Optimal) and largest_block(game) == 1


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
