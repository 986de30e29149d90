"""Columns that place the cells, headers in comments, nested lists, and files with two readings."""

import json
from pathlib import Path

import numpy as np
import pytest

from ptt_env import PttError, read_grids, sample_grids
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from tests.support import GRID

pytestmark = pytest.mark.filterwarnings("error")

ULTIMATE = "probabilistic-ultimate"
TRIPLES = [tuple(triple) for triple in GRID.tolist()]
SHUFFLED = [4, 0, 2, 6, 8, 1, 3, 5, 7]


def read(text, game=None):
    Path("grid.txt").write_text(text)
    return grid_source(get_game(game), "grid.txt").pool if game else read_grids("grid.txt")


def as_csv(records):
    return "\n".join(",".join(map(str, row)) for row in [records[0], *map(dict.values, records)])


def records(grid=GRID, **columns):
    return [
        {name: values[at] for name, values in columns.items()}
        | dict(zip(("good", "neutral", "bad"), triple, strict=True))
        for at, triple in enumerate(grid.tolist())
    ]


def bare(order=(0, 1, 2), delimiter=" "):
    return "\n".join(delimiter.join(map(str, triple)) for triple in GRID[:, order])


PLACES = [
    ("probabilistic", lambda n: {"Position #": n}),
    ("probabilistic", lambda n: {"cell": n}),
    ("probabilistic", lambda n: {"Column": n % 3, "Row": n // 3}),
    ("probabilistic-3x4", lambda n: {"square": n}),
    ("probabilistic-3x4", lambda n: {"row": n // 4, "col": n % 4}),
    (ULTIMATE, lambda n: {"cell_id": n}),
    (ULTIMATE, lambda n: {"board": n // 9, "cell": n % 9}),
    (ULTIMATE, lambda n: {"board": n // 9, "row": n % 9 // 3, "col": n % 3}),
    (ULTIMATE, lambda n: {"row": n // 27 * 3 + n % 9 // 3, "col": n // 9 % 3 * 3 + n % 3}),
]


@pytest.mark.parametrize("write", [as_csv, json.dumps])
@pytest.mark.parametrize(("game", "place"), PLACES)
def test_columns_place_the_cells_of_a_grid_or_a_pool(game, place, write, rng):
    pool = sample_grids(2, game=game)
    grids = []
    for first, grid in enumerate(pool):  # one counts from 0 and one from 1
        columns = {name: (at + first).tolist() for name, at in place(np.arange(len(grid))).items()}
        grids.append(rng.permutation(records(grid, **columns)).tolist())
    labelled = [{"grid": number} | cell for number, grid in enumerate(grids) for cell in grid]
    for known in (game, None):
        np.testing.assert_array_equal(read(write(grids[1]), known), pool[1:])
        np.testing.assert_array_equal(read(write(labelled), known), pool)
    np.testing.assert_array_equal(read(json.dumps(grids), game), pool)


@pytest.mark.parametrize("game", ["probabilistic", "probabilistic-3x4", "probabilistic-2x5"])
def test_boards_as_rows_of_triples(game):
    pool, drawing = sample_grids(3, game=game), get_game(game).drawing
    boards = pool.reshape(3, drawing.rows, drawing.columns, 3)
    for given, expected in ((boards, pool), (boards[0], pool[:1])):
        np.save("rows.npy", given)
        np.testing.assert_array_equal(grid_source(get_game(game), "rows.npy").pool, expected)
        np.testing.assert_array_equal(read(json.dumps(given.tolist()), game), expected)
        np.testing.assert_array_equal(read(f"grid = {given.tolist()}", game), expected)


def test_a_pool_for_a_game_of_any_shape():
    pool = sample_grids(2, game="probabilistic-2x5")
    np.testing.assert_array_equal(read(json.dumps(pool.tolist()), "probabilistic-2x5"), pool)
    np.testing.assert_array_equal(read(as_csv(records(pool[0])), "probabilistic-2x5"), pool[:1])


DOWN = [1, 2, 3] * 3
ACROSS = [1, 1, 1, 2, 2, 2, 3, 3, 3]
SWAPPED = [tuple(triple) for triple in GRID[:, (0, 2, 1)].tolist()]
QUIET = {
    "a comment with other delimiters": "# good, bad, neutral\n" + bare((0, 2, 1)),
    "a comment without a space": "#failure,success,neutral\n" + bare((2, 0, 1), ","),
    "a comment with a label": "# Columns: (bad, neutral, good)\n" + bare((2, 1, 0), "\t"),
    "an old header commented out": "# bad,neutral,good\ngood,neutral,bad\n" + bare(delimiter=","),
    "success and failure": "P(Failure);Success (%);Neutral\n" + bare((2, 0, 1), ";"),
    "as keys": json.dumps([{"failure": b, "Success": g, "neutral": n} for g, n, b in TRIPLES]),
    "spaces in a name": "Position # good neutral bad\n"
    + "\n".join(f"{n + 1} {bare().splitlines()[n]}" for n in SHUFFLED),
    "a list of tuples": str(TRIPLES),
    "tuples without brackets": ",\n".join(map(str, TRIPLES)),
    "tuples under a header": f"# success, failure, neutral\ngrid: tuple = {tuple(SWAPPED)}",
    "a NumPy array": repr(GRID),
    "Python dictionaries": f"odds = {records(GRID[SHUFFLED], square=SHUFFLED)}",
    "a title in brackets": "(3, 3) board\n" + as_csv(records()),
    "an index and an empty column": as_csv(records(**{"": range(1, 10)})).replace("\n", ",\n"),
    "a title above a comment": "Week 3\n# good bad neutral\n" + bare((0, 2, 1)),
    "an empty comment": "#\n" + bare(delimiter=","),
    "comments": "good neutral bad\n#first try\n" + bare() + "\n# week 3",
    "comments under a header": "# good neutral bad\n# week 3\n" + bare(),
    "comments in Python": f"# week 3\n# good bad neutral\nodds = {SWAPPED}  # hard",
    "a column of notes": as_csv(records(note=["hard", "", "easy"] * 3)),
    "a column of totals": as_csv(records(Total=[1, 0.9999999, 1] * 3)),
    "a constant column": as_csv(records(week=[3] * 9)),
    "a column named #": as_csv(records(**{"#": range(1, 10)})),
    "numbered cells under any title": "Listed column by column\n"
    + as_csv(records(GRID[SHUFFLED], cell=SHUFFLED, x=SHUFFLED)),
    "two numberings that agree": as_csv(records(cell=range(9), row=ACROSS, col=DOWN)),
    "a number sign in a key": f"odds = {records(GRID[SHUFFLED], **{'Position #': SHUFFLED})}",
    "names beside numbers": as_csv(records(cell=range(9), position=["left", "mid", "right"] * 3)),
}


@pytest.mark.parametrize("name", QUIET)
def test_read_without_a_warning(name):
    np.testing.assert_array_equal(read(QUIET[name]), [GRID])


OTHER_CELLS = {
    "column 'x'": json.dumps(records(x=ACROSS, y=DOWN)),
    "column 'Feld'": as_csv(records(Feld=SHUFFLED)),
    "column 1": as_csv(records(**{"": SHUFFLED})),
    "column 'row'": as_csv(records(row=DOWN)),
    "column 'square'": as_csv(records(square=[11, 12, 13, 21, 22, 23, 31, 32, 33])),
    "column 'place'": as_csv(records(place=["", "centre", "NW"] * 3)),
    "column 'note'": as_csv(records(note=["by column"] + [""] * 8)),
    "column 'layout'": as_csv(records(layout=["column-major"] * 9)),
    "column 'transposed'": "# good neutral bad transposed\n" + bare(),
    "column 'pos'": json.dumps([records()] * 10 + [records(pos=SHUFFLED)]),
    "line 1: 'Listed column by column'": "Listed column by column\n" + as_csv(records()),
    "line 11: '# bottom row first'": as_csv(records()) + "\n# bottom row first",
    "line 3: '# cell 4'": "# good neutral bad\n(\n"
    + "".join(f"{triple},  # cell {n}\n" for n, triple in zip(SHUFFLED, TRIPLES, strict=True))
    + ")",
}


@pytest.mark.parametrize("what", OTHER_CELLS)
def test_cells_that_may_be_in_another_order_are_refused(what):
    with pytest.raises(PttError, match=f"grid.txt: {what} may give the cells .* named row and col"):
        read(OTHER_CELLS[what])


OTHER_ODDS = {
    "line 1: '# win lose draw'": "# win lose draw\n" + bare(),
    "line 1: '# win, lose, draw'": f"# win, lose, draw\n{SWAPPED}",
    "line 10: '# success failure neutral'": bare() + "\n# success failure neutral",
    "line 2: '# good bad neutral'": f"{SWAPPED}\n# good bad neutral",
    "line 2: '# bad neutral good'": "good neutral bad\n# bad neutral good\n" + bare(),
    "line 1: '# bad good neutral'": "# bad good neutral\n# good neutral bad\n" + bare(),
}


@pytest.mark.parametrize("what", OTHER_ODDS)
def test_odds_that_may_be_in_another_order_are_refused(what):
    with pytest.raises(PttError, match=f"grid.txt: {what} may give the odds another order; give"):
        read(OTHER_ODDS[what])


TWELVE = np.vstack([GRID, GRID[:3]])
REFUSED = [
    ("0.3 n/a 0.7\n" + bare(), None, "line 1: '0.3 n/a 0.7' is neither three odds"),
    ("odds = [(1/3, 1/3, 1/3)] * 9", None, "line 1: only plain numbers"),
    (as_csv(records(cell=range(9), row=DOWN, col=ACROSS)), None, "by 'cell' and in another by"),
    (as_csv(records(success=GRID[:, 2])), None, "two columns are named good"),
    ("# odds of good neutral bad draws\n" + bare(), None, "does not fit the header on line 1"),
    (as_csv(records(Grid=["#1"] * 9)), None, "line 2: '#1' is .* a value that starts with #"),
    (as_csv(records(Grid=["a"] + [""] * 8)), None, "line 3: the grid column is empty"),
    (as_csv(records(square=[*SHUFFLED[:8], 4])), None, "line 10: square 4 is listed twice"),
    (json.dumps(records(square=[*SHUFFLED[:8], 9])), None, "cell 9: square is 9, not .* 0 to 8"),
    (as_csv(records(row=DOWN, col=DOWN)), None, "line 5: row 1, col 1 is listed twice"),
    (json.dumps([*records(cell=range(9))[:8], TRIPLES[8]]), None, "cell 9: cell is missing"),
    (json.dumps(records()).replace('"bad"', '"good": 1, "bad"'), None, "good is repeated"),
    (
        as_csv(records(TWELVE, row=np.arange(12) // 3, col=np.arange(12) % 3)),
        "probabilistic-3x4",
        "4 rows of 3 cells, but the board has 3 rows of 4",
    ),
    (json.dumps(TWELVE.reshape(4, 3, 3).tolist()), "probabilistic-3x4", "4 lists of 3 cells are"),
    (json.dumps([TRIPLES] * 9), ULTIMATE, "may be Ultimate's boards or its rows"),
    (json.dumps([TRIPLES[:8]] * 2), None, "2 lists of 8 cells are not grids"),
    (json.dumps([TRIPLES[:3], TRIPLES[3:5], TRIPLES[5:]]), None, "row 2: expected a list of 3"),
    (f"odds = [\n{TRIPLES[0]},\nprint('ran')]", None, "line 3: only plain numbers"),
    (f"odds = [\n{TRIPLES[0]},\n(0.3 0.2)]", None, "line 3: not valid JSON or Python"),
]


@pytest.mark.parametrize(("text", "game", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused(text, game, cause):
    with pytest.raises(PttError, match=f"grid.txt: .*{cause}"):
        read(text, game)
