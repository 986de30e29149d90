"""The compiled step of a batch of games between a learning agent and its opponent."""

from typing import Any

import numpy as np

from ptt_env.codes import Reason, Winner
from ptt_env.dice import below, draw_outcome
from ptt_env.grids.samplers import Sampler, sample_grid
from ptt_env.rules.base import LIVE, State
from ptt_env.rules.moves import is_legal, random_move, store, write_legal, write_observation
from ptt_support.arrays import Bytes, Floats, Floats32, Ints
from ptt_support.compiled import inline, kernel

AGENT, OPPONENT = range(2)
FORFEITED = 4  # an ending beside the rules' LIVE, WON, LOST and TIED, all seen by the agent

# What the kernel does with a slot. After any command but WAIT it shows the slot's game.
MOVE = 0  # play the slot's action for whoever's turn it is; a finished game restarts instead
WAIT = 1  # nothing, and its rows of the frame stay as they are
LOOK = 2  # nothing else
NEW_GRID = 3  # deal a grid, and keep the board
NEW_BOARD = 4  # clear the board and pick the starter, and keep the grid
RESTART = 5  # both

# The settings, in one array because each argument of a kernel costs a single env dearly.
STARTER, POOL, RANDOM_REPLY = range(3)
COIN = 2  # a STARTER beside AGENT and OPPONENT

# The rows of a report.
MOVE_KEYS = ("agent_action", "agent_outcome", "opponent_action", "opponent_outcome")
MOVE_FIELDS = len(MOVE_KEYS)
ENDING = MOVE_FIELDS

Slots = np.ndarray[Any, Any]
Slot = Any


def slot_type(start: State) -> np.dtype[Any]:
    """Everything about one game but its grid."""
    fields = [
        ("state", np.int64, (len(start),)),  # seen by `turn`
        ("stream", np.uint64, (1,)),
        ("grid", np.int64),  # its row among the grids: first one a slot, then the pool
        ("moves", np.int8, (MOVE_FIELDS,)),
        ("turn", np.int8),
        ("last_mover", np.int8),
        ("ending", np.int8),
        ("dealt", np.bool_),  # its own row of the grids was overwritten
    ]
    return np.dtype(fields, align=True)


@inline
def _move(state: State, slot: Slot, grid: Floats, action: int) -> State:
    side = slot.turn
    outcome = draw_outcome(slot.stream, grid[action])
    state = state.play(action, outcome)
    slot.moves[2 * side], slot.moves[2 * side + 1] = action, outcome
    slot.last_mover, slot.turn = side, 1 - side
    if state.result() != LIVE:
        state = state.turned() if side == AGENT else state
        slot.turn, slot.ending = AGENT, state.result()
    return state


@inline
def _deal(
    slot: Slot, row: int, count: int, grids: Floats, settings: Ints, sampler: Sampler
) -> None:
    """Pick the next grid. With neither pool nor sampler, the caller has put it in place."""
    if settings[POOL]:
        slot.grid = count + below(slot.stream, settings[POOL])
        return
    slot.grid, slot.dealt = row, True
    if sampler.total:
        sample_grid(slot.stream, sampler, grids[row])


@inline
def _clear(slot: Slot, settings: Ints) -> None:
    slot.turn = below(slot.stream, 2) if settings[STARTER] == COIN else settings[STARTER]
    slot.ending, slot.last_mover = LIVE, -1
    for key in range(MOVE_FIELDS):
        slot.moves[key] = -1


@kernel
def step_slots(
    start: State,
    slots: Slots,
    grids: Floats,
    settings: Ints,
    sampler: Sampler,
    commands: Bytes,
    actions: Ints,
    observations: Floats32,
    masks: Bytes,
    report: Bytes,
) -> bool:
    """Carry out each slot's command, and show each game that waits on the agent.

    Returns whether any game waits on the opponent.
    """
    waiting = False
    for row in range(len(slots)):
        slot, command, action = slots[row], commands[row], actions[row]
        if command == WAIT:
            continue
        if command == MOVE and slot.ending != LIVE:
            command = RESTART
        state = start.load(slot.state)
        if command != MOVE:
            if command in (RESTART, NEW_GRID):
                _deal(slot, row, len(slots), grids, settings, sampler)
            if command in (RESTART, NEW_BOARD):
                state = start
                _clear(slot, settings)
        elif is_legal(state, action):
            state = _move(state, slot, grids[slot.grid], action)
        else:
            slot.moves[0], slot.moves[1] = action, -1
            slot.ending, slot.last_mover = FORFEITED, AGENT
        if slot.turn == OPPONENT and settings[RANDOM_REPLY]:
            state = _move(state, slot, grids[slot.grid], random_move(state, slot.stream))
        store(state, slot.state)
        if slot.turn == OPPONENT:
            waiting = True
            continue
        write_observation(state, grids[slot.grid], observations[row])
        write_legal(state, masks[row])
        if slot.ending != LIVE:  # an empty mask would turn a masked softmax into NaN
            for cell in range(state.board_cells() * state.boards()):
                masks[row, cell] = 1
        for key in range(MOVE_FIELDS):
            report[key, row] = slot.moves[key]
        report[ENDING, row] = slot.ending
    return waiting


# By ending.
REWARDS = (0.0, 1.0, -1.0, 0.0, -1.0)
WINNERS = (None, "agent", "opponent", "tie", "opponent")
REASONS = (None, "line", "line", "full board", "illegal move")
WINNER_CODES = np.array([Winner[(name or "none").upper()] for name in WINNERS])
REASON_CODES = np.array([Reason[(name or "none").upper().replace(" ", "_")] for name in REASONS])
