"""Sampled games between two agents: each grid of a block from both seats, with the same dice."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evaluate.arena.blunder import NEGLIGIBLE, Blunder
from evaluate.arena.referee import Referee, StartOver
from ptt_env.agent.answers import KINDS, Answers, Fault, draw_actions
from ptt_env.games import Game
from ptt_env.positions.base import Positions
from ptt_env.rules import dice
from ptt_env.rules.base import LIVE, LOST, TIED, State
from ptt_env.rules.dice import draw_outcome
from ptt_env.rules.moves import store
from ptt_env.solver.grid_batch import GridBatch, grids_that_fit
from ptt_support.arrays import Bytes, Floats, Ints, Stream
from ptt_support.compiled import kernel

FORFEIT = -1
LOSS, TIE, WIN = range(3)  # an outcome is twice the score
BLOCK_BYTES = 2**28
TRACED_GRIDS = 500  # the first games of a pairing show well enough whether they repeat
_TRACE_FACTOR = 6364136223846793005  # any large odd number, since the product wraps round

Watcher = Callable[[int, int, Ints, Positions, Answers], None]  # of starter, mover and grids played


@dataclass(frozen=True)
class Block:
    """The grids numbered from `first`."""

    seed: int
    first: int
    grid_batch: GridBatch
    openings: int = 0  # random plies that start each game, the same from both seats
    rounds: int = 1  # how often each grid is played in a row, counting as a new grid each time


def largest_block(game: Game) -> int:
    """In grids. A block's solutions are held together, so a 4×4 grid is a block by itself."""
    return min(2500, grids_that_fit(game, BLOCK_BYTES)) if game.solvable else 2500


def block_ranges(game: Game, grids: int) -> Iterator[range]:
    """Small blocks first, to share a short run among workers; then large ones, which are quicker.

    The bounds do not depend on the total, so a longer run begins with the same games.
    """
    first, largest = 0, largest_block(game)
    while first < grids:
        size = min(50 if first < 500 else 500 if first < 5000 else largest, largest)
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

    @property
    def forfeits(self) -> int:
        return sum(self.faults.values())

    def note(self, fault: Fault, games: int = 1) -> None:
        self.faults[fault.kind] += games
        if len(self.reasons) < 3 and fault.reason not in self.reasons:
            self.reasons.append(fault.reason)


@dataclass
class Duel:
    outcomes: Bytes  # (grids, 2), for the first agent: when it starts, and when it moves second
    conduct: tuple[Conduct, Conduct]
    regret: Floats | None = None  # (grids,): what the judged agent's moves gave away in a game
    luck_free: Floats | None = None  # (grids,): the first agent's score less what the draws gave it
    traces: Ints | None = None  # (grids, 2): equal for games of one seat that went the same way

    def scores(self, luck_free: bool) -> Floats:
        """The first agent's on each grid."""
        if luck_free and self.luck_free is not None:
            return self.luck_free
        return (self.outcomes[:, 0] + self.outcomes[:, 1]) / 4


def play_duel(
    block: Block,
    sides: tuple[Referee, Referee],
    judged: int | None = None,
    luck_free: bool = False,
    *,
    names: Sequence[str] = (),
    watcher: Watcher | None = None,
) -> Duel:
    """`judged` is the side whose every move the solver is to value; with `luck_free` both are.

    The agents' draws depend on their names, or on `names` in their place.
    """
    key = dice.key(block.seed, block.first, *(names or (str(side.agent) for side in sides)))
    try:
        return _Games(block, sides, judged, luck_free, key, watcher).play(is_replay=False)
    except StartOver:
        return _Games(block, sides, judged, luck_free, key, watcher).play(is_replay=True)


@dataclass
class _Games:
    """One duel in progress."""

    block: Block
    sides: tuple[Referee, Referee]
    judged: int | None
    luck_free: bool
    key: int
    watcher: Watcher | None

    def __post_init__(self) -> None:
        block = self.block
        self.count = count = len(block.grid_batch) * block.rounds
        self.grids = block.grid_batch.grids
        if block.rounds > 1:
            self.grids = self.grids.repeat(block.rounds, axis=0)
        self.rng = np.random.default_rng(self.key)
        opening_rng = np.random.default_rng(dice.key(block.seed, "openings", block.first))
        self.opening_draws = opening_rng.random((count, block.openings))
        self.streams = np.empty((count, 1), np.uint64)
        self.conduct = Conduct(), Conduct()
        self.points = np.empty((2, count), np.int8)  # [starter, grid], for the first agent
        self.traces = np.zeros((2, count), np.int64)
        self.given_away = np.zeros((2, count))  # [agent, grid], as the mean of the two games

    def play(self, is_replay: bool) -> Duel:
        block, every = self.block, np.arange(self.count)
        for referee in self.sides:
            referee.begin_duel(2 * self.count, is_replay)
        if out := {side: referee.out for side, referee in enumerate(self.sides) if referee.out}:
            self._forfeit_all(out)
        else:
            one_at_a_time = any(referee.one_game_at_a_time for referee in self.sides)
            for starter in range(2):
                dice.start_streams(self.streams, dice.key(block.seed, "dice"), block.first)
                for live in every[:, None] if one_at_a_time else [every]:
                    self._play_out(live, starter)
        # The two seats' starting values sum to 1, so all that is left is what the moves gave away.
        luck_free = 0.5 + self.given_away[1] - self.given_away[0]
        return Duel(
            outcomes=self.points.T.copy(),
            conduct=self.conduct,
            regret=None if self.judged is None else self.given_away[self.judged],
            luck_free=luck_free if self.luck_free else None,
            traces=None if out or block.first >= TRACED_GRIDS else self._traces_with_grids(),
        )

    def _forfeit_all(self, out: dict[int, Fault]) -> None:
        """An agent that is out loses unplayed. Between two such, each loses one game a grid."""
        self.points[:] = [[WIN], [LOSS]] if len(out) == 2 else LOSS if 0 in out else WIN
        for side, fault in out.items():
            self.conduct[side].moves = forfeits = self.points.size // len(out)
            self.conduct[side].note(fault, forfeits)
            self.given_away[side] = 0.5

    def _play_out(self, live: Ints, starter: int) -> None:
        batch, rounds = self.block.grid_batch, self.block.rounds
        start = batch.game.start
        states, side, ply = np.tile(np.array(start, np.int64), (len(live), 1)), starter, 0
        results = self.points[starter], self.traces[starter]
        for referee in self.sides:
            referee.begin_game()
        while len(live):
            positions = Positions(states, batch, live // rounds if rounds > 1 else live)
            if ply < self.block.openings:
                actions = _legal_moves_at(positions, self.opening_draws[live, ply])
            else:
                answers = self.sides[side].ask(positions, self.rng)
                actions = _moves(answers, self.rng, self.conduct[side])
                if self.watcher:
                    self.watcher(starter, side, live, positions, answers)
                if self.luck_free or side == self.judged:
                    conduct = self.conduct[side] if side == self.judged else None
                    self.given_away[side, live] += _judge(positions, actions, conduct) / 2
            states, live = states.copy(), live.copy()  # the agent may have kept the old ones
            left = _advance(start, self.grids, self.streams, actions, side, states, live, *results)
            states, live, side, ply = states[:left], live[:left], 1 - side, ply + 1

    def _traces_with_grids(self) -> Ints:
        """The same moves on another grid make another game."""
        grids = [zlib.crc32(grid.tobytes()) for grid in self.grids]
        return (self.traces ^ np.array(grids, np.int64)).T.copy()


def _legal_moves_at(positions: Positions, draws: Floats) -> Ints:
    """The move that each draw from 0 to 1 picks, with equal odds for all that are legal."""
    counted = positions.legal.cumsum(axis=1)
    return (counted > (draws * counted[:, -1])[:, None]).argmax(axis=1)  # type: ignore[no-any-return]


def _moves(answers: Answers, rng: np.random.Generator, conduct: Conduct) -> Ints:
    conduct.moves += len(answers.probabilities)
    conduct.seconds += answers.seconds
    actions = draw_actions(answers.probabilities, rng)
    for row, fault in answers.faults.items():
        actions[row] = FORFEIT
        conduct.note(fault)
    return actions


def _judge(positions: Positions, actions: Ints, conduct: Conduct | None) -> Floats:
    """What each move gave away. A forfeit gives away all that the position was worth.

    The worst move so far is kept in `conduct`.
    """
    values = positions.move_values()
    played = actions != FORFEIT
    chosen = np.where(played, values[np.arange(len(values)), actions], 0)
    losses = np.fmax.reduce(values, axis=1) - chosen
    if conduct:
        worst = int(np.argmax(losses * played))
        if played[worst] and losses[worst] > (conduct.blunder or {"loss": NEGLIGIBLE})["loss"]:
            position = positions.select([worst])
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
    traces: Ints,
) -> int:
    """Play the actions, score the games that end, and pack the others at the front."""
    left = 0
    for row in range(len(live)):
        game, action, gained = live[row], actions[row], LOSS
        if action != FORFEIT:
            outcome = draw_outcome(streams[game], grids[game, action])
            traces[game] = traces[game] * _TRACE_FACTOR + 3 * action + outcome + 1
            state = start.load(states[row]).play(action, outcome)
            if state.result() == LIVE:
                store(state, states[left])
                live[left] = game
                left += 1
                continue
            gained = WIN if state.result() == LOST else TIE if state.result() == TIED else LOSS
        points[game] = WIN - gained if side else gained
    return left
