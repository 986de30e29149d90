"""Finding out what a user's agent is: whether it runs, remembers, and loads alike twice."""

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from evaluate.arena.duels import Block, Conduct, play_duel
from evaluate.arena.matches import play_matches
from evaluate.arena.referee import STRIKES, Exchange, Referee
from ptt_env.agent.answers import ERROR, SUM_TOLERANCE, Fault, Lost
from ptt_env.agent.baselines import Random
from ptt_env.agent.player import Player
from ptt_env.games import Game
from ptt_env.grids.source import sample_grids
from ptt_env.loading.registry import make_player
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.errors import PttError

TRIAL_GRIDS = 4
HAS_MEMORY = "keeps memory or its own generator between moves, so it is shown one game at a time"
UNSTEADY = (
    "plays differently each time it is loaded, so its results cannot be repeated; "
    "if it trains when imported, save what it learned and load that"
)

Transcript = list[list[Exchange]]  # game by game


@dataclass
class Trial:
    """What a trial showed, beside what it noted on the player and its referee."""

    loaded: bool = True
    log: bytes = b""  # what the agent printed
    memory: int = 0  # that its process takes, in bytes
    is_unsteady: bool = False


def tried(given: Any, game: Game, declare_exact: bool = False) -> Player:
    """A player of the caller's own, after its trial. For the routes on which a hang is an error."""
    player = make_player(given)
    player.prepare(game)
    try_out(Referee(player, forgiving=True, restarts=True), game, declare_exact)
    return player


def try_out(referee: Referee, game: Game, declare_exact: bool = False) -> Trial:
    """Play a few games, which settle whether the agent is disqualified, remembers, or is exact.

    The agent stays loaded. It is loaded only once unless the referee `restarts` it.
    """
    player = referee.player
    if player.is_shipped:
        return Trial()
    referee.disqualified = _load(player, game)
    player.take_activity()  # which notes its files, and the state of its generators
    if referee.disqualified:
        return Trial(loaded=False, log=player.take_log())
    transcript = _play(referee, game)
    if player.take_activity().drew:
        player.note_memory()
    trial = Trial(log=player.take_log(), memory=player.memory_used())
    if not referee.disqualified:
        with contextlib.suppress(Lost):  # its games will show that
            _look_for_memory(referee, transcript)
            if referee.restarts and player.can_restart:
                trial.is_unsteady = _is_unsteady(referee, transcript)
        is_repeatable = not (player.remembers or trial.is_unsteady)
        player.may_be_copied = referee.restarts and player.can_restart and is_repeatable
    player.take_log()  # which says the same again
    if declare_exact:
        player.declare_exact()
    return trial


def _load(player: Player, game: Game, may_retry: bool = True) -> Fault | None:
    try:
        player.load()
        player.prepare(game)
    except Lost as lost:
        if lost.was_killed and may_retry:  # perhaps from outside
            return _load(player, game, may_retry=False)
        return lost.fault
    except PttError as error:
        return Fault(ERROR, str(error))
    return None


def _play(referee: Referee, game: Game) -> Transcript:
    """What the agent is asked and answers in a few games against `random`, or in one match."""
    restarts = referee.restarts
    referee.restarts = False  # it has just been loaded
    transcript: Transcript = []
    referee.transcript = transcript
    grids = sample_grids(TRIAL_GRIDS, game=game)
    if game.hides_odds:
        next(play_matches(Block(0, 0, GridBatch(game, grids)), referee, Conduct(), judged=False))
    else:
        play_duel(Block(0, 0, GridBatch(game, grids)), (referee, Referee(Random())))
    referee.transcript = None
    referee.restarts = restarts
    referee.disqualified = referee.strikes[-1] if len(referee.strikes) >= STRIKES else None
    return transcript


def _backwards(transcript: Transcript) -> Transcript:
    return [game[::-1] for game in transcript[::-1]]


def _look_for_memory(referee: Referee, transcript: Transcript) -> None:
    """Put the questions again from last to first, which changes the answers of one with memory."""
    player = referee.player
    if player.remembers:
        return
    if _answers_differ(referee, _backwards(transcript)) or player.take_activity().drew:
        player.note_memory()


def _is_unsteady(referee: Referee, transcript: Transcript) -> bool:
    """Whether the agent plays differently in a new process. This may also show memory."""
    player = referee.player
    if not player.remembers:
        # A new process also shows memory that only repeats its first answer to a position.
        player.restart()
        if not _answers_differ(referee, _backwards(transcript)):
            return False
    player.restart()
    if _answers_differ(referee, transcript):
        return True
    player.note_memory()
    return False


def _answers_differ(referee: Referee, transcript: Transcript) -> bool:
    rng = np.random.default_rng(0)
    for game in transcript:
        referee.player.begin_game()
        for positions, rng_state, answers in game:
            rng.bit_generator.state = rng_state
            again = referee.request(positions, rng)
            if np.abs(again.probabilities - answers.probabilities).max() > SUM_TOLERANCE:
                return True
    return False
