import importlib

import numpy as np
import pytest
from hypothesis import settings

from ptt_launch import COMMANDS

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture
def ptt(capsys):
    """Run a `ptt` command in this process, and return what it printed as results."""

    def run(command, *words):
        capsys.readouterr()
        importlib.import_module(COMMANDS[command][0]).main([str(word) for word in words])
        return capsys.readouterr().out

    return run


@pytest.fixture
def refused(ptt, capsys):
    """Run a command that must fail with status 2 and one line, and return that line."""

    def run(*words):
        with pytest.raises(SystemExit) as stop:
            ptt(*words)
        printed = capsys.readouterr()
        assert stop.value.code == 2
        assert printed.err.startswith("error: ")
        assert printed.err.count("\n") == 1
        return printed.err

    return run
