"""`--force` removes what the same job wrote and nothing else; a file that fails is told last."""

import errno
import json
import os
from pathlib import Path

import pytest

from ptt_support.commands import command
from ptt_support.folders import FolderFlags, Job, claim_folder
from ptt_support.storage import side_file, write_file
from tests.support import start

SWEEP = 'algorithm = "td"\n[settings]\ngame = "classic"\nepisodes = 100\n'
JOBS = {
    "run.json": ("train td", "--game", "classic", "--episodes", 100),
    "sweep.json": ("sweep", "s.toml", "--workers", 1),
    "tournament.json": ("tournament", "random", "talks.py", "--games", 4, "--workers", 1),
    "paper.json": ("paper", "--games", 4, "--grids", 2, "--workers", 1),
}
SIDE_FILES = {
    "run.json": ["curve.csv", "curve.png"],
    "sweep.json": ["sweep.png"],
    "tournament.json": ["leaderboard.csv", "leaderboard.md", "leaderboard.html"],
}
THEIRS = [
    "runs/mine/seed-0/run.json",
    "tensorboard/PPO_1/events.out.tfevents.1",
    "logs/server.log",
    "parts/wheel.npz",
    ".notes.1.tmp",
]


@pytest.fixture(autouse=True)
def inputs():
    Path("s.toml").write_text(SWEEP)
    Path("talks.py").write_text("print('hello')\ndef agent(position): return position.legal")


def lay_out(*names):
    for name in names:
        Path("out", name).parent.mkdir(parents=True, exist_ok=True)
        Path("out", name).write_text('{"mine": true}')


def contents():
    files = (file for file in Path("out").rglob("*") if file.is_file() and file.name != ".lock")
    return {file.relative_to("out").as_posix(): file.read_bytes() for file in files}


@pytest.mark.parametrize("record", JOBS)
def test_somebody_elses_record_of_the_same_name_is_left_alone(record, refused):
    lay_out(record, *THEIRS)
    before = contents()
    assert f"{record} is not known to be ptt's own" in refused(
        *JOBS[record], "--out", "out", "--force"
    )
    assert contents() == before


@pytest.mark.parametrize("record", SIDE_FILES)
def test_force_replaces_our_files_and_spares_theirs(record, ptt):
    ptt(*JOBS[record], "--out", "out")
    for name in (ours := contents()):
        os.utime(Path("out", name), (0, 0))
    lay_out(*THEIRS)
    ptt(*JOBS[record], "--out", "out", "--force")
    now = contents()
    assert set(THEIRS) <= set(now)
    assert all(Path("out", name).stat().st_mtime for name in ours if name in now)
    assert now.get("logs/talks.log") == ours.get("logs/talks.log")


@pytest.mark.parametrize("record", SIDE_FILES)
def test_a_side_file_that_cannot_be_replaced_is_an_error_at_the_very_end(record, ptt):
    ptt(*JOBS[record], "--out", "out")
    for name in SIDE_FILES[record]:
        Path("out", name).unlink()
        Path("out", name).mkdir()  # as unreplaceable as a file that Windows holds open
    process = start(*JOBS[record][0].split(), *JOBS[record][1:], "--out", "out", "--resume")
    printed, errors = process.communicate()
    assert process.returncode == 2
    assert "regret" in printed
    assert sorted(errors.splitlines()[-len(SIDE_FILES[record]) :]) == [
        f"error: out/{name} was not updated: Is a directory" for name in sorted(SIDE_FILES[record])
    ]


def test_a_curve_that_a_sweeps_worker_cannot_write_is_an_error(ptt, capsys):
    Path("s.toml").write_text(f"seeds = [0, 1]\n{SWEEP}")
    ptt("sweep", "s.toml", "--workers", 1, "--out", "out")
    Path("s.toml").write_text(f"seeds = [0, 1]\n{SWEEP.replace('100', '200')}")
    curve = Path("out/runs/td/seed-1/curve.png")
    curve.unlink()
    curve.mkdir()
    with pytest.raises(SystemExit, match="2"):
        ptt("sweep", "--resume", "--workers", 2, "--out", "out")
    assert f"error: {curve} was not updated" in capsys.readouterr().err.splitlines()[-1]


def test_a_side_file_that_is_written_later_is_no_error():
    with command():
        for folder in ("missing", "."):
            with side_file(Path("table.csv")):
                write_file(Path(folder, "table.csv"), "a")
    assert Path("table.csv").read_text() == "a"


@pytest.mark.parametrize("backend", ["module://matplotlib_inline.backend_inline", "widget"])
def test_training_from_a_notebooks_cell(backend):
    """The package behind `widget` is not installed here, whatever Jupyter brings along."""
    environment = os.environ | {"MPLBACKEND": backend}
    process = start(
        "train", "td", *JOBS["run.json"][1:], "--out", "out", "--quiet", env=environment
    )
    assert (process.communicate()[1], process.returncode) == ("", 0)
    assert json.loads(Path("out/run.json").read_text())["results"]
    assert Path("out/curve.png").stat().st_size > 1000


@pytest.mark.filterwarnings("ignore:flock not supported")
@pytest.mark.parametrize("code", ["ENOSYS", "ENOLCK", "EOPNOTSUPP"])
def test_a_file_system_without_flock(code, ptt, refused, monkeypatch):
    def refuse(*_):
        raise OSError(getattr(errno, code), os.strerror(getattr(errno, code)))

    ptt(*JOBS["run.json"], "--out", "warm")  # so that no kernel is left to compile
    monkeypatch.setattr("fcntl.flock", refuse)
    line = *JOBS["run.json"], "--out", "out"
    assert "regret" in ptt(*line)
    with claim_folder(FolderFlags(out="out", resume=True), Job("td", ["run.json"])):
        if code != "ENOSYS":  # where the library's own warning comes first
            assert "in use by another run" in refused(*line, "--resume")
    assert "regret" in ptt(*line, "--resume")
