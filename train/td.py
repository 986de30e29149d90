"""Train a tabular temporal-difference learner, and measure exactly how far from optimal it is."""

import functools
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np

from agents.odds_table import odds_table
from agents.td import TablePlayer
from ptt_env.agent.base import Agent, choose
from ptt_env.bench.tracks import MODEL_BASED
from ptt_env.positions.base import Positions
from ptt_env.rules.dice import below, draw_bits, draw_outcome, uniform
from ptt_env.solver.base import TIE_TOLERANCE, require_solvable
from ptt_env.solver.graph import (
    CELL,
    FINAL_SCORES,
    Graph,
    graph_of,
    move_value,
    random_row,
    rows_of,
)
from ptt_env.solver.grid_batch import GridBatch
from ptt_support.arrays import Floats, Ints, Stream
from ptt_support.compiled import inline, kernel
from ptt_support.errors import PttError
from ptt_support.settings import Option
from ptt_support.storage import Arrays
from train.base import RunConfig, Trainer
from train.runs import train, train_by_flags
from train.td_odds import self_play_with_odds

__all__ = ["Config", "train"]

LEARNER, OPPONENT = 0, -1  # rows of the table; in self-play there is one row, so they coincide
BATCH = 1000  # games played side by side against an opponent
BATCHES_A_CALL = 20  # in self-play
EPISODES_A_CALL = 10_000  # with features of the odds


@dataclass(frozen=True, kw_only=True)
class Config(RunConfig):
    algorithm = "td"
    unit = "episodes"
    track = MODEL_BASED
    about = "Temporal-difference learning, with a table of boards"

    episodes: Annotated[int, Option("games to learn from", low=1)] = 1_000_000
    opponent: Annotated[str, Option("self, or any agent")] = "self"
    epsilon: Annotated[float, Option("chance of an exploratory move", low=0, high=1)] = 0.3
    epsilon_end: Annotated[
        float | None, Option("let that chance move linearly to this", low=0, high=1)
    ] = None
    epsilon_episodes: Annotated[int, Option("over this many episodes", low=1)] = 1_000_000
    alpha: Annotated[float, Option("step size of a board's first update", low=0, high=1)] = 1.0
    alpha_decay: Annotated[
        float, Option("the nth update's is alpha / n**this; 0 keeps it constant", low=0, high=1)
    ] = 0.8
    alpha_min: Annotated[float, Option("but never below this", low=0, high=1)] = 0.0
    learn_exploring: Annotated[bool, Option("update after exploratory moves too")] = False
    backup: Annotated[
        Literal["drawn", "expected"], Option("learn from the drawn or the expected successor")
    ] = "drawn"
    features: Annotated[
        Literal["none", "odds"],
        Option("a value for each board, or weights over its odds, which have their own backup"),
    ] = "none"

    def __post_init__(self) -> None:
        super().__post_init__()
        require_solvable(self.get_game())
        graph_of(self.get_game())  # refuses a board that no table can hold
        if self.features == "odds" and self.opponent != "self":
            raise PttError("features = odds learns by self-play only, so leave the opponent out")

    @property
    def last_epsilon(self) -> float:
        return self.epsilon if self.epsilon_end is None else self.epsilon_end

    def trainer(self) -> Trainer:
        return OddsTrainer(self) if self.features == "odds" else TDTrainer(self)


class Learner(NamedTuple):
    """What the kernels need. `V[side, board]` is the score of whoever moves on that board."""

    graph: Graph
    V: Floats
    visits: Floats
    epsilon: float
    epsilon_end: float
    epsilon_episodes: int
    alpha: float
    alpha_decay: float
    alpha_min: float
    decays: Floats  # n ** −alpha_decay for small n, since a power costs as much as a whole turn
    learn_exploring: bool
    expected_backup: bool


@kernel
def self_play(learner: Learner, grids: Floats, streams: Stream, first_episode: int) -> int:
    """Returns how many moves were made."""
    moves = 0
    for game in range(len(grids)):
        board = learner.graph.live - 1  # the empty one
        while board < learner.graph.live:
            board = take_turn(learner, board, grids[game], streams[game], first_episode + game)
            moves += 1
    return moves


@inline
def take_turn(learner: Learner, board: int, grid: Floats, stream: Stream, episode: int) -> int:
    """Move ε-greedily, learn from the move unless it was exploratory, and return the next board."""
    explore = uniform(stream) < epsilon_at(learner, episode)
    if explore:
        move = random_row(learner.graph, board, stream)
    else:
        move = best_move(learner, board, grid, stream)
    return play(learner, LEARNER, board, move, grid, stream, learner.learn_exploring or not explore)


@inline
def play(
    learner: Learner, side: int, board: int, move: int, grid: Floats, stream: Stream, learn: bool
) -> int:
    V = learner.V[side]
    V_other = learner.V[-1 - side]
    successors = learner.graph.moves[move]
    after = int(successors[draw_outcome(stream, grid[successors[CELL]])])
    if learn:
        target = (
            move_value(successors, grid, V_other) if learner.expected_backup else 1 - V_other[after]
        )
        V[board] += next_alpha(learner, side, board) * (target - V[board])
    return after


@inline
def epsilon_at(learner: Learner, episode: int) -> float:
    passed = min(episode / learner.epsilon_episodes, 1.0)
    return learner.epsilon + passed * (learner.epsilon_end - learner.epsilon)


@inline
def next_alpha(learner: Learner, side: int, board: int) -> float:
    learner.visits[side, board] += 1
    n = learner.visits[side, board]
    decay = learner.decays[int(n)] if n < len(learner.decays) else n**-learner.alpha_decay
    return max(learner.alpha * float(decay), learner.alpha_min)


@inline
def best_move(learner: Learner, board: int, grid: Floats, stream: Stream) -> int:
    """A speck of noise breaks ties at random, without a branch for the processor to mispredict."""
    best = -np.inf
    chosen = 0
    noise = int(np.int64(draw_bits(stream) >> np.uint64(1)))
    for move in rows_of(learner.graph, board):
        value = move_value(learner.graph.moves[move], grid, learner.V[OPPONENT])
        value += (noise & 127) * (TIE_TOLERANCE / 128)
        noise >>= 7
        chosen = int(np.int64(move)) if value > best else chosen
        best = max(best, value)
    return chosen


@kernel
def answer_opponent(
    learner: Learner, grids: Floats, streams: Stream, first_episode: int, boards: Ints, cells: Ints
) -> int:
    """In each live game play the opponent's cell, then the learner's move, and count those.

    A negative cell starts the game: a coin decides whether the learner opens.
    """
    moves = 0
    for game in range(len(grids)):
        board, grid, stream = boards[game], grids[game], streams[game]
        if board >= learner.graph.live or (cells[game] < 0 and below(stream, 2)):
            continue
        for move in rows_of(learner.graph, boards[game]):
            if learner.graph.moves[move, CELL] == cells[game]:
                board = play(learner, OPPONENT, board, int(np.int64(move)), grid, stream, True)
        if board < learner.graph.live:
            board = take_turn(learner, board, grid, stream, first_episode + game)
            moves += 1
        boards[game] = board
    return moves


class TDTrainer(Trainer):
    config: Config

    def __init__(self, config: Config) -> None:
        self.config = config
        self.source = config.source()
        self.game = config.get_game()
        self.graph = graph = graph_of(self.game)
        self.opponents = config.opponents()
        self.opponent = self.opponents[0]
        sides = 2 if self.opponent else 1
        self.table = np.zeros((2, sides, graph.boards))  # V, then the visits
        self.table[0, :, : graph.live] = 0.5
        self.table[0, :, graph.live :] = FINAL_SCORES
        self.settled = self.table.copy()  # as it was after the last whole batch
        self.unsettled_samples = 0  # those since then
        self.learner = Learner(
            graph,
            self.table[0],
            self.table[1],
            config.epsilon,
            config.last_epsilon,
            config.epsilon_episodes,
            config.alpha,
            config.alpha_decay,
            config.alpha_min,
            np.maximum(np.arange(2.0**16), 1) ** -config.alpha_decay,
            config.learn_exploring,
            config.backup == "expected",
        )

    def advance(self, until: int) -> None:
        # Games in a batch interleave, so a batch that was cut short is played again in full.
        until = min(until, self.done + self.episodes_left)
        first = self.done - self.done % BATCH
        self.table[:] = self.settled
        self.samples -= self.unsettled_samples
        whole_batches = min((until - first) // BATCH, 1 if self.opponent else BATCHES_A_CALL)
        count = whole_batches * BATCH if whole_batches else until - first
        moves = self._play(first, count)
        self.done = first + count
        self.samples += moves
        if whole_batches:
            self.settled[:] = self.table
            self.unsettled_samples = 0
        else:
            self.unsettled_samples = moves

    def _play(self, first: int, count: int) -> int:
        """Play these episodes, and return how many moves the learner made."""
        grids, streams = self.deal(first, count)
        if self.opponent is None:
            return self_play(self.learner, grids, streams, first)
        rng = np.random.default_rng([self.config.seed, first])
        pool = self.source.pool
        dealt = GridBatch(self.game, grids if pool is None else grids[: len(pool)])
        boards = np.full(count, self.graph.empty_board)
        cells = np.full(count, -1)
        moves = 0
        while True:
            moves += answer_opponent(self.learner, grids, streams, first, boards, cells)
            live = np.flatnonzero(boards < self.graph.live)
            if len(live) == 0:
                return moves
            states = self.graph.states[boards[live]]
            positions = Positions(states, dealt, live % len(dealt))  # a pool goes round
            cells[live] = choose(self.opponent, positions, rng)

    def agent(self) -> Agent:
        return TablePlayer(self.learner.V[OPPONENT], self.game)

    def weights(self) -> Arrays:
        return {"values": self.learner.V[OPPONENT]}

    def checkpoint(self) -> Arrays:
        unsettled = np.array(self.unsettled_samples)
        return {"table": self.table, "settled": self.settled, "unsettled samples": unsettled}

    def restore(self, arrays: Arrays, done: int) -> None:
        self.table[:] = arrays["table"].reshape(self.table.shape)
        self.settled[:] = arrays["settled"].reshape(self.table.shape)
        self.unsettled_samples = int(arrays["unsettled samples"])
        self.done = done


class OddsTrainer(Trainer):
    """For `--features odds`."""

    config: Config

    def __init__(self, config: Config) -> None:
        self.config = config
        self.source = config.source()
        self.game = config.get_game()
        self.opponents = config.opponents()
        self.table = odds_table(self.game)
        self.visits = np.zeros(len(self.table.first) - 1)
        falling = config.alpha * np.arange(1, 2.0**16) ** -config.alpha_decay
        self.steps = np.maximum(falling, config.alpha_min)

    def advance(self, until: int) -> None:
        config = self.config
        count = min(until - self.done, self.episodes_left, EPISODES_A_CALL)
        grids, streams = self.deal(self.done, count)
        epsilons = np.interp(
            self.done + np.arange(count),
            (0, config.epsilon_episodes),
            (config.epsilon, config.last_epsilon),
        )
        self.samples += self_play_with_odds(
            graph_of(self.game), self.table, self.visits, self.steps, epsilons, grids, streams
        )
        self.done += count

    def agent(self) -> Agent:
        return TablePlayer(self.table.weights, self.game, sees_odds=True)

    def weights(self) -> Arrays:
        return {"values": self.table.weights}

    def checkpoint(self) -> Arrays:
        return {"weights": self.table.weights, "visits": self.visits}

    def restore(self, arrays: Arrays, done: int) -> None:
        self.table.weights[:] = arrays["weights"].reshape(self.table.weights.shape)
        self.visits[:] = arrays["visits"].reshape(self.visits.shape)
        self.done = done


main = functools.partial(train_by_flags, Config, __doc__)

if __name__ == "__main__":
    from train import td  # numba's cache needs the kernels' module under its real name

    td.main()
