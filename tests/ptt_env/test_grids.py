import hashlib
import json
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ptt_env import PttError, read_grids, sample_grids
from ptt_env.grids.check import check_grids
from tests.support import DATA, GRID

CLEAN = (DATA / "grids/same/clean.csv").read_text()
ROWS = CLEAN.splitlines()[1:]


def read(content, name="grid.csv"):
    Path(name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return read_grids(name)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("file", sorted((DATA / "grids/same").iterdir()), ids=lambda f: f.name)
def test_files_as_people_save_them(file):
    np.testing.assert_array_equal(read_grids(file), [GRID])


@pytest.mark.parametrize(
    ("name", "cause"),
    [
        ("cell-4-always-neutral", "line 5, cell 4: neutral is above 0.99"),
        ("cell-4-negative", "line 5, cell 4: bad is negative"),
        ("cell-4-not-a-number", "line 5, cell 4: neutral is not a finite number"),
        ("cell-4-sums-to-1.2", "line 5, cell 4: the odds sum to 1.2, not 1"),
        ("cell-4-value-missing", "line 5, cell 4: neutral is missing"),
        ("eight-cells", "8 cells, but a grid needs 9"),
        ("title-speaks-of-columns", "line 1: 'Cells go down each column, then across' may give"),
        ("x-and-y-could-be-either-way", "column 'x' may give the cells another order; number"),
    ],
)
def test_files_that_are_refused(name, cause, refused):
    assert f"{name}.csv: {cause}" in refused("solve", "--grid", DATA / f"grids/refuse/{name}.csv")


SPELLINGS = {
    "utf-16": CLEAN.encode("utf-16"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "windows-1252 title": ("Grille d'été\n" + CLEAN).encode("cp1252"),
    "old mac": CLEAN.replace("\n", "\r"),
    "title that names the columns": "Odds of bad good neutral draws\n\n" + CLEAN,
    "sep line": "sep=;\n" + CLEAN.replace(",", ";"),
    "aligned": CLEAN.replace(",", "    "),
    "savetxt": "# " + CLEAN.replace(",", " "),
    "markdown": "|good|neutral|bad|\n|---|---|---|\n"
    + "\n".join(f"|{r}|" for r in ROWS).replace(",", "|"),
    "quoted commas": "\n".join(
        ",".join(f'"{v.replace(".", ",")}"' for v in r.split(",")) for r in ROWS
    ),
    "pandas index": ",good,neutral,bad\n" + "\n".join(f"{n},{row}" for n, row in enumerate(ROWS)),
    "cells from 0": "cell,good,neutral,bad\n"
    + "\n".join(f"{n},{ROWS[n]}" for n in range(8, -1, -1)),
    "unit in header": "Good (%),Neutral (%),Bad (%)\n"
    + "\n".join("{:g},{:g},{:g}".format(*r) for r in GRID * 100),
    "excel's unicode text": CLEAN.replace(",", "\t").replace("\n", "\r\n").encode("utf-16"),
    "cyrillic title": ("Сетка\n" + CLEAN).encode("cp1251"),
    "fenced": f"```csv\n{CLEAN}```\n",
    "cells as floats": "cell,good,neutral,bad\n" + "\n".join(f"{n:E},{ROWS[n]}" for n in range(9)),
    "trailing commas": CLEAN.replace("\n", ",,\n"),
    "json in a txt": json.dumps(GRID.tolist()).encode("utf-8-sig"),
}


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("spelling", SPELLINGS)
def test_other_spellings(spelling):
    np.testing.assert_allclose(read(SPELLINGS[spelling]), [GRID], atol=1e-15)


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_symbols_in_a_title_do_not_garble_the_odds(encoding):
    for title in ("", "§", "ñ", "¿qué?", "· é ± €", "– © Übung"):
        for sign in ("%", "\xa0%"):
            rows = ["\t".join(f"{odds:g}{sign}" for odds in row) for row in GRID * 100]
            text = "\n".join([title, "good\tneutral\tbad", *rows])
            np.testing.assert_allclose(read(text.encode(encoding)), [GRID], atol=1e-15)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "empty"),
        ("good,neutral,bad\n", "no rows"),
        (CLEAN.replace(".", ","), "line 2: 6 values for 3 columns"),
        (CLEAN.replace("good", "god"), "line 1: .* neither three odds nor a header"),
        (CLEAN.replace("bad", "bad,good"), "two columns are named good"),
        (CLEAN.replace("0.5,0.3,0.2", "50,30,20"), "line 5, cell 4: .* fractions or percents"),
        (CLEAN.replace("0.5,0.3,0.2", "half,0.3,0.2"), "good is not a number"),
        ("\n".join(f"1,{row}" for row in ROWS), "neither three odds"),
        ("cell,good,neutral,bad\n" + "\n".join(f"1,{row}" for row in ROWS), "listed twice"),
        ("cell,good,neutral,bad\n" + "\n".join(f"{2 * n},{ROWS[n]}" for n in range(9)), "skips"),
        (CLEAN + CLEAN, "line 2: these odds stand above the header on line 11"),
        (CLEAN + "\n".join(ROWS), "18 cells, .* in a column named grid"),
        ("[[0.3, 0.25, 0.45],", "not valid JSON"),
        ("[[" * 100_000, "nested too deeply"),
        (json.dumps([{"good": 1, "bad": 0}] * 9), "cell 1: neutral is missing"),
        (json.dumps([[True, False, False]] * 9), "good is not a number"),
        (bytes(range(255)), "not a text file"),
        (b"PK\x03\x04", "workbook"),
        (b"\x93NUMPY junk", "not a readable array"),
    ],
    ids=lambda value: str(value)[:25],
)
def test_ambiguous_or_broken_files(content, cause):
    with pytest.raises(PttError, match=f"grid.csv: .*{cause}"):
        read(content)


@pytest.mark.parametrize("delimiter", ",;\t ")
@pytest.mark.parametrize("error", ["#DIV/0!", "#N/A", "#NAME?", "#NV", "#REF!", "#####"])
def test_a_spreadsheet_error_is_no_comment(error, delimiter):
    """The second grid would vanish, and what is left would be a valid pool."""
    rows = [f"{row},a" for row in ROWS] + [f"{error},0.5,{error},b"] * 9
    text = "\n".join(["good,neutral,bad,grid", *rows]).replace(",", delimiter)
    with pytest.raises(PttError, match=f"line 11: '{re.escape(error)}' is a spreadsheet's error"):
        read(text)


def test_an_unclosed_quote_does_not_swallow_the_later_grids():
    rows = [f"{label},{cell},{row}," for label in "ab" for cell, row in enumerate(ROWS)]
    rows[8] += '"hard'
    with pytest.raises(PttError, match="after line 9: the quotes are wrong"):
        read("\n".join(["grid,cell,good,neutral,bad,note", *rows]))


def test_pools():
    pool = sample_grids(3)
    np.save("pool.npy", pool.astype(np.float32))
    rows = [f"g{g},{c + 1},{','.join(map(str, pool[g, c]))}" for c in range(9) for g in range(3)]
    np.testing.assert_allclose(read_grids("pool.npy"), pool, atol=1e-7)
    np.testing.assert_array_equal(read(json.dumps(pool.tolist()), "pool.json"), pool)
    np.testing.assert_array_equal(read("\n".join(["grid,cell,good,neutral,bad", *rows])), pool)


def test_rounded_triples_are_scaled_with_a_warning():
    with pytest.warns(UserWarning, match="sum to 99"):
        np.testing.assert_allclose(read("33,33,33\n" * 9), 1 / 3)


def test_pickles_and_huge_files_are_refused():
    np.save("objects.npy", np.array([{}], object))
    with Path("huge.csv").open("wb") as file:
        file.truncate(65 * 2**20)
    with pytest.raises(PttError, match="not a readable array"):
        read_grids("objects.npy")
    with pytest.raises(PttError, match="limit of 64 MB"):
        read_grids("huge.csv")


@pytest.mark.filterwarnings("ignore:.*scaled")
@given(
    st.sampled_from([CLEAN, json.dumps(GRID.tolist())]),
    st.lists(st.tuples(st.integers(0, 170), st.text(',;\t "%\n.-e019[]{}#n\0é', max_size=3))),
)
def test_any_edit_gives_grids_or_our_error(tmp_path_factory, text, edits):
    for at, typed in edits:
        text = text[:at] + typed + text[at + 1 :]
    try:
        grids = read(text, tmp_path_factory.getbasetemp() / "edited.txt")
    except PttError as error:
        assert "\n" not in str(error)
    else:
        np.testing.assert_array_equal(check_grids(grids), grids)


@pytest.mark.parametrize(("sampler", "most"), [("abraham", 20), ("sun", 19)])
def test_samplers_have_their_stated_distribution(sampler, most):
    good, neutral, bad = np.rint(sample_grids(20_000, sampler) * 20).astype(int).reshape(-1, 3).T
    assert (good + neutral + bad == 20).all()
    expected = np.zeros((7, 21))
    for n in range(1, 7):
        expected[n, 6 : most - n + 1] = len(good) / 6 / (most - n - 5)
    counts = np.bincount(21 * neutral + good, minlength=7 * 21).reshape(7, 21)
    assert (abs(counts - expected) <= 4.5 * np.sqrt(expected)).all()


def test_more_grids_start_with_the_same_ones():
    np.testing.assert_array_equal(sample_grids(9, seed=4)[:5], sample_grids(5, seed=4))
    assert (sample_grids(5, seed=3) != sample_grids(5, seed=4)).any()


def test_the_benchmark_never_changes():
    twentieths = np.rint(sample_grids(1000, "benchmark") * 20).astype(np.uint8)
    assert hashlib.sha256(twentieths.tobytes()).hexdigest()[:16] == "9d4b5e33c519b837"
