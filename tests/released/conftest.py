import json
import sys
from pathlib import Path

import numpy as np
import pytest

import ptt_launch


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def ptt(capsys, monkeypatch):
    """Run a command line as the `ptt` script does, and return its standard output."""

    def run(line, *more):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["ptt", *line.split(), *map(str, more)])
        monkeypatch.setattr(sys, "path", list(sys.path))
        try:
            status = ptt_launch.main()
        except SystemExit as stop:
            status = stop.code
        if status:
            raise SystemExit(status)
        return capsys.readouterr().out

    return run


@pytest.fixture
def ptt_json(ptt):
    return lambda line, *more: json.loads(ptt(line, *more, "--json"))


@pytest.fixture
def refused(ptt, capsys):
    """Run a command line that must end with status 2, and return all that it printed."""

    def run(line, *more):
        with pytest.raises(SystemExit) as stop:
            ptt(line, *more)
        printed = capsys.readouterr()
        assert stop.value.code == 2
        assert "error: " in printed.err
        return printed.out + printed.err

    return run


@pytest.fixture
def read():
    return lambda path: json.loads(Path(path).read_text("utf-8"))


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def grid(in_scratch_folder):
    """One grid. It is also in `grid.csv`, and is the second of the two in `pool.json`."""
    good = np.array([6, 15, 19, 10, 15, 10, 8, 12, 7])
    neutral = np.array([5, 5, 1, 6, 4, 5, 4, 4, 1])
    odds = np.stack([good, neutral, 20 - good - neutral], axis=1) / 20
    np.savetxt("grid.csv", odds, "%.2f", ",", header="good,neutral,bad", comments="")
    Path("pool.json").write_text(json.dumps([[[1, 0, 0]] * 9, odds.tolist()]))
    return odds


@pytest.fixture
def mine(in_scratch_folder):
    """`mine.py`, whose `agent` takes the first legal cell and whose `last` the last."""
    Path("mine.py").write_text(
        "def agent(position):\n    return position.legal.argmax()\n\n"
        "def last(position):\n    return position.legal.nonzero()[0][-1]\n"
    )
    return Path("mine.py")


@pytest.fixture
def cluster():
    distributed = pytest.importorskip("distributed")
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, **place
    ) as running:
        yield running
