"""Columns that place the cells, headers in comments, nested lists, and the doubts that remain."""

import json
from pathlib import Path

import numpy as np
import pytest

from ptt_env import PttError, read_grids, sample_grids
from ptt_env.games import get_game
from ptt_env.grids.source import grid_source
from tests.support import DATA, GRID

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


SWAPPED = [tuple(triple) for triple in GRID[:, (0, 2, 1)].tolist()]
QUIET = {
    "a comment with other delimiters": "# good, bad, neutral\n" + bare((0, 2, 1)),
    "a comment without a space": "#failure,success,neutral\n" + bare((2, 0, 1), ","),
    "a comment with a label": "# Columns: (bad, neutral, good)\n" + bare((2, 1, 0), "\t"),
    "a comment in prose": "# odds of good neutral bad draws\n" + bare(),
    "a comment at the end": bare() + "\n# success neutral failure",
    "a harmless comment": "# a good grid\n# week 3\n" + bare(),
    "an old header commented out": "# bad,neutral,good\ngood,neutral,bad\n" + bare(delimiter=","),
    "a comment over a header": "# good neutral bad\nbad,good,neutral,note\n" + bare((2, 0, 1), ","),
    "a late comment, and commas": (bare(delimiter=",") + "\n").replace("\n", ",\n")
    + "# success neutral failure",
    "a comment and an unnamed column": "# good\tbad\tneutral\t\n"
    + "\n".join(f"{row},1" for row in bare((0, 2, 1), ",").split()).replace(",", "\t"),
    "success and failure": "P(Failure);Success (%);Neutral\n" + bare((2, 0, 1), ";"),
    "as keys": json.dumps([{"failure": b, "Success": g, "neutral": n} for g, n, b in TRIPLES]),
    "spaces in a name": "Position # good neutral bad\n"
    + "\n".join(f"{n + 1} {bare().splitlines()[n]}" for n in SHUFFLED),
    "a list of tuples": str(TRIPLES),
    "tuples without brackets": ",\n".join(map(str, TRIPLES)),
    "tuples under a header": f"# success, failure, neutral\ngrid: tuple = {tuple(SWAPPED)}",
    "numbered tuples": "(\n" + "".join(f"{t},  # {n}\n" for n, t in enumerate(TRIPLES)) + ")",
    "a NumPy array": repr(GRID),
    "Python dictionaries": f"odds = {records(GRID[SHUFFLED], square=SHUFFLED)}",
    "a title in brackets": "(3, 3) board\n" + as_csv(records()),
    "a count that follows the rows": as_csv(records(id=range(10, 19), row=range(2, 11))),
    "notes and totals": as_csv(
        records(note=["hard", "easy", ""] * 3, total=[1] * 9, ev=GRID[:, 0])
    ),
    "names beside numbers": as_csv(records(cell=range(9), position=["left", "mid", "right"] * 3)),
}


@pytest.mark.parametrize("name", QUIET)
def test_read_without_a_warning(name):
    np.testing.assert_array_equal(read(QUIET[name]), [GRID])


DOWN, ACROSS = [1, 2, 3] * 3, [1, 1, 1, 2, 2, 2, 3, 3, 3]
DOUBTS = {
    "'x' and 'y' are ignored": json.dumps(records(x=ACROSS, y=DOWN)),
    "'fila' and 'columna' are ignored": as_csv(records(fila=DOWN, columna=ACROSS)),
    "'Feld' is ignored": as_csv(records(Feld=SHUFFLED)),
    "an unnamed column is ignored": as_csv(records(**{"": SHUFFLED})),
    "'row' is ignored": as_csv(records(row=DOWN)),
    "'square' is ignored": as_csv(records(square=[11, 12, 13, 21, 22, 23, 31, 32, 33])),
    "'position' is ignored": as_csv(records(position=["corner", "edge", "corner"] * 3)),
    "'name' is ignored": as_csv(records(name=[a + b for a in "abc" for b in "123"])),
    "'success' is ignored": as_csv(records(success=GRID[:, 2])),
    "'row' and 'col' would place": as_csv(records(cell=range(9), row=DOWN, col=ACROSS)),
    "'# win lose draw' is ignored": "# win lose draw\n" + bare(),
    "failure comes before success' is ignored": "# here failure comes before success\n" + bare(),
    "'# success failure neutral' is ignored": bare() + "\n# success failure neutral",
    "'# bad neutral good' is ignored": "good neutral bad\n# bad neutral good\n" + bare(),
    "column by column' is ignored": "Listed column by column\n" + as_csv(records()),
    "'# cell 4' is ignored": "(\n"
    + "".join(f"{triple},  # cell {n}\n" for n, triple in zip(SHUFFLED, TRIPLES, strict=True))
    + ")",
}


@pytest.mark.parametrize("doubt", DOUBTS)
def test_read_as_listed_with_a_warning(doubt):
    with pytest.warns(UserWarning, match=f"grid.txt: .*{doubt}") as caught:
        np.testing.assert_array_equal(read(DOUBTS[doubt]), [GRID])
    assert len(caught) == 1


def test_x_and_y_have_two_readings():
    with pytest.warns(UserWarning, match="'x' and 'y' are ignored.*named row and col"):
        found = read_grids(DATA / "grids/warn/x-and-y.csv")
    np.testing.assert_array_equal(found[0], GRID[[0, 3, 6, 1, 4, 7, 2, 5, 8]])


def test_a_key_that_only_a_late_grid_has():
    with pytest.warns(UserWarning, match="'square' is ignored"):
        read(json.dumps([records()] * 10 + [records(square=SHUFFLED)]))


TWELVE = np.vstack([GRID, GRID[:3]])
REFUSED = [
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
    (json.dumps(TWELVE.reshape(4, 3, 3).tolist()), "probabilistic-3x4", "4 rows of 3 cells do not"),
    (json.dumps([TRIPLES] * 9), ULTIMATE, "may be Ultimate's boards or its rows"),
    (json.dumps([TRIPLES[:8]] * 2), None, "grid 1: 8 cells"),
    (json.dumps([TRIPLES[:3], TRIPLES[3:5], TRIPLES[5:]]), None, "row 2: expected 3 cells"),
    (f"odds = [\n{TRIPLES[0]},\nprint('ran')]", None, "line 3: only plain numbers"),
    (f"odds = [\n{TRIPLES[0]},\n(0.3 0.2)]", None, "line 3: not valid Python"),
]


@pytest.mark.parametrize(("text", "game", "cause"), REFUSED, ids=[case[2] for case in REFUSED])
def test_refused(text, game, cause):
    with pytest.raises(PttError, match=f"grid.txt: .*{cause}"):
        read(text, game)
