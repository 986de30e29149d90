"""Sampled games between two agents: each grid of a block from both seats, with the same dice."""

import zlib
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from evaluate.arena.blunder import BLUNDERS, NEGLIGIBLE, Blunder, worst_blunders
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

# It is told of each question: who started, who is to move, the games' numbers, and the answers.
Watcher = Callable[[int, int, Ints, Positions, Answers], None]


@dataclass(frozen=True)
class Block:
    """A block holds the grids that are numbered from `first`."""

    seed: int
    first: int
    grid_batch: GridBatch
    openings: int = 0  # random plies that start each game, the same from both seats
    rounds: int = 1  # how often each grid is played in a row, counting as a new grid each time


def largest_block(game: Game) -> int:
    """The most grids in a block. Their solutions are held together, so on 4×4 it is one."""
    return min(2500, grids_that_fit(game, BLOCK_BYTES)) if game.solvable else 2500


def block_ranges(game: Game, grids: int) -> Iterator[range]:
    """Small blocks first, to share a short run among workers; then large ones, which are quicker.

    The bounds do not depend on the total, so a longer run begins with the same games.
    """
    largest = largest_block(game)
    first = 0
    while first < grids:
        if first < 500:
            size = min(50, largest)
        elif first < 5000:
            size = min(500, largest)
        else:
            size = largest
        yield range(first, min(first + size, grids))
        first += size


@dataclass
class Conduct:
    """How one side behaved in a duel."""

    moves: int = 0
    seconds: float = 0.0
    faults: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))
    # Those of the forfeits in which it was no longer asked, by the kind of fault that led to that.
    unplayed: dict[str, int] = field(default_factory=lambda: dict.fromkeys(KINDS, 0))
    reasons: list[str] = field(default_factory=list)  # the first few
    blunders: list[dict[str, Any]] = field(default_factory=list)  # the worst, if it was judged

    @property
    def forfeits(self) -> int:
        return sum(self.faults.values())

    def note(self, fault: Fault, games: int = 1) -> None:
        self.faults[fault.kind] += games
        if fault.unplayed:
            self.unplayed[fault.kind] += games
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
        """The first agent's score on each grid."""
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
    names = names or [str(side.player) for side in sides]
    key = dice.key(block.seed, block.first, *names)
    try:
        return _DuelInProgress(block, sides, judged, luck_free, key, watcher).play(is_replay=False)
    except StartOver:
        return _DuelInProgress(block, sides, judged, luck_free, key, watcher).play(is_replay=True)


@dataclass
class _DuelInProgress:
    block: Block
    sides: tuple[Referee, Referee]
    judged: int | None
    luck_free: bool
    key: int
    watcher: Watcher | None

    def __post_init__(self) -> None:
        block = self.block
        count = len(block.grid_batch) * block.rounds
        self.count = count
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
        block = self.block
        for referee in self.sides:
            referee.begin_duel(2 * self.count, is_replay)
        disqualified = {
            side: referee.disqualified
            for side, referee in enumerate(self.sides)
            if referee.disqualified
        }
        if disqualified:
            self._forfeit_all(disqualified)
        else:
            self._play_all()
        is_traced = not disqualified and block.first < TRACED_GRIDS
        # The two seats' starting values sum to 1, so all that is left is what the moves gave away.
        luck_free = 0.5 + self.given_away[1] - self.given_away[0]
        return Duel(
            outcomes=self.points.T.copy(),
            conduct=self.conduct,
            regret=None if self.judged is None else self.given_away[self.judged],
            luck_free=luck_free if self.luck_free else None,
            traces=self._traces_with_grids() if is_traced else None,
        )

    def _forfeit_all(self, disqualified: dict[int, Fault]) -> None:
        """A disqualified agent loses unplayed. Between two such, each loses one game a grid."""
        if len(disqualified) == 2:
            self.points[0] = WIN
            self.points[1] = LOSS
        else:
            self.points[:] = LOSS if 0 in disqualified else WIN
        forfeits = self.points.size // len(disqualified)
        for side, fault in disqualified.items():
            self.conduct[side].moves = forfeits
            self.conduct[side].note(fault.as_unplayed(), forfeits)
            self.given_away[side] = 0.5

    def _play_all(self) -> None:
        games = np.arange(self.count)
        one_at_a_time = any(referee.one_game_at_a_time for referee in self.sides)
        groups = games[:, None] if one_at_a_time else [games]
        for starter in range(2):
            dice.start_streams(self.streams, dice.key(self.block.seed, "dice"), self.block.first)
            for group in groups:
                self._play_out(group, starter)

    def _play_out(self, live: Ints, starter: int) -> None:
        """Play these games side by side, until the last has ended."""
        batch = self.block.grid_batch
        rounds = self.block.rounds
        start = batch.game.start
        states = np.tile(np.array(start, np.int64), (len(live), 1))
        results = self.points[starter], self.traces[starter]
        for referee in self.sides:
            referee.begin_game()
        ply = 0
        while len(live):
            side = (starter + ply) % 2
            positions = Positions(states, batch, live // rounds if rounds > 1 else live)
            if ply < self.block.openings:
                actions = _legal_moves_at(positions, self.opening_draws[live, ply])
            else:
                actions = self._ask(starter, side, live, positions)
            # The kernel overwrites these two, and the agent may have kept them.
            states = states.copy()
            live = live.copy()
            left = _advance(start, self.grids, self.streams, actions, side, states, live, *results)
            states = states[:left]
            live = live[:left]
            ply += 1

    def _ask(self, starter: int, side: int, live: Ints, positions: Positions) -> Ints:
        answers = self.sides[side].ask(positions, self.rng)
        actions = moves_of(answers, self.rng, self.conduct[side])
        if self.watcher:
            self.watcher(starter, side, live, positions, answers)
        if self.luck_free or side == self.judged:
            losses = _losses(positions, actions)
            self.given_away[side, live] += losses / 2
            if side == self.judged:
                _keep_worst(self.conduct[side], positions, actions, losses)
        return actions

    def _traces_with_grids(self) -> Ints:
        """The same moves on another grid make another game."""
        grids = [zlib.crc32(grid.tobytes()) for grid in self.grids]
        return (self.traces ^ np.array(grids, np.int64)).T.copy()


def _legal_moves_at(positions: Positions, draws: Floats) -> Ints:
    """The move that each draw from 0 to 1 picks, with equal odds for all that are legal."""
    counted = positions.legal.cumsum(axis=1)
    return (counted > (draws * counted[:, -1])[:, None]).argmax(axis=1)  # type: ignore[no-any-return]


def moves_of(answers: Answers, rng: np.random.Generator, conduct: Conduct) -> Ints:
    conduct.moves += len(answers.probabilities)
    conduct.seconds += answers.seconds
    actions = draw_actions(answers.probabilities, rng)
    for row, fault in answers.faults.items():
        actions[row] = FORFEIT
        conduct.note(fault)
    return actions


def _losses(positions: Positions, actions: Ints) -> Floats:
    """What each move gave away. A forfeit gives away all that the position was worth."""
    values = positions.move_values()
    chosen = np.where(actions != FORFEIT, values[np.arange(len(values)), actions], 0)
    losses = np.fmax.reduce(values, axis=1) - chosen
    return np.where(losses > NEGLIGIBLE, losses, 0.0)


def _keep_worst(conduct: Conduct, positions: Positions, actions: Ints, losses: Floats) -> None:
    """Add those of these moves that are among the agent's worst so far, one for each board."""
    losses = np.where(actions == FORFEIT, 0.0, losses)
    while True:
        row = int(losses.argmax())
        is_full = len(conduct.blunders) == BLUNDERS
        if losses[row] <= (conduct.blunders[-1]["loss"] if is_full else 0):
            return
        blunder = Blunder.at(positions.select([row]), int(actions[row]), visits=None)
        conduct.blunders = worst_blunders(positions.game, [*conduct.blunders, vars(blunder)])
        losses[(positions.states == positions.states[row]).all(axis=1)] = 0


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
        game = live[row]
        action = actions[row]
        gained = LOSS  # for the mover
        if action != FORFEIT:
            outcome = draw_outcome(streams[game], grids[game, action])
            traces[game] = traces[game] * _TRACE_FACTOR + 3 * action + outcome + 1
            state = start.load(states[row]).play(action, outcome)
            if state.result() == LIVE:
                store(state, states[left])
                live[left] = game
                left += 1
                continue
            if state.result() == LOST:  # as the next player sees it
                gained = WIN
            elif state.result() == TIED:
                gained = TIE
        points[game] = WIN - gained if side else gained
    return left
