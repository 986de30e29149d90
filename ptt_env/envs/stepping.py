"""The compiled step of a batch of games between a learning agent and its opponent."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from ptt_env.codes import Reason, Winner
from ptt_env.grids.samplers import Sampler, sample_grid
from ptt_env.rules.base import LIVE, LOST, TIED, WON, State
from ptt_env.rules.dice import below, draw_outcome
from ptt_env.rules.moves import is_open, open_cells, random_move, store, write_cells, write_planes
from ptt_support.arrays import Bools, Bytes, Floats, Floats32, Ints
from ptt_support.compiled import inline, kernel

AGENT, OPPONENT = range(2)
# An ending is one of the rules' LIVE, WON, LOST and TIED, seen by the agent, or an illegal move.
FORFEITED = 4  # plus the side that made it

# What the kernel does with a slot. After any command but WAIT it shows the slot's game.
MOVE = 0  # play the slot's action for whoever's turn it is; a finished game restarts instead
WAIT = 1  # nothing, and its observation and mask stay as they are
LOOK = 2  # nothing else
NEW_GRID = 3  # deal a grid, and keep the board
NEW_BOARD = 4  # clear the board and pick the starter, and keep the grid
RESTART = 5  # both

# The settings, in one array because each argument of a kernel costs a single env dearly.
STARTER, POOL, REPLIER, GAMES, LATEST = range(5)  # the last two are for matches
COIN = 2  # a STARTER beside AGENT and OPPONENT
POLICY, DICE, CALLER = range(3)  # who moves for the opponent: an agent, the kernel, or the caller

STRIP = 512  # rows that the kernel takes at a time

# The rows of a report. One more holds `to_move` in self-play, and `game` in a match.
REPORT_KEYS = (
    "agent_action",
    "agent_outcome",
    "opponent_action",
    "opponent_outcome",
    "winner",
    "reason",
)
MOVE_FIELDS = 4
WINNER, REASON, EXTRA = range(MOVE_FIELDS, len(REPORT_KEYS) + 1)

_WINNERS, _REASONS = np.array(  # by ending
    [
        (Winner.NONE, Reason.NONE),
        (Winner.AGENT, Reason.LINE),
        (Winner.OPPONENT, Reason.LINE),
        (Winner.TIE, Reason.FULL_BOARD),
        (Winner.OPPONENT, Reason.ILLEGAL_MOVE),
        (Winner.AGENT, Reason.ILLEGAL_MOVE),
    ]
).T.copy()
_AGENT_REWARDS = np.select([_WINNERS == Winner.AGENT, _WINNERS == Winner.OPPONENT], [1.0, -1.0])
REWARDS = np.array([_AGENT_REWARDS, 0.0 - _AGENT_REWARDS])  # [side, ending]; never −0
COMMANDS = np.tile(np.arange(8, dtype=np.int8), (len(_WINNERS), 1))  # [ending, command]
COMMANDS[LIVE + 1 :, MOVE] = RESTART
_ENDINGS = np.array([(LIVE, WON, LOST, TIED), (LIVE, LOST, WON, TIED)])  # [turn, its result]

Slots = np.ndarray[Any, Any]
Slot = Any
Rows = NDArray[np.uint32]  # unsigned, which spares compiled code the test for negative indices


def slot_type(start: State) -> np.dtype[Any]:
    """Everything about one game but its grid. Checkpoints hold slots, so the fields are fixed."""
    fields = [
        ("state", np.int64, (len(start),)),  # seen by `turn`
        ("stream", np.uint64, (1,)),
        ("grid", np.int64),  # its row among the grids: first one a slot, then the pool
        ("moves", np.int8, (MOVE_FIELDS,)),  # of the latest step
        ("turn", np.int8),
        ("last_mover", np.int8),
        ("ending", np.int8),
        ("dealt", np.bool_),  # its own row of the grids was overwritten
    ]
    return np.dtype(fields, align=True)


@inline
def deal(slot: Slot, row: int, count: int, grids: Floats, settings: Ints, sampler: Sampler) -> None:
    """Pick the next grid. With neither pool nor sampler, the caller has put it in place."""
    if settings[POOL]:
        slot.grid = count + below(slot.stream, settings[POOL])
        return
    slot.grid = row
    slot.dealt = True
    if sampler.total:
        sample_grid(slot.stream, sampler, grids[row])


@inline
def clear(start: State, slot: Slot, settings: Ints) -> None:
    store(start, slot.state)
    slot.turn = below(slot.stream, 2) if settings[STARTER] == COIN else settings[STARTER]
    slot.ending = LIVE
    slot.last_mover = -1
    _forget_moves(slot)


@inline
def _forget_moves(slot: Slot) -> None:
    for key in range(MOVE_FIELDS):
        slot.moves[key] = -1


@inline
def _pass_turn(state: State, slot: Slot, side: int, action: int, outcome: int) -> None:
    store(state, slot.state)
    slot.moves[np.uint8(2 * side)] = action
    slot.moves[np.uint8(2 * side + 1)] = outcome
    slot.last_mover = side
    slot.turn = 1 - side


@inline
def play(state: State, slot: Slot, side: int, grids: Floats, action: int) -> None:
    outcome = draw_outcome(slot.stream, grids[np.uint64(slot.grid), np.uint64(action)])
    _pass_turn(state.play(action, outcome), slot, side, action, outcome)


@inline
def move(state: State, slot: Slot, grids: Floats, action: int, self_play: bool) -> None:
    """Play a move that was given to the kernel, and that may be illegal."""
    side = slot.turn
    if self_play or side == AGENT:  # the caller's move begins a step
        _forget_moves(slot)
    if is_open(state, action):
        play(state, slot, side, grids, action)
    else:
        _pass_turn(state.turned(), slot, side, action, -1)
        _end(state.turned(), slot, FORFEITED + side, self_play)


@inline
def judge(state: State, slot: Slot, self_play: bool) -> None:
    """End the game if its latest move did. In a loop of its own, a missed branch costs less."""
    result = state.result()
    if result != LIVE:
        _end(state, slot, _ENDINGS[np.uint8(slot.turn), result], self_play)


@inline
def _end(state: State, slot: Slot, ending: int, self_play: bool) -> None:
    """An agent with an opponent gets the turn, so that it sees the last board from its own side."""
    slot.ending = ending
    if not self_play:
        store(state.turned() if slot.turn == OPPONENT else state, slot.state)
        slot.turn = AGENT


@inline
def show(state: State, ending: int, grid: Floats, observation: Floats32, mask: Bytes) -> None:
    on_the_board = -int((ending == LIVE) | (ending >= FORFEITED))  # all bits, or none
    over = -int(ending != LIVE)  # an empty mask would turn a masked softmax into NaN
    for board in range(state.boards()):
        cells = open_cells(state, board)
        write_planes(state, board, cells & on_the_board, grid, observation)
        all_cells = (1 << state.board_cells()) - 1
        write_cells(state, board, cells | (over & all_cells), mask)


@inline
def write_report(moves: Bytes, ending: int, row: int, report: Ints) -> None:
    for key in range(MOVE_FIELDS):
        report[key, row] = moves[key]
    report[WINNER, row] = _WINNERS[np.uint8(ending)]
    report[REASON, row] = _REASONS[np.uint8(ending)]


@kernel
def step_slots(
    start: State,
    slots: Slots,
    grids: Floats,
    settings: Ints,
    sampler: Sampler,
    commands: Bytes,
    actions: Ints,
    queues: Rows,
    observations: Floats32,
    masks: Bytes,
    report: Ints,
    rewards: Floats,
    over: Bools,
) -> bool:
    """Carry out each slot's command, and show the games.

    If any game waits on the opponent's policy, this returns true and leaves the frame unfinished.

    The processor cannot guess which games restart, move or reply, and a wrong guess costs as much
    as a move. So the rows are sorted into queues without a branch, and each queue has its own loop.
    A strip of rows goes through all the loops while its grids are in the processor's cache.
    """
    movers = queues[0]
    starters = queues[1]
    repliers = queues[2]
    self_play = settings[REPLIER] == CALLER
    waits = False
    for first in range(0, len(slots), STRIP):
        strip = range(np.uint64(first), np.uint64(min(first + STRIP, len(slots))))
        moving = starting = replying = 0  # the queues' lengths
        for row in strip:
            command = COMMANDS[np.uint8(slots[row].ending), np.uint8(commands[row])]
            # A row is written to the end of each queue, and stays only where the length grows.
            movers[np.uint64(moving)] = row
            starters[np.uint64(starting)] = row
            moving += command == MOVE
            starting += command > LOOK
        for n in range(starting):
            queued = starters[n]
            slot = slots[queued]
            if commands[queued] != NEW_BOARD:
                deal(slot, queued, len(slots), grids, settings, sampler)
            if commands[queued] != NEW_GRID:
                clear(start, slot, settings)
            repliers[np.uint64(replying)] = queued
            replying += slot.turn
        for n in range(moving):
            queued = movers[n]
            slot = slots[queued]
            move(start.load(slot.state), slot, grids, actions[queued], self_play)
        for n in range(moving):
            queued = movers[n]
            slot = slots[queued]
            judge(start.load(slot.state), slot, self_play)
            repliers[np.uint64(replying)] = queued
            replying += slot.turn
        if replying and settings[REPLIER] == POLICY:
            waits = True
            continue
        for n in range(0 if self_play else replying):
            slot = slots[repliers[n]]
            state = start.load(slot.state)
            play(state, slot, OPPONENT, grids, random_move(state, slot.stream))
        for n in range(0 if self_play else replying):
            slot = slots[repliers[n]]
            judge(start.load(slot.state), slot, self_play)
        for row in strip:
            if commands[row] != WAIT:
                slot = slots[row]
                grid = grids[np.uint64(slot.grid)]
                show(start.load(slot.state), slot.ending, grid, observations[row], masks[row])
        for row in strip:
            slot = slots[row]
            write_report(slot.moves, slot.ending, row, report)
            if self_play:
                report[EXTRA, row] = slot.turn
            paid = np.uint8(1 - slot.turn) if self_play else AGENT
            rewards[row] = REWARDS[paid, np.uint8(slot.ending)]
            over[row] = slot.ending != LIVE
    return waits


@kernel
def gather_waiting(
    slots: Slots, commands: Bytes, replies: Bytes, rows: Ints, states: Ints, grid_rows: Ints
) -> int:
    """List the games that wait on the opponent, and return how many they are.

    `replies` gets the commands that play its moves, and then show what `commands` was to show.
    """
    count = 0
    for row in range(len(slots)):
        slot = slots[row]
        at = np.uint64(count)  # the next row overwrites one that does not wait
        rows[at] = row
        grid_rows[at] = slot.grid
        for field in range(len(slot.state)):
            states[at, field] = slot.state[field]
        count += slot.turn
        shown = WAIT if commands[row] == WAIT else LOOK
        replies[row] = MOVE if slot.turn == OPPONENT else shown
    return count
