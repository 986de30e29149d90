"""What an entry copies of its learner, what may not change, and that nothing is lost."""

import errno
import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest

from evaluate import analyse
from evaluate.scoreboard.ranks import obstacle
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


def reading(file, then="pass"):
    """A learner that reads a file by its whole path, if it is there, so that its runs share it."""
    Path("mine.py").write_text(
        "from pathlib import Path\n"
        "def learn(task):\n"
        f"    file = Path({str(Path(file).resolve())!r})\n"
        "    file.exists() and file.read_bytes()\n"
        f"    {then}\n"
        "    return lambda position: position.legal.argmax()\n"
    )
    return "mine.py"


@pytest.mark.filterwarnings("ignore:the entry lacks")
def test_it_does_not_resume_once_a_file_outside_has_changed():
    hand_in(".", {".project/rate.txt": "4"})
    bench(reading(".project/rate.txt"), **NO_CONTROL)
    Path(".project/rate.txt").touch()
    assert len(bench("mine.py", seeds=1, resume=True, out="e").entry.runs) == 2
    before = Path("e/entry.json").read_text()
    Path(".project/rate.txt").write_text("0")
    with pytest.raises(PttError, match=r"cannot resume: .*rate\.txt.* has changed"):
        bench("mine.py", seeds=2, resume=True, out="e")
    assert Path("e/entry.json").read_text() == before
    assert str(Path.cwd()) not in before


@pytest.mark.filterwarnings("ignore:the entry lacks")
def test_a_run_cannot_go_on_from_the_checkpoint_of_another():
    learner = reading("table.json", then="file.write_text('[]')")
    failure = r"1 of 2 runs failed.*table\.json has changed since the entry was begun"
    with pytest.raises(PttError, match=failure):
        bench(learner, **NO_CONTROL | {"seeds": [0, 1]})
    with pytest.raises(PttError, match=failure):
        bench(learner, resume=True, out="e")


@pytest.mark.parametrize("name", ["~/.netrc", "torchinductor_me/graph"])
def test_the_settings_and_caches_of_tools_are_not_the_learners_data(name, monkeypatch, recwarn):
    monkeypatch.setenv("HOME", str(Path.cwd()))
    file = Path(name).expanduser().resolve()
    hand_in(file.parent, {file.name: b"\0"})
    assert bench(reading(file), **NO_CONTROL).entry.uses == []
    assert not recwarn


@pytest.mark.filterwarnings("ignore:the entry lacks")
@pytest.mark.parametrize("include", [[], ["trained.npy"]])
def test_trained_weights_need_the_track_that_allows_anything(include):
    """Even a learner that goes on training them, and so passes its control."""
    np.save("trained.npy", np.ones(9))
    learner = reading("trained.npy" if not include else "nothing")
    found = obstacle(bench(learner, include=include, **NO_CONTROL).entry, 200)
    assert "may hold trained weights" in found.reason
    assert found.track == "solver-assisted"


def test_an_option_is_not_a_whole_path_on_this_disk():
    hand_in(".", {"mine.py": "learn = lambda task, config: None", "conf.json": ""})
    with pytest.raises(PttError, match=r"option config is a whole path.*--include"):
        bench(f"mine.py:config={Path('conf.json').resolve()}", **NO_CONTROL)


MODEL = """
import numpy as np
WORTH = np.zeros(9)
def act(position):
    return np.where(position.legal, WORTH, -np.inf).argmax()
"""
TRAINS_A_MODULE = """
import model
def learn(task):
    model.WORTH[4] = 1
    return {}
"""


def test_the_kept_agent_has_the_weights_of_an_imported_module():
    hand_in(".", {"model.py": MODEL, "mine.py": TRAINS_A_MODULE.format("model.act")})
    (run,) = bench("mine.py", **NO_CONTROL).entry.runs
    kept = analyse("e", game="classic", exploitability=False)
    assert kept.regret == pytest.approx(run.regret)


def test_an_agent_that_would_load_untrained_is_not_kept():
    agent = "lambda position: __import__('model').act(position)"
    hand_in(".", {"model.py": MODEL, "mine.py": TRAINS_A_MODULE.format(agent)})
    with pytest.warns(match="not kept: it plays differently"):
        assert bench("mine.py", **NO_CONTROL).entry.runs
    with pytest.raises(PttError, match="it plays differently"):
        analyse("e", game="classic")
