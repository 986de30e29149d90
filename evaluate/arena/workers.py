"""What a worker needs in order to play: its blocks, and entrants that it keeps between tasks."""

import contextlib
import pickle
from dataclasses import dataclass

import numpy as np

from evaluate.arena.duels import Block, largest_block
from evaluate.arena.entrants import WORKERS_WITH_USERS_AGENTS, Entrant
from evaluate.arena.flags import DuelFlags
from evaluate.arena.referee import Referee
from ptt_env.games import Game
from ptt_env.grids.source import GridSource
from ptt_env.positions.base import sample_position
from ptt_env.solver.grid_batch import GridBatch, solution_bytes
from ptt_support.arrays import Floats
from ptt_support.executors import kept_for_the_job
from ptt_support.memory import free_memory, require_memory
from ptt_support.threads import cores

WORKER_BYTES = 2**28  # beside its solutions
_MOST_WORKERS = 256  # by default


def count_workers(flags: DuelFlags, with_users_agents: bool) -> int:
    """One a core by default, but no more than the free memory holds. More than that are refused."""
    game = flags.get_game()
    solutions = largest_block(game) * solution_bytes(game) if game.solvable else 0
    size = WORKER_BYTES + solutions
    if flags.workers:
        if largest_block(game) == 1:  # on smaller boards, a short run needs far less than this
            require_memory(flags.workers * size, f"{flags.workers} workers on {game}")
        return flags.workers
    by_memory = max(1, free_memory() // size)
    most = WORKERS_WITH_USERS_AGENTS if with_users_agents else _MOST_WORKERS
    return min(cores(), by_memory, most)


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
        grids = source if source.sampler else source.take(numbers.start, len(numbers))
        return cls(flags.get_game(), flags.seed, flags.openings or 0, numbers, grids)

    def block(self) -> Block:
        grids = self.grids
        first = self.numbers.start
        if isinstance(grids, GridSource):
            grids = grids.take(first, len(self.numbers))
        return Block(self.seed, first, GridBatch(self.game, grids), self.openings)


def referee_of(entrant: Entrant) -> Referee:
    """The entrant's referee, which each worker loads once and keeps until the job ends."""

    def load(stack: contextlib.ExitStack) -> Referee:
        referee: Referee = pickle.loads(entrant.pickled)
        stack.enter_context(referee.player.unpacked())
        return referee

    return kept_for_the_job(entrant.identity, load)


def warm_up(entrant: Entrant, game: Game) -> None:
    """Compile the kernels of one of our own agents, unless a single move takes long anyway."""
    referee = referee_of(entrant)
    hints = referee.player.hints
    solves_slowly = hints.uses_solver and largest_block(game) == 1
    if hints.gains_by_threads and not solves_slowly:
        referee.request(sample_position(game), np.random.default_rng(0))
