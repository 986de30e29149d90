"""What a worker needs in order to play: its blocks, and entrants that it keeps between tasks."""

import contextlib
import pickle
import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from evaluate.arena.duels import Block, largest_block
from evaluate.arena.entrants import WORKERS_WITH_GUESTS, Entrant
from evaluate.arena.flags import DuelFlags
from evaluate.arena.referee import Referee
from ptt_env.games import Game
from ptt_env.grids.source import GridSource, grids_key
from ptt_env.loading.subprocess_agent import SubprocessAgent
from ptt_env.positions.base import sample_position
from ptt_env.solver.grid_batch import GridBatch, solution_bytes
from ptt_support.arrays import Floats
from ptt_support.executors import kept_for_the_job
from ptt_support.memory import free_memory, require_memory
from ptt_support.threads import cores

WORKER_BYTES = 2**28  # beside its solutions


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
    return min(cores(), by_memory, WORKERS_WITH_GUESTS if with_guests else 256)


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


def referee_of(entrant: Entrant, game: Game) -> Referee:
    def load(stack: contextlib.ExitStack) -> Referee:
        referee: Referee = pickle.loads(entrant.pickled)
        agent = referee.agent
        is_slow = "problog" in agent.detail or (agent.uses_solver and largest_block(game) == 1)
        if agent.guest:
            agent.guest.keep_log()
            if entrant.files is not None:
                stack.enter_context(unpack(agent.guest, entrant.files))
        elif not is_slow:  # load its kernels, lest that count as thinking
            referee.request(sample_position(game), np.random.default_rng(0))
        stack.callback(agent.close)
        return referee

    return kept_for_the_job(entrant.identity, load)


def unpack(guest: SubprocessAgent, files: dict[str, bytes]) -> tempfile.TemporaryDirectory[str]:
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
