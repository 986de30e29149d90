import gc
import importlib
import signal

import numpy as np
import pytest
from hypothesis import settings

from ptt_launch import COMMANDS
from ptt_support import first_run
from tests.support import NO_BROWSER, running_chromium

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
gc.set_threshold(100_000, 20, 100)  # with torch and JAX loaded, each full collection is slow
first_run.SECONDS = 1e6  # or what a command prints would depend on the tests before it
# A shell starts background jobs with Ctrl-C ignored, which the processes under test would inherit.
signal.signal(signal.SIGINT, signal.default_int_handler)


def pytest_terminal_summary(terminalreporter):
    skipped = terminalreporter.stats.get("skipped", [])
    if any(NO_BROWSER in report.longrepr[-1] for report in skipped):
        terminalreporter.write_line(NO_BROWSER, yellow=True)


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


@pytest.fixture
def browser():
    yield from running_chromium()


@pytest.fixture
def page(browser):
    """A tab in headless Chromium, in which any script error or dialog fails the test."""
    tab, problems = browser.new_context().new_page(), []
    tab.on("pageerror", lambda error: problems.append(error))
    tab.on("dialog", lambda dialog: problems.append(dialog.dismiss()))
    yield tab
    tab.context.close()
    assert problems == []
