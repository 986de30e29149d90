"""What an entry copies of its learner, what may not change, and that nothing is lost."""

import errno
import json
import os
import shutil
from pathlib import Path

import pytest

from ptt_env import PttError
from ptt_support import storage
from tests.support import hand_in
from tests.train.one_run import NO_CONTROL
from train.bench import bench, homes
from train.bench.config import Config
from train.bench.learners import as_learner

pytestmark = pytest.mark.usefixtures("learners")


def test_its_files_keep_the_names_by_which_they_are_imported():
    code = "import lib.tools\ndef learn(task):\n    from ..late import x"
    files = {"far/lib/tools.py": "", "a/__init__.py": "", "a/b/__init__.py": "", "a/late.py": ""}
    hand_in(".", files | {"a/b/mine.py": code})
    Path("a/b/lib").symlink_to(Path("far/lib").resolve())
    found = as_learner("a/b/mine.py", Config()).files
    assert {*found} == {"__init__.py", "late.py", "b/__init__.py", "b/mine.py", "b/lib/tools.py"}


def test_a_notebooks_function_may_import_code_as_it_runs(monkeypatch):
    hand_in(".", {"tools/first.py": "agent = lambda position: position.legal.argmax()"})
    monkeypatch.syspath_prepend(Path.cwd())
    cell = {"__name__": "__main__"}
    exec("def make():\n from tools import first\n return first.agent", cell)
    exec("learn = lambda task: make()", cell)
    assert bench(cell["learn"], **NO_CONTROL).entry.runs
    Path("tools/first.py").write_text("")
    with pytest.raises(PttError, match="its learner has changed"):
        bench(cell["learn"], resume=True, out="e")


def test_files_that_are_found_at_run_time_must_be_included():
    with pytest.raises(PttError, match=r"'conf/low.json'.*--include"):
        bench("several_files/learner.py", **NO_CONTROL)
    hand_in("several_files", {"conf/.env": "secret"})
    entry = bench("several_files/learner.py", include=["conf", "algo"], resume=True, out="e").entry
    assert [*entry.files] == ["algo/lowest.py", "conf/low.json", "learner.py"]
    assert Path("e/logs/budget-200-seed-0.attempt-1/learner.py").exists()


def test_code_that_is_found_at_run_time_outside_is_refused(monkeypatch):
    hand_in(".", {"far/away.py": "", "near/mine.py": "learn = lambda task: __import__('away')"})
    monkeypatch.setenv("PYTHONPATH", str(Path("far").resolve()))
    with pytest.raises(PttError, match=r"away\.py by a computed name"):
        bench("near/mine.py", **NO_CONTROL)


@pytest.mark.parametrize("shares_the_disk", [True, False])
def test_all_that_a_run_writes_is_kept(shares_the_disk, monkeypatch):
    if not shares_the_disk:
        reach = homes.reach
        monkeypatch.setattr(
            "train.bench.measuring.reach", lambda _, parcel: reach(Path("nowhere"), parcel)
        )
    assert [*bench("stale_weights/learner.py", **NO_CONTROL).entry.files] == ["learner.py"]
    for name in ("weights.txt", ".checkpoints/best.txt", "output.log"):
        assert Path("e/logs/budget-200-seed-0", name).read_text() == "trained"


def test_a_file_that_is_too_large_to_send_stays_on_its_worker(monkeypatch):
    monkeypatch.setattr(homes, "MOST_SENT", 5)
    parcel = homes.Parcel()
    with homes.reach(Path("nowhere"), parcel) as logs:
        hand_in(logs, {"small": "1234", "large": "123456"})
    assert parcel.files == {"small": b"1234"}
    assert Path(parcel.left_at.partition(":")[2], "large").read_text() == "123456"
    shutil.rmtree(logs)


def test_a_full_disk_does_not_lose_a_finished_run(monkeypatch):
    def fsync(_):
        if Path("e/logs/budget-200-seed-0/weights.txt").exists() and Path("e/.spare").exists():
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    monkeypatch.setattr(storage.os, "fsync", fsync)
    with pytest.warns(match="not kept"), pytest.raises(PttError, match=r"No space.*--resume"):
        bench("stale_weights/learner.py", **NO_CONTROL)
    assert len(json.loads(Path("e/entry.json").read_text())["runs"]) == 1


def reading_outside(then=""):
    """A learner that reads a file by its whole path, so that its runs share the one file."""
    Path("cell.txt").write_text("4")
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "def learn(task):\n"
        f"    file = Path({str(Path('cell.txt').resolve())!r})\n"
        f"    cell = int(file.read_text()); {then}\n"
        "    return lambda position: cell if position.legal[cell] else position.legal.argmax()\n"
    )
    return "mine.py"


@pytest.mark.filterwarnings("ignore:the entry lacks")
def test_it_does_not_resume_once_a_file_outside_has_changed():
    bench(reading_outside(), **NO_CONTROL)
    assert len(bench("mine.py", seeds=1, resume=True, out="e").entry.runs) == 2
    before = Path("e/entry.json").read_text()
    Path("cell.txt").write_text("0")
    with pytest.raises(PttError, match=r"cannot resume: .*cell\.txt.* has changed"):
        bench("mine.py", seeds=2, resume=True, out="e")
    assert Path("e/entry.json").read_text() == before
    assert str(Path.cwd()) not in before


@pytest.mark.filterwarnings("ignore:the entry lacks")
def test_runs_cannot_go_on_from_a_checkpoint_that_they_share():
    learner = reading_outside("file.write_text(str(cell + 1))")
    with pytest.raises(PttError, match=r"1 of 2 runs failed.*cell\.txt.* since another run"):
        bench(learner, **NO_CONTROL | {"seeds": [0, 1]})
