"""A slow, obvious second version of the rules and the solver, which shares no code with ours.

A board is a tuple of +1 (the mover's), −1 and 0.
"""

import functools

LINES = [(0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6)]


def owner(nine):
    """+1 or −1 for a line, 0 for a full board without one, None while it is open."""
    for a, b, c in LINES:
        if nine[a] in (1, -1) and nine[a] == nine[b] == nine[c]:
            return nine[a]
    return None if 0 in nine else 0


def small_boards(board):
    return [board[first : first + 9] for first in range(0, len(board), 9)]


def winner(board):
    if len(board) == 9:
        return owner(board)
    return owner([{None: 0, 0: "drawn"}.get(o, o) for o in map(owner, small_boards(board))])


def legal(board, last=None, rule="standard"):
    if winner(board) is not None:
        return []
    open_boards = [n for n, small in enumerate(small_boards(board)) if owner(small) is None]
    if len(board) == 81 and rule == "standard" and last is not None and last % 9 in open_boards:
        open_boards = [last % 9]
    return [cell for cell, mark in enumerate(board) if mark == 0 and cell // 9 in open_boards]


def play(board, cell, outcome):
    """The board after good (0), neutral (1) or bad (2), seen by the next player."""
    marks = list(board)
    marks[cell] = (1, 0, -1)[outcome]
    return tuple(-mark for mark in marks)


class Rectangle:
    def __init__(self, rows, columns, length):
        cells = {
            (row, column): row * columns + column
            for row in range(rows)
            for column in range(columns)
        }
        runs = (
            [cells.get((row + n * down, column + n * across)) for n in range(length)]
            for row, column in cells
            for down, across in ((0, 1), (1, 0), (1, 1), (1, -1))
        )
        self.lines = [run for run in runs if None not in run]

    def winner(self, board):
        for line in self.lines:
            if abs(sum(board[cell] for cell in line)) == len(line):
                return board[line[0]]
        return None if 0 in board else 0

    def legal(self, board):
        return [cell for cell, mark in enumerate(board) if mark == 0]


def solver(grid, winner=winner, legal=legal):
    """`value(board)`, the mover's score, by recursion and by iterating the neutral cycle."""

    @functools.cache
    def both(board):
        def marked(seen):
            return [
                (
                    sum(grid[cell][o] * (1 - value(play(seen, cell, o))) for o in (0, 2)),
                    grid[cell][1],
                )
                for cell in legal(seen)
            ]

        mine, theirs = marked(board), marked(tuple(-mark for mark in board))
        x = y = before = -1.0
        while abs(x - before) > 1e-15 or x < 0:
            before, x = x, max(a + n * (1 - max(y, 0)) for a, n in mine)
            y = max(b + n * (1 - x) for b, n in theirs)
        return x, y

    def value(board):
        if winner(board) is not None:
            return (winner(board) + 1) / 2
        twin = tuple(-mark for mark in board)
        return both(board)[0] if board >= twin else both(twin)[1]

    return value


def images_of(board):
    """A 3×3 board, turned and mirrored in every way."""
    images = set()
    for _ in range(4):
        board = tuple(board[cell] for cell in (6, 3, 0, 7, 4, 1, 8, 5, 2))
        images |= {board, board[6:] + board[3:6] + board[:3]}
    return frozenset(images)
