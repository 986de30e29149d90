"""Hints during a game, and a review that tells skill from luck after it."""

import itertools
from dataclasses import dataclass

import numpy as np

from agents.mcts import MCTS
from agents.td_net import TDNet
from evaluate.play.session import Session
from ptt_env.agent.baselines import Optimal
from ptt_env.positions.match import Match
from ptt_env.render.scene import TIE, Move

HINT_POSITIONS = 20_000
HINT_SIMULATIONS = 10_000  # for a game that has no network
WHOLE = 1000  # a review counts in whole thousandths, so that the figures shown add up exactly


@dataclass(frozen=True)
class Hint:
    best: list[int]
    values: dict[int, float]  # the mover's score after each move; empty for an estimate
    text: str


def _move_values(match: Match) -> dict[int, float]:
    scores = match.positions.move_values()[0].tolist()
    return {action: score for action, score in enumerate(scores) if not np.isnan(score)}


def hint(session: Session) -> Hint:
    match = session.match
    rng = session.rng("hint")
    if not match.game.solvable:
        has_network = match.game.name in TDNet.games
        tutor = TDNet(positions=HINT_POSITIONS) if has_network else MCTS(HINT_SIMULATIONS)
        action = int(tutor.policy(match.positions, rng).argmax())
        text = f"Try {match.game.move_name(action)}. This is an estimate by {tutor}, not a proof."
        return Hint([action], {}, text)
    values = _move_values(match)
    best = np.flatnonzero(Optimal().policy(match.positions, rng)[0]).tolist()
    cells = " or ".join(str(action + 1) for action in best)
    text = (
        f"Best is cell {cells}: {match.to_move} then scores {values[best[0]]:.1%} under best play."
    )
    return Hint(best, values, text)


@dataclass(frozen=True)
class Step:
    """How one turn changed the expected score of the side under review."""

    move: Move
    best: int  # the action that would have given nothing away
    choice: int
    dice: int


@dataclass(frozen=True)
class Review:
    """In thousandths of one side's score: `start` plus every step's two shares is `result`."""

    start: int
    steps: list[Step]
    result: int

    def totals(self) -> dict[str, int]:
        by_player = {
            f"{mark}'s choices": sum(step.choice for step in self.steps if step.move.player == mark)
            for mark in "xo"
        }
        dice = sum(step.dice for step in self.steps)
        return {"at the start": self.start, **by_player, "the dice": dice, "result": self.result}


def review(session: Session, side: str = "x") -> Review:
    """Of a finished game that can be solved, following the expected score of `side`."""
    moves = session.match.moves
    worth = []
    bests = []
    for match, move in zip(session.history, moves, strict=False):
        values = _move_values(match)
        bests.append(max(values, key=lambda action: values[action]))
        for score in values[bests[-1]], values[move.action]:  # before the choice, before the draw
            worth.append(round(WHOLE * (score if move.player == "x" else 1 - score)))
    worth.append({"x": WHOLE, TIE: WHOLE // 2, "o": 0}[str(session.winner)])
    if side == "o":
        worth = [WHOLE - share for share in worth]
    changes = [after - before for before, after in itertools.pairwise(worth)]
    steps = [Step(*parts) for parts in zip(moves, bests, changes[::2], changes[1::2], strict=True)]
    return Review(worth[0], steps, worth[-1])
