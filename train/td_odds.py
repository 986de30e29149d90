"""`train.td --features odds`: TD with a linear function of the odds for each board."""

from typing import TYPE_CHECKING

import numpy as np

from agents.odds_table import (
    OddsTable,
    board_value,
    expected_score,
    look_at,
    odds_table,
    weights_of,
)
from agents.td import TablePlayer
from ptt_env import dice
from ptt_env.agent import Agent
from ptt_env.dice import below, draw_outcome, uniform
from ptt_env.grids.source import grids_key
from ptt_env.solver.graph import CELL, Graph, graph_of, rows_of, twin_of
from ptt_support.arrays import Floats, Stream
from ptt_support.compiled import inline, kernel
from ptt_support.storage import Arrays
from train.judge import next_round_number
from train.runs import Trainer

if TYPE_CHECKING:
    from train.td import Config

EPISODES_A_CALL = 10_000
VISITS_A_STEP = 200  # a row has many weights to learn, so its steps fall this much more slowly


@kernel
def self_play(
    graph: Graph,
    table: OddsTable,
    visits: Floats,
    steps: Floats,
    epsilons: Floats,
    grids: Floats,
    streams: Stream,
) -> None:
    """After every move, exploratory or not, learn the best move's expected successor."""
    for game in range(len(grids)):
        board, grid, stream = graph.live - 1, grids[game], streams[game]
        look_at(table, grid)
        while board < graph.live:
            after_neutral = board_value(table, twin_of(graph, board))
            best, move = -np.inf, 0
            for row in rows_of(graph, board):
                score = expected_score(table, graph.moves[row], grid, after_neutral)
                move, best = int(np.int64(row)) if score > best else move, max(best, score)
            visits[table.rows[board]] += 1
            stage = min(int(visits[table.rows[board]] / VISITS_A_STEP), len(steps) - 1)
            learn(table, board, steps[stage] * (best - board_value(table, board)))
            if uniform(stream) < epsilons[game]:
                first, end = np.int64(graph.first[board]), np.int64(graph.first[board + 1])
                move = int(first + below(stream, int(end - first)))
            board = int(graph.moves[move, draw_outcome(stream, grid[graph.moves[move, CELL]])])


@inline
def learn(table: OddsTable, board: int, change: float) -> None:
    """The smallest change of the weights that moves the board's value on this grid by `change`."""
    features, norm = table.features[table.views[board]], 0.0
    for n in weights_of(table, board):
        norm += features[table.weighs[n]] ** 2
    for n in weights_of(table, board):
        table.weights[n] += change / norm * features[table.weighs[n]]


class OddsTrainer(Trainer):
    """An episode's luck depends only on the seed and its number, so stopping changes nothing."""

    def __init__(self, config: "Config") -> None:
        self.config, self.source, self.game = config, config.source(), config.get_game()
        self.opponents, self.table = config.opponents(), odds_table(self.game)
        self.visits = np.zeros(len(self.table.first) - 1)
        falling = config.alpha * np.arange(1, 2.0**16) ** -config.alpha_decay
        self.steps = np.maximum(falling, config.alpha_min)

    def advance(self, until: int) -> None:
        config, count = self.config, min(until - self.done, EPISODES_A_CALL)
        grids = self.source.numbered(grids_key(config.seed), self.done, count)
        streams = np.empty((count, 1), np.uint64)
        dice.start_streams(streams, dice.key(config.seed, "td"), self.done)
        ends = config.epsilon, config.epsilon if config.epsilon_end is None else config.epsilon_end
        epsilons = np.interp(self.done + np.arange(count), (0, config.epsilon_episodes), ends)
        graph = graph_of(self.game)
        self_play(graph, self.table, self.visits, self.steps, epsilons, grids, streams)
        self.done += count

    def next_measurement(self) -> int:
        return next_round_number(self.done)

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
