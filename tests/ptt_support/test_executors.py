import importlib
import itertools
import sys
import threading
import time

import pytest

from ptt_launch import zoo_folder
from ptt_support.executors import run_tasks


class AnotherTrain:
    """Somebody else's `train`. A second thread that looks at it is held up at the worst time."""

    def __init__(self):
        self.looks = itertools.count()
        self.second_has_come = threading.Event()

    @property
    def __file__(self):
        if next(self.looks) == 0:
            self.second_has_come.wait(1)
        else:
            self.second_has_come.set()
            while "train.sweep" not in sys.modules:  # the first has begun to import ours
                time.sleep(0.001)
        return "elsewhere/train.py"


def import_another_train():
    sys.modules["train"] = AnotherTrain()


def file_of_sweep(_):
    return importlib.import_module("train.sweep").__file__


def test_the_threads_of_a_dask_worker_all_get_our_packages():
    distributed = pytest.importorskip("distributed")
    local = {"host": "127.0.0.1", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=2, **local) as cluster:
        with cluster.get_client() as client:
            client.run(import_another_train)
        with run_tasks(file_of_sweep, range(2), 1, cluster.scheduler_address) as results:
            files = [file for file in results if file is not None]
    assert files == [str(zoo_folder() / "train" / "sweep.py")] * 2
