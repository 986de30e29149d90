"""Trying a user's agent before it plays: whether it runs, remembers, and loads alike twice."""

import contextlib
from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from evaluate.duels import Block, Duel, play_duel
from evaluate.referee import STRIKES, Referee
from ptt_env.agent import SUM_TOLERANCE
from ptt_env.baselines import Random
from ptt_env.games import Game
from ptt_env.grids.source import sample_grids
from ptt_env.guests.messages import ERROR, Answers, Fault, Question
from ptt_env.guests.process import Lost
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError

TRIAL_GRIDS = 4
HAS_MEMORY = "keeps memory or its own generator between moves, so it is shown one game at a time"
UNSTEADY = (
    "plays differently each time it is loaded, so its results cannot be repeated; "
    "if it trains when imported, save what it learned and load that"
)

_MOST_QUESTIONS = 64  # that are put again


@dataclass
class Trial:
    duel: Duel | None = None  # against `random`; none if it did not load
    log: bytes = b""
    written: list[str] = field(default_factory=list)  # those of its files that it changes itself
    memory: int = 0  # of its process, in bytes
    is_unsteady: bool = False


def try_out(referee: Referee, game: Game, grids: int = TRIAL_GRIDS, seed: int = 0) -> Trial:
    """A few games, which settle the referee's `out` and `has_memory`. The guest is left running.

    It is loaded only once unless the referee `reloads`.
    """
    guest = referee.guest
    guest.keep_log()
    if fault := _load(referee, game):
        referee.out = fault
        guest.inspect()
        return Trial(log=guest.take_log())
    block = Block(seed, 0, GridBatch(game, sample_grids(grids, game=game, seed=seed)))
    referee.has_memory, guest.transcript = guest.has_reset, []
    guest.inspect()  # which notes the state of its generators
    reloads, referee.reloads = referee.reloads, False  # it is fresh as it is
    trial = Trial(_play(referee, block), guest.take_log(), memory=guest.memory)
    referee.reloads, found = reloads, guest.inspect()
    asked, guest.transcript, trial.written = guest.transcript[:_MOST_QUESTIONS], None, found.written
    with contextlib.suppress(Lost):  # its games will show that
        if not referee.out:
            _examine(referee, asked, found.drew, trial)
    if referee.has_memory and not guest.has_reset:  # it was shown several games at once
        trial.duel = _play(referee, block)
    guest.take_log()  # which says the same again
    return trial


def _load(referee: Referee, game: Game, may_retry: bool = True) -> Fault | None:
    try:
        referee.guest.load()
        referee.guest.prepare(game)
    except Lost as lost:
        return _load(referee, game, False) if lost.was_killed and may_retry else lost.fault
    except PttError as error:
        return Fault(ERROR, str(error))
    return None


def _play(referee: Referee, block: Block) -> Duel:
    duel = play_duel(block, (referee, Random()))
    referee.out = referee.strikes[-1] if len(referee.strikes) >= STRIKES else None
    return duel


def _examine(
    referee: Referee, asked: list[tuple[Question, Answers]], drew: bool, trial: Trial
) -> None:
    """Put the same questions again: in another order, memory changes the answers."""

    def differs(questions: Iterable[tuple[Question, Answers]], afresh: bool) -> bool:
        if afresh:
            referee.close()
        return not all(
            np.allclose(
                referee.guest.put(question, referee.move_time).probabilities,
                answers.probabilities,
                atol=SUM_TOLERANCE,
            )
            for question, answers in questions
        )

    referee.has_memory = referee.has_memory or drew or differs(asked[::-1], afresh=False)
    referee.has_memory = referee.has_memory or referee.guest.inspect().drew
    # A new process also shows memory that only repeats its first answer to each position.
    if referee.reloads and (referee.has_memory or differs(asked[::-1], afresh=True)):
        trial.is_unsteady = differs(asked, afresh=True)
        referee.has_memory = referee.has_memory or not trial.is_unsteady
