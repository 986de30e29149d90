"""Finding out what a user's agent is: whether it runs, remembers, and loads alike twice."""

import contextlib
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evaluate.arena.duels import Block, play_duel
from evaluate.arena.referee import STRIKES, Exchange, Referee
from ptt_env.agent.answers import ERROR, SUM_TOLERANCE, Fault
from ptt_env.agent.base import Agent
from ptt_env.agent.baselines import Random
from ptt_env.agent.exactness import as_found
from ptt_env.games import Game
from ptt_env.grids.source import sample_grids
from ptt_env.loading.process import Lost
from ptt_env.loading.registry import make_agent
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError

TRIAL_GRIDS = 4
HAS_MEMORY = "keeps memory or its own generator between moves, so it is shown one game at a time"
UNSTEADY = (
    "plays differently each time it is loaded, so its results cannot be repeated; "
    "if it trains when imported, save what it learned and load that"
)


@dataclass
class Trial:
    """What a trial showed of a guest's process."""

    loaded: bool = True
    log: bytes = b""
    written: list[str] = field(default_factory=list)  # those of its files that it changes itself
    memory: int = 0  # in bytes
    is_unsteady: bool = False


def tried(given: Any, game: Game, declare_exact: bool = False) -> Agent:
    """The agent as its trial finds it, for the routes on which a hang is an error."""
    (agent := make_agent(given)).prepare(game)
    referee = Referee(agent, forgiving=True)
    referee.reloads = bool(agent.guest)
    try_out(referee, game, declare_exact)
    return referee.agent


def try_out(referee: Referee, game: Game, declare_exact: bool = False) -> Trial:
    """A few games, which settle the referee's `out`, and whether its agent remembers or is exact.

    A guest is left running. It is loaded only once unless the referee `reloads`.
    """
    agent, guest, trial = referee.agent, referee.agent.guest, Trial()
    if guest and (fault := _load(agent, game)):
        referee.out = fault
        guest.inspect()
        return Trial(loaded=False, log=guest.take_log())
    remembers = agent.remembers
    if guest:
        guest.inspect()  # which notes the state of its generators
        games = _play(referee, game)
        found, trial = guest.inspect(), Trial(log=guest.take_log(), memory=guest.memory)
        trial.written, remembers = found.written, remembers or found.drew
        with contextlib.suppress(Lost):  # its games will show that
            if not referee.out:
                remembers = remembers or _repeats_otherwise(referee, games) or guest.inspect().drew
                # A new process also shows memory that only repeats its first answer to a position.
                if referee.reloads and (remembers or _repeats_otherwise(referee, games, True)):
                    agent.close()
                    trial.is_unsteady = _differs(referee, games)
                    remembers = remembers or not trial.is_unsteady
        guest.may_be_copied = referee.reloads and not (
            referee.out or remembers or trial.is_unsteady
        )
        guest.take_log()  # which says the same again
    elif not (agent.is_shipped or remembers):
        remembers = _repeats_otherwise(referee, _play(referee, game))
    referee.agent = as_found(agent, remembers, declare_exact)
    return trial


def _load(agent: Agent, game: Game, may_retry: bool = True) -> Fault | None:
    try:
        agent.guest.load()
        agent.prepare(game)
    except Lost as lost:
        return _load(agent, game, False) if lost.was_killed and may_retry else lost.fault
    except PttError as error:
        return Fault(ERROR, str(error))
    return None


def _play(referee: Referee, game: Game) -> list[list[Exchange]]:
    """What it is asked and answers in a few games against `random`, one after another."""
    reloads, referee.reloads = referee.reloads, False  # it is fresh as it is
    games = referee.transcript = []
    grids = GridBatch(game, sample_grids(TRIAL_GRIDS, game=game))
    play_duel(Block(0, 0, grids), (referee, Referee(Random())))
    referee.reloads, referee.transcript = reloads, None
    referee.out = referee.strikes[-1] if len(referee.strikes) >= STRIKES else None
    return games


def _repeats_otherwise(referee: Referee, games: list[list[Exchange]], afresh: bool = False) -> bool:
    """Put the same questions again, from last to first: memory then changes the answers."""
    if afresh:
        referee.agent.close()
    return _differs(referee, [game[::-1] for game in games[::-1]])


def _differs(referee: Referee, games: list[list[Exchange]]) -> bool:
    rng = np.random.default_rng(0)
    for game in games:
        referee.agent.begin_game()
        for positions, rng.bit_generator.state, answers in game:
            again = referee.request(positions, rng)
            if np.abs(again.probabilities - answers.probabilities).max() > SUM_TOLERANCE:
                return True
    return False
