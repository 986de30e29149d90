"""Backward induction on one large grid, eight boards at a time.

The table has a page for each set of occupied cells. Within a page, a board's place is its owners
as packed bits: bit r is set if the mover holds the rth occupied cell. A page's boards share their
empty cells, so the closed form of `backward` runs over them with vector instructions. The other
player's view of a board is the complement of its bits, which is the page read backwards, and a
successor is the same bits with one inserted.
"""

from typing import Any, NamedTuple

import numpy as np

from ptt_env.games import Game
from ptt_env.rules.base import BAD, BITS, COUNT, GOOD, NEUTRAL, State
from ptt_env.rules.moves import count_cells, count_moves, nth_move
from ptt_env.solver.base import Solver
from ptt_support import lanes
from ptt_support.arrays import Floats, Ints, aligned_empty
from ptt_support.compiled import inline, kernel
from ptt_support.lanes import WIDTH, Lanes, fill, load, maximum, minimum, multiply_add, store
from ptt_support.threads import for_each

# A page has at least two rows of lanes. Where it has fewer marks, its top bits are ignored.
_LEAST_BITS = 4
_SHARED_CELLS = 6  # the last cells, by whose occupied set threads divide the table
_MOST_GROUPS = 16  # one for each cell
_ALL_LANES = 0xFF
_STRIP = 128  # boards that go through each step together, so that the inner loops stay simple

_BYTE_BITS = BITS[:256, :8]  # [byte, bit]
_LANE_BITS = _BYTE_BITS.astype(np.float64).ravel()  # [byte]: 1.0 in each lane whose bit is set
_MIRRORED = _BYTE_BITS @ (1 << np.arange(WIDTH)[::-1])  # [byte]: its bits in reverse

# [occupied, cell]: the cell's bit in a board's place, or 0 if it is empty
_PLACE_BITS = (_BYTE_BITS << _BYTE_BITS.cumsum(axis=1)) >> 1
# [occupied, marks], a byte of each: the marks with the unoccupied cells squeezed out
_PACKED = (_PLACE_BITS @ _BYTE_BITS.T).astype(np.uint8)

_HAS_ALL = (np.arange(64)[:, None] & ~np.arange(64)) == 0  # [bits, number]
# [bits]: as a set, the numbers below 64 that have all these bits
_SUPERSETS = np.packbits(_HAS_ALL, axis=1, bitorder="little").view(np.int64).ravel()


def _picking(bit: int, value: int) -> Any:
    """A function that picks, of 16 neighbours, those whose place has this value in this bit."""
    return lanes.shuffle(place for place in range(2 * WIDTH) if (place >> bit & 1) == value)


_zero_0, _one_0 = _picking(0, 0), _picking(0, 1)
_zero_1, _one_1 = _picking(1, 0), _picking(1, 1)
_zero_2, _one_2 = _picking(2, 0), _picking(2, 1)
_backwards = lanes.shuffle(reversed(range(WIDTH)))


class Layout(NamedTuple):
    offsets: Ints  # [occupied]: where its page starts
    lines: Ints  # each as a set of cells


class Work(NamedTuple):
    """One thread's notes on the page in hand.

    Cells with equal neutral odds form a group, since only the best of them can matter.
    """

    moves: Ints  # [move]: the columns below, in the order of the groups
    odds: Floats  # [move]: good and bad
    ends: Ints  # [group]: the move after its last
    neutrals: Floats  # [group]
    scales: Floats  # [group × _MOST_GROUPS + group]: 1 / (1 − n_i·n_j)
    rows: Ints  # the strip's rows of lanes that hold a live board, each by its first place
    # The strip's working values. Each is flat, with _STRIP floats for each group.
    ours: Floats  # the least that a move's good and bad draws leave to the other player
    theirs: Floats  # the same for the other player's moves
    won: Any  # a bit for each board: whether the mover has a line
    won_bytes: Any  # the same memory


# The successor's page, the bit that is inserted, and that page's size − 1.
_SUCCESSOR, _RANK, _WRAP = range(3)


class PackedSolver(Solver):
    """For any game on one board of up to 16 cells that is won by holding one of its lines."""

    def __init__(self, game: Game) -> None:
        super().__init__(game)
        marks = np.bitwise_count(np.arange(2**game.cells))
        sizes = 1 << np.maximum(marks, _LEAST_BITS, dtype=int)
        lines = np.array([sum(1 << cell for cell in line) for line in game.lines], np.int64)
        self._layout = Layout(sizes.cumsum() - sizes, lines)
        self.table_size = int(sizes.sum())

    def solve(self, grids: Floats, rows: Ints, tables: Floats, workers: int = 1) -> None:
        def solve_span(span: tuple[int, int, int]) -> None:
            row, first, end = span
            order = np.argsort(grids[row, :, NEUTRAL])
            _solve_pages(self._layout, grids[row], order, first, end, tables[row], self._work())

        cells = self.game.cells
        shared = min(_SHARED_CELLS, cells)
        size = 2 ** (cells - shared)
        if len(rows) >= workers:
            for_each(solve_span, [(row, 0, 2**cells) for row in rows], workers)
            return
        # Spans with equally many of the shared cells occupied do not depend on each other.
        for marks in range(shared, -1, -1):
            firsts = [high * size for high in range(2**shared) if high.bit_count() == marks]
            spans = [(row, first, first + size) for row in rows for first in firsts]
            for_each(solve_span, spans, workers)

    def _work(self) -> Work:
        cells = self.game.cells
        won = np.empty(max(1, 2**cells // 64), np.int64)
        return Work(
            moves=np.empty((cells, 3), np.int64),
            odds=np.empty((cells, 2)),
            ends=np.empty(cells, np.int64),
            neutrals=np.empty(cells),
            scales=np.empty(_MOST_GROUPS**2),
            rows=np.empty(_STRIP // WIDTH, np.int64),
            ours=aligned_empty(cells * _STRIP),
            theirs=aligned_empty(cells * _STRIP),
            won=won,
            won_bytes=won.view(np.uint8),
        )

    def move_values(self, states: Ints, grids: Floats, grid_index: Ints, tables: Floats) -> Floats:
        values = np.full((len(states), self.game.cells), np.nan)
        offsets = self._layout.offsets
        _value_moves(self.game.start, offsets, states, grids, grid_index, tables, values)
        return values


@inline
def _packed(occupied: int, marks: int) -> int:
    low = np.int64(_PACKED[occupied & 0xFF, marks & 0xFF])
    high = np.int64(_PACKED[occupied >> 8, marks >> 8])
    return int(low | high << COUNT[occupied & 0xFF])


@inline
def _page_size(occupied: int) -> int:
    return 1 << max(count_cells(occupied), _LEAST_BITS)


@kernel
def _solve_pages(
    layout: Layout, grid: Floats, order: Ints, first: int, end: int, table: Floats, work: Work
) -> None:
    """A larger set of cells is a larger number, so falling order meets successors first."""
    for occupied in range(end - 1, first - 1, -1):
        groups = _list_moves(layout, grid, order, occupied, work)
        size = _page_size(occupied)
        _find_lines(layout, occupied, size, work)
        page = layout.offsets[occupied]
        place = 0
        while place < size // 2:
            count = 0
            while place < size // 2 and count < _STRIP // WIDTH:
                won, lost = _lines_at(place, size, work)
                if won | lost == _ALL_LANES:
                    _write(table, page, size, place, _lanes_of(won), _lanes_of(lost))
                else:
                    work.rows[np.uint64(count)] = place
                    count += 1
                place += WIDTH
            move = 0
            for group in range(groups):
                for each in range(move, work.ends[group]):
                    _try_move(table, size, each, group * _STRIP, each == move, count, work)
                move = work.ends[group]
            _settle_any(table, page, size, groups, count, work)


@inline
def _lines_at(place: int, size: int, work: Work) -> tuple[int, int]:
    """For a row of lanes, a bit for each board where the mover has a line, and the other player."""
    mirror = size - WIDTH - place
    won = work.won_bytes[np.uint64(place >> 3)]
    lost = work.won_bytes[np.uint64(mirror >> 3)]
    return int(np.int64(won)), _MIRRORED[lost]


@inline
def _lanes_of(bits: int) -> Lanes:
    return load(_LANE_BITS, bits * WIDTH)


@inline
def _write(table: Floats, page: int, size: int, place: int, mover: Lanes, other: Lanes) -> None:
    store(table, mover, page + place)
    store(table, _backwards(other, other), page + size - WIDTH - place)


@inline
def _list_moves(layout: Layout, grid: Floats, order: Ints, occupied: int, work: Work) -> int:
    """Fill in the page's moves and groups, and return how many groups there are."""
    moves = groups = 0
    for cell in order:
        if occupied >> cell & 1:
            continue
        if not groups or work.neutrals[groups - 1] != grid[cell, NEUTRAL]:
            work.neutrals[groups] = grid[cell, NEUTRAL]
            groups += 1
        work.moves[moves, _SUCCESSOR] = layout.offsets[occupied | 1 << cell]
        work.moves[moves, _RANK] = count_cells(occupied & ((1 << cell) - 1))
        work.moves[moves, _WRAP] = _page_size(occupied | 1 << cell) - 1
        work.odds[moves, 0] = grid[cell, GOOD]
        work.odds[moves, 1] = grid[cell, BAD]
        moves += 1
        work.ends[groups - 1] = moves
    for i in range(groups):
        for j in range(i + 1):
            scale = 1 / (1 - work.neutrals[i] * work.neutrals[j])
            work.scales[i * _MOST_GROUPS + j] = work.scales[j * _MOST_GROUPS + i] = scale
    return groups


@inline
def _find_lines(layout: Layout, occupied: int, size: int, work: Work) -> None:
    """Mark the boards on which the mover has a line, 64 at a time."""
    words = max(size >> 6, 1)
    for word in range(words):
        work.won[word] = 0
    for line in layout.lines:
        if line & occupied == line:
            bits = _packed(occupied, line)
            word = bits >> 6
            while word < words:  # through the numbers that have all of the line's higher bits
                work.won[word] |= _SUPERSETS[bits & 63]
                word = (word + 1) | (bits >> 6)


@inline
def _successors(table: Floats, page: int, rank: int, wrap: int, place: int) -> tuple[Lanes, Lanes]:
    """The next player's values after a good and a bad draw, where that player sees `place` now."""
    if rank >= 3:
        high_bits = place >> rank << rank  # adding them again moves them up, to make room
        at = page + ((place + high_bits) & wrap)
        return load(table, at), load(table, at + (1 << rank))
    at = page + ((2 * place) & wrap)
    left, right = load(table, at), load(table, at + WIDTH)
    if rank == 2:
        return _zero_2(left, right), _one_2(left, right)
    if rank == 1:
        return _zero_1(left, right), _one_1(left, right)
    return _zero_0(left, right), _one_0(left, right)


@inline
def _try_move(
    table: Floats, size: int, move: int, at: int, is_first: bool, count: int, work: Work
) -> None:
    """Let a move compete in the group whose working values start `at`."""
    page = work.moves[move, _SUCCESSOR]
    rank = work.moves[move, _RANK]
    wrap = work.moves[move, _WRAP]
    good, bad = fill(work.odds[move, 0]), fill(work.odds[move, 1])
    for row in range(count):
        place = work.rows[row]
        here = at + row * WIDTH
        if_good, if_bad = _successors(table, page, rank, wrap, size - WIDTH - place)
        ours = multiply_add(good, if_good, bad * if_bad)
        if_good, if_bad = _successors(table, page, rank, wrap, place)
        theirs = multiply_add(good, if_good, bad * if_bad)
        if not is_first:
            ours = minimum(ours, load(work.ours, here))
            theirs = minimum(theirs, load(work.theirs, here))
        store(work.ours, ours, here)
        store(work.theirs, theirs, here)


@inline
def _settle_any(table: Floats, page: int, size: int, groups: int, count: int, work: Work) -> None:
    """With a constant number of groups, the compiler unrolls the closed form's loops."""
    if groups == 1:
        _settle(table, page, size, 1, count, work)
    elif groups == 2:
        _settle(table, page, size, 2, count, work)
    elif groups == 3:
        _settle(table, page, size, 3, count, work)
    elif groups == 4:
        _settle(table, page, size, 4, count, work)
    elif groups == 5:
        _settle(table, page, size, 5, count, work)
    else:
        _settle(table, page, size, groups, count, work)


@inline
def _settle(table: Floats, page: int, size: int, groups: int, count: int, work: Work) -> None:
    """The closed form on the strip's rows, where a = 1 − `ours` and b = 1 − `theirs`."""
    for row in range(count):
        x = y = fill(0.0 if groups else 0.5)
        for i in range(groups):
            ours = load(work.ours, i * _STRIP + row * WIDTH)
            n = fill(work.neutrals[i])
            rest = 1.0 - n - _backwards(ours, ours)
            worst = fill(1.0)
            for j in range(groups):
                theirs = load(work.theirs, j * _STRIP + row * WIDTH)
                value = multiply_add(n, theirs, rest) * work.scales[i * _MOST_GROUPS + j]
                worst = minimum(worst, value) if j else value
            x = maximum(x, worst)
        for j in range(groups):
            theirs = load(work.theirs, j * _STRIP + row * WIDTH)
            y = maximum(y, 1.0 - multiply_add(work.neutrals[j], x, theirs))
        won, lost = _lines_at(work.rows[row], size, work)
        live = _lanes_of(_ALL_LANES ^ (won | lost))
        x = multiply_add(live, x, _lanes_of(won))
        y = multiply_add(live, y, _lanes_of(lost))
        _write(table, page, size, work.rows[row], x, y)


@kernel
def _value_moves(
    start: State,
    offsets: Ints,
    states: Ints,
    grids: Floats,
    grid_index: Ints,
    tables: Floats,
    values: Floats,
) -> None:
    for row in range(len(states)):
        state = start.load(states[row])
        grid = grids[grid_index[row]]
        table = tables[grid_index[row] if len(tables) > 1 else 0]
        for n in range(count_moves(state)):
            cell = nth_move(state, n)
            left = 0.0  # to the other player
            for outcome in range(3):
                mine, theirs = state.play(cell, outcome).marks(0)
                place = offsets[mine | theirs] + _packed(mine | theirs, mine)
                left += grid[cell, outcome] * table[place]
            values[row, cell] = 1.0 - left
