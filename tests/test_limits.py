"""Whatever is too large is refused in one line, before the work or the memory is spent."""

import json
import resource
from pathlib import Path

import numpy as np
import pytest

import agents
from ptt_env import PttError, read_grids, sample_grids
from ptt_support.flags import read_toml
from ptt_support.memory import require_memory
from tests.support import GRID

HUGE = "9" * 5000
POOL = "grid,good,neutral,bad\n"
TRIPLE = "(0.3, 0.2, 0.5), "


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("\n" * 5_000_001, "limit of 5,000,000 lines"),
        ("good,neutral,bad" + "," * 16_000 + "\n1,0,0" * 2000, "limit of 30,000,000 values"),
        ("[" + "[]," * 6_000_000, "limit of 6,000,000 lists"),
        (f"[{TRIPLE * 70_000}]", "limited to 1 MB"),
        (f"[{TRIPLE}({HUGE}, 0, 0)]", "line 1: .*far too long"),
        (f"[{TRIPLE * 8}(0x{HUGE}, 0, 0)]", "cell 9: good is not a number"),
        (f"[{TRIPLE}{'-' * 50_000}1]", "only plain numbers"),
        (f"cell,good,neutral,bad\n{HUGE},1,0,0" + "\n1,1,0,0" * 8, "line 2: cell is inf"),
    ],
    ids=lambda value: value[:20],
)
def test_grid_files(text, cause):
    Path("grid.txt").write_text(text)
    with pytest.raises(PttError, match=f"grid.txt: .*{cause}"):
        read_grids("grid.txt")


def test_every_format_has_the_limit_on_cells(monkeypatch):
    for module in ("check", "tables"):
        monkeypatch.setattr(f"ptt_env.grids.{module}.MOST_FILE_CELLS", 20)
    np.save("pool.npy", [GRID] * 3)
    Path("pool.json").write_text(json.dumps([GRID.tolist()] * 3))
    Path("pool.csv").write_text(POOL + "a,1,0,0\nb,1,0,0\nc,1,0,0\n" * 9)
    for name in ("pool.npy", "pool.json", "pool.csv"):
        with pytest.raises(PttError, match=f"{name}: .*limit of 20"):
            read_grids(name)


def test_json_has_the_limit_on_values(monkeypatch):
    monkeypatch.setattr("ptt_env.grids.records.MOST_VALUES", 100)
    Path("grid.json").write_text(json.dumps([dict.fromkeys(range(20), 0)] * 9))
    with pytest.raises(PttError, match="limit of 100 values"):
        read_grids("grid.json")


def test_a_large_pool():
    pool = sample_grids(500)
    rows = [f"{g},{','.join(map(str, pool[g, c]))}" for c in range(9) for g in range(500)]
    Path("pool.csv").write_text(POOL + "\n".join(rows))
    Path("pool.json").write_text(json.dumps(pool.tolist()))
    for name in ("pool.csv", "pool.json"):
        np.testing.assert_array_equal(read_grids(name), pool)
    Path("pool.csv").write_text(POOL + "\n".join([*rows[:4000], "0,1,x,0", *rows[4001:]]))
    with pytest.raises(PttError, match="line 4002: neutral is not a number"):
        read_grids("pool.csv")


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("a." * 2000 + "a = 1", "a key has more than 16 parts"),
        ("[" + "'a' . \"b\"." * 1000 + "c]", "a key has more than 16 parts"),
        (f"seed = {HUGE}", "a number has more than 1,000 digits"),
        (f"seeds = [0x{'f' * 5000}]", "a number has more than 1,000 digits"),
    ],
    ids=lambda value: value[:20],
)
def test_toml_files(line, cause, refused):
    Path("my.toml").write_text(f"# settings\n{line}\n", "utf-8")
    for command in (("train td", "--config"), ("tournament", "--config"), ("sweep",)):
        assert f"my.toml: line 2: {cause}" in refused(*command, "my.toml")


def test_many_dots_are_not_a_long_key():
    Path("my.toml").write_text(f"# {'.' * 80} {'_' * 2000}\nalpha = {[0.5] * 100}")
    assert read_toml(Path("my.toml")) == {"alpha": [0.5] * 100}


def test_huge_words_are_cut_short_in_errors(refused):
    for words in (("solve", "--grid", HUGE), ("exact", HUGE), ("solve", "--seed", HUGE)):
        without_choices = refused(*words).partition("; choose from")[0]
        assert len(without_choices) < 200


def test_a_clip_range_beyond_float32(refused):
    assert "clip must be at most" in refused("train ppo", "--clip", "1e308", "--batch", "7")


def test_huge_numbers_from_python():
    from train.td import Config

    for call in (
        lambda number: Config(quiet=number),
        lambda number: sample_grids(1, game=number),
        agents.make,
    ):
        with pytest.raises(PttError):
            call(10**5000)


def test_a_cap_on_memory_is_respected(monkeypatch):
    monkeypatch.setattr(resource, "getrlimit", lambda _: (2**28, 2**28))
    with pytest.raises(PttError, match=r"the grids would take 0\.5 GB"):
        require_memory(2**29, "the grids")


def test_running_out_of_memory_is_one_line(refused, monkeypatch):
    monkeypatch.setattr("ptt_env.grids.files.read_bytes", lambda *_: bytearray(2**60))
    assert "grid.csv: there is not enough memory" in refused("solve", "--grid", "grid.csv")
    monkeypatch.setattr("evaluate.flags.grids_for", lambda *_, **__: np.empty(2**55))
    assert "not enough memory" in refused("solve")
