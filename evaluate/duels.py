"""Sampled games between two agents: each grid of a block from both seats, with the same dice."""

import time
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evaluate.analysis.blunders import NEGLIGIBLE, Blunder
from evaluate.referee import Referee
from ptt_env import dice
from ptt_env.agent import Agent, ask, draw_actions
from ptt_env.baselines import Optimal
from ptt_env.dice import draw_outcome
from ptt_env.guests.messages import KINDS, Fault
from ptt_env.positions import Positions
from ptt_env.rules.base import LIVE, LOST, TIED, State
from ptt_env.rules.moves import store
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Bytes, Floats, Ints, Stream
from ptt_support.compiled import kernel

FORFEIT = -1
LOSS, TIE, WIN = range(3)  # an outcome is twice the score
RATES = {"win": WIN, "loss": LOSS, "tie": TIE}


@dataclass(frozen=True)
class Block:
    """The grids numbered from `first`."""

    seed: int
    first: int
    grid_batch: GridBatch


def block_ranges(grids: int) -> Iterator[range]:
    """Small blocks first, to share a short run among workers; then large ones, which are quicker.

    The bounds do not depend on the total, so a longer run begins with the same games.
    """
    first = 0
    while first < grids:
        size = 50 if first < 500 else 500 if first < 5000 else 2500
        yield range(first, min(first + size, grids))
        first += size


@dataclass
class Conduct:
    """How one side behaved in a duel."""

    moves: int = 0
    seconds: float = 0.0
    faults: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))
    reasons: list[str] = field(default_factory=list)  # the first few
    blunder: dict[str, Any] | None = None  # its worst move, if its moves were judged

    def note(self, fault: Fault) -> None:
        self.faults[fault.kind] += 1
        if len(self.reasons) < 3 and fault.reason not in self.reasons:
            self.reasons.append(fault.reason)


@dataclass
class Duel:
    outcomes: Bytes  # (grids, 2), for the first agent: when it starts, and when it moves second
    conduct: tuple[Conduct, Conduct]
    regret: Floats | None  # (grids,): the mean score a game that the judged agent's moves gave away


def play_duel(block: Block, agents: tuple[Agent, Agent], judged: int | None = None) -> Duel:
    """`judged` is the index of an agent whose every move is to be valued by the solver."""
    game, count = block.grid_batch.game, len(block.grid_batch)
    rng = np.random.default_rng(dice.key(block.seed, block.first, *map(str, agents)))
    regret = None if judged is None else np.zeros(count)
    duel = Duel(np.empty((count, 2), np.int8), (Conduct(), Conduct()), regret)
    for agent in agents:
        if isinstance(agent, Referee):
            agent.begin_duel(2 * count)
    for starter in range(2):
        streams, points = np.empty((count, 1), np.uint64), np.empty(count, np.int8)
        dice.start_streams(streams, dice.key(block.seed, "dice"), block.first)
        states = np.tile(np.array(game.start, np.int64), (count, 1))
        live, side = np.arange(count), starter
        if judged is None and getattr(agents[1 - side], "out", None):
            side = 1 - side  # it forfeits before the starter can, and so wins nothing
        while len(live):
            positions = Positions(states, block.grid_batch, live)
            actions = _moves(agents[side], positions, rng, duel.conduct[side])
            if side == judged and regret is not None:
                regret[live] += _judge(positions, actions, duel.conduct[side]) / 2
            states, live = states.copy(), live.copy()  # the agent may have kept the old ones
            left = _advance(
                game.start, block.grid_batch.grids, streams, actions, side, states, live, points
            )
            states, live, side = states[:left], live[:left], 1 - side
        duel.outcomes[:, starter] = points
    return duel


def _moves(agent: Agent, positions: Positions, rng: np.random.Generator, conduct: Conduct) -> Ints:
    conduct.moves += len(positions)
    if isinstance(agent, Referee):  # a user's agent, whose faults forfeit games
        probabilities, faults, seconds = agent.try_policy(positions, rng)
    else:
        began, faults = time.perf_counter(), {}
        probabilities = ask(agent, positions, rng)
        seconds = time.perf_counter() - began
    conduct.seconds += seconds
    actions = draw_actions(probabilities, rng)
    for row, fault in faults.items():
        actions[row] = FORFEIT
        conduct.note(fault)
    return actions


def _judge(positions: Positions, actions: Ints, conduct: Conduct) -> Floats:
    """What each move gave away. A forfeit gives away all that the position was worth."""
    values, played = Optimal().scores(positions, np.random.default_rng(0)), actions != FORFEIT
    losses = np.nanmax(values, axis=1) - np.where(
        played, values[np.arange(len(values)), actions], 0
    )
    worst = int(np.argmax(losses * played))
    if played[worst] and losses[worst] > (conduct.blunder or {"loss": NEGLIGIBLE})["loss"]:
        position = positions.select(np.array([worst]))
        conduct.blunder = vars(Blunder.at(position, int(actions[worst]), visits=None))
    return np.where(losses > NEGLIGIBLE, losses, 0.0)


@kernel
def _advance(
    start: State,
    grids: Floats,
    streams: Stream,
    actions: Ints,
    side: int,
    states: Ints,
    live: Ints,
    points: Bytes,
) -> int:
    """Play the actions, score the games that end, and pack the others at the front."""
    left = 0
    for row in range(len(live)):
        game, action, gained = live[row], actions[row], LOSS
        if action != FORFEIT:
            outcome = draw_outcome(streams[game], grids[game, action])
            state = start.load(states[row]).play(action, outcome)
            if state.result() == LIVE:
                store(state, states[left])
                live[left] = game
                left += 1
                continue
            gained = WIN if state.result() == LOST else TIE if state.result() == TIED else LOSS
        points[game] = WIN - gained if side else gained
    return left
