"""How the tests get a browser, and what they do without one."""

import os
import platform
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import start
from tests.support import NO_BROWSER, ROOT, import_playwright

APT = ["apt-get --yes update", "apt-get --yes install --no-install-recommends chromium"]
DOWNLOAD = ["python -m playwright install chromium"]


def add_program(name, script=""):
    """A stand-in for an installer, which notes how it was called."""
    Path(name).write_text(f'#!/bin/sh\necho {name} "$@" >> calls\n{script}')
    Path(name).chmod(0o755)


@pytest.mark.parametrize(
    ("user", "system", "apt_works", "calls"),
    [
        (0, "debian", True, APT),
        (0, "debian", False, APT + DOWNLOAD),
        (1000, "debian", True, DOWNLOAD),
        (0, "ubuntu", True, DOWNLOAD),
    ],
)
def test_where_chromium_comes_from(user, system, apt_works, calls, monkeypatch, tmp_path, capsys):
    install = f'[ "$2" = update ] || {shutil.which("cp")} python chromium'
    add_program("apt-get", install if apt_works else "exit 100")
    add_program("python")
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(os, "geteuid", lambda: user)
    monkeypatch.setattr(platform, "freedesktop_os_release", lambda: {"ID": system})
    start.provide_chromium("python")
    assert Path("calls").read_text().splitlines() == calls
    assert ("Installing Debian's package" in capsys.readouterr().err) == (calls != DOWNLOAD)

    add_program("chromium")
    start.provide_chromium("python")
    assert Path("calls").read_text().splitlines() == calls


@pytest.mark.parametrize(("ci", "result", "hints"), [("", "2 skipped", 1), ("true", "2 errors", 0)])
def test_without_a_browser_its_tests_skip_but_not_in_ci(ci, result, hints, tmp_path):
    import_playwright()
    Path("test_pages.py").write_text("def test_one(page): pass\ndef test_two(page): pass")
    bare = {"PATH": str(tmp_path), "PLAYWRIGHT_BROWSERS_PATH": str(tmp_path), "CI": ci}
    command = [sys.executable, "-m", "pytest", "-p", "tests.conftest", "test_pages.py"]
    environment = os.environ | bare | {"PYTHONPATH": str(ROOT)}
    done = subprocess.run(command, env=environment, capture_output=True, text=True, check=False)
    assert result in done.stdout.splitlines()[-1]
    assert done.stdout.splitlines().count(NO_BROWSER) == hints


@pytest.mark.parametrize("minor", [10, 15])
def test_a_python_that_is_too_old_or_too_new_gets_one_line(minor, monkeypatch, capsys):
    monkeypatch.setattr(sys, "version_info", (3, minor, 0))
    assert start.main() == 2
    assert capsys.readouterr().err == f"ptt needs Python 3.11 to 3.14, and this is 3.{minor}\n"


@pytest.mark.parametrize(("system", "is_told"), [("linux", True), ("darwin", False)])
def test_the_size_of_cuda_is_told_before_installing(system, is_told, monkeypatch, capsys):
    monkeypatch.setattr(sys, "platform", system)
    monkeypatch.delenv("PIP_EXTRA_INDEX_URL", raising=False)
    monkeypatch.setattr(start.venv, "create", lambda *_, **__: sys.exit())
    with pytest.raises(SystemExit):
        start.prepare(Path("venv"), testing=True)
    assert (start.CUDA_NOTICE in capsys.readouterr().err) == is_told
