"""The compiled step of a batch of matches: several games on one grid whose odds are hidden."""

import functools
from typing import Any

import numpy as np

from ptt_env.envs.reports import new_frame
from ptt_env.envs.stepping import (
    AGENT,
    COIN,
    COMMANDS,
    EXTRA,
    GAMES,
    LATEST,
    LOOK,
    MOVE,
    MOVE_FIELDS,
    NEW_BOARD,
    NEW_GRID,
    OPPONENT,
    REWARDS,
    WAIT,
    Rows,
    Slot,
    Slots,
    clear,
    deal,
    judge,
    move,
    play,
    show,
    slot_type,
    write_report,
)
from ptt_env.games import Game
from ptt_env.grids.samplers import NO_SAMPLER, Sampler
from ptt_env.positions.blind import UNSEEN_DRAWS, BlindPositions
from ptt_env.rules.base import LIVE, State
from ptt_env.rules.dice import below, start_streams
from ptt_env.rules.moves import FEATURES, board_index, count_cells, nth_cell
from ptt_env.solver.graph import graph_of
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.compiled import inline, kernel

MOST_LATEST = 2  # equal draws on a cell in a step: a move, the reply and the next game's opening


def match_slot_type(game: Game) -> np.dtype[Any]:
    """A game's slot, whose `ending` stays LIVE until the match is over, and the match's fields."""
    of_game = slot_type(game.start)
    fields = [
        *((name, of_game[name]) for name in of_game.names or ()),
        ("told_moves", np.int8, (MOVE_FIELDS,)),  # of the game in which the latest step began
        ("told_ending", np.int8),
        ("games_over", np.int64),
        ("counts", np.int32, (game.cells, 3)),
        ("evidence", np.float64, (game.cells, 3)),  # which the observation has for the odds
    ]
    return np.dtype(fields, align=True)


def begin_matches(slots: Slots, rows: Ints) -> None:
    """Forget these matches, for a caller that sets up their first boards by itself."""
    slots["told_moves"][rows] = -1
    slots["told_ending"][rows] = LIVE
    for name in ("games_over", "counts", "evidence"):
        slots[name][rows] = 0


@functools.cache
def blind_replies(game: Game) -> Rows:
    """By board index, a bit for each cell that the opponent chooses among."""
    from ptt_env.solver.reply import blind_policy  # late, since it imports numba

    graph = graph_of(game)
    replies = np.zeros(graph.boards, np.uint32)
    replies[: graph.live] = (blind_policy(game) > 0) @ (1 << np.arange(game.cells))
    return replies[graph.number]


@inline
def _count(slot: Slot, side: int, latest: int) -> None:
    """Add this side's latest draw to the evidence."""
    cell = np.uint8(slot.moves[2 * side])
    outcome = slot.moves[2 * side + 1]
    if outcome < 0:  # the move was illegal
        return
    counts = slot.counts[cell]
    evidence = slot.evidence[cell]
    counts[np.uint8(outcome)] += 1
    if latest:
        evidence[np.uint8(outcome)] += 1
        return
    draws = counts[0] + counts[1] + counts[2] + UNSEEN_DRAWS
    for each in range(3):
        evidence[each] = counts[each] / draws


@inline
def _reply(start: State, slot: Slot, grids: Floats, replies: Rows, latest: int) -> None:
    """Play the opponent's move, if it is its turn."""
    if slot.turn == OPPONENT:
        state = start.load(slot.state)
        cells = int(np.int64(replies[np.uint64(board_index(state))]))
        play(state, slot, OPPONENT, grids, nth_cell(cells, below(slot.stream, count_cells(cells))))
        _count(slot, OPPONENT, latest)
        judge(start.load(slot.state), slot, False)


@inline
def _tell(slot: Slot) -> None:
    """Keep what the step reports, since the next game may begin within it."""
    for key in range(MOVE_FIELDS):
        slot.told_moves[key] = slot.moves[key]
    slot.told_ending = slot.ending


@inline
def _zero(table: Any) -> None:
    for cell in range(len(table)):
        for outcome in range(3):
            table[cell, outcome] = 0


@kernel
def step_matches(
    start: State,
    slots: Slots,
    grids: Floats,
    settings: Ints,
    sampler: Sampler,
    commands: Bytes,
    actions: Ints,
    replies: Rows,
    observations: Floats32,
    masks: Bytes,
    report: Ints,
    rewards: Floats,
    over: Bools,
) -> bool:
    """`step_slots` for matches. None of them ever waits on the opponent."""
    latest = settings[LATEST]
    for row in range(np.uint64(len(slots))):
        slot = slots[row]
        command = COMMANDS[np.uint8(slot.ending), np.uint8(commands[row])]
        if command == MOVE:
            if latest:
                _zero(slot.evidence)
            move(start.load(slot.state), slot, grids, actions[row], False)
            _count(slot, AGENT, latest)
            judge(start.load(slot.state), slot, False)
            _reply(start, slot, grids, replies, latest)
            _tell(slot)
            slot.games_over += slot.ending != LIVE
            if slot.ending != LIVE and slot.games_over < settings[GAMES]:
                clear(start, slot, settings)
                _reply(start, slot, grids, replies, latest)
        elif command > LOOK:
            if command != NEW_BOARD:
                deal(slot, row, len(slots), grids, settings, sampler)
            if command != NEW_GRID:
                slot.games_over = 0
                _zero(slot.counts)
                _zero(slot.evidence)
                clear(start, slot, settings)
                _reply(start, slot, grids, replies, latest)
                _tell(slot)
        if command != WAIT:
            show(start.load(slot.state), slot.ending, slot.evidence, observations[row], masks[row])
        write_report(slot.told_moves, slot.told_ending, row, report)
        report[EXTRA, row] = slot.games_over
        rewards[row] = REWARDS[AGENT, np.uint8(slot.told_ending)]
        over[row] = slot.ending != LIVE
    return False


class NumberedMatches:
    """One match on each grid, played once, with dice that depend on a key and its number alone.

    `seats` and `rewards` have an entry for each game of each match. A seat is 0 for the starter.
    """

    def __init__(self, game: Game, grids: Floats, key: int, first: int) -> None:
        count = len(grids)
        self._game = game
        self._grids = grids
        self._slots = np.zeros(count, match_slot_type(game))
        self._slots["grid"] = np.arange(count)
        streams = np.empty((count, 1), np.uint64)
        start_streams(streams, key, int(first))
        self._slots["stream"] = streams
        self._settings = np.array([COIN, 0, 0, game.match_length, True])
        self._frame = new_frame(game, count)
        self._log = np.zeros((count, 1, game.cells * FEATURES), np.int8)
        self._steps = 0
        self.live = np.arange(count)
        self.games_over = self._slots["games_over"]
        self.seats = np.zeros((count, game.match_length), np.int64)
        self.rewards = np.zeros((count, game.match_length))
        self._run(NEW_BOARD, np.zeros(count, np.int64))

    def positions(self) -> BlindPositions:
        live = self.live
        counts = self._slots["counts"][live].astype(np.int64)
        steps = np.full(len(live), self._steps)
        states = self._slots["state"][live]
        return BlindPositions(self._game, states, counts, steps, self._log, live.copy())

    def step(self, actions: Ints) -> None:
        """Play an action in each live match. One past the last cell forfeits the game."""
        self._run(MOVE, actions)

    def _run(self, command: int, actions: Ints) -> None:
        slots = self._slots
        live = self.live
        frame = self._frame
        commands = np.full(len(slots), WAIT, np.int8)
        commands[live] = command
        all_actions = np.zeros(len(slots), np.int64)
        all_actions[live] = actions
        games = self.games_over[live]
        described = self._game.start, slots, self._grids, self._settings, NO_SAMPLER
        step_matches(*described, commands, all_actions, blind_replies(self._game), *frame)

        self.rewards[live, games] = frame.rewards[live]
        begun = live[(self.games_over[live] > games) | (command == NEW_BOARD)]
        begun = begun[~frame.over[begun]]
        self.seats[begun, self.games_over[begun]] = slots["last_mover"][begun] == OPPONENT
        if self._steps == self._log.shape[1]:
            self._log = np.concatenate([self._log, np.zeros_like(self._log)], axis=1)
        self._log[:, self._steps] = frame.observations
        self._steps += 1
        self.live = np.flatnonzero(~frame.over)
