import shutil

import pytest

from ptt_support.executors import run_tasks
from tests.support import DATA
from train.bench import running


@pytest.fixture
def learners(in_scratch_folder, monkeypatch):
    """The worker is this process, which is quicker. Each run still has a process of its own."""
    shutil.copytree(DATA / "learners", ".", dirs_exist_ok=True)
    monkeypatch.setattr(running, "run_tasks", lambda run, tasks, *_, **__: run_tasks(run, tasks, 1))
