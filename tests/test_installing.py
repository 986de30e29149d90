"""The package as users get it: from a wheel, beside packages and files that take our names."""

import os
import re
import shutil
import subprocess
import sys
import sysconfig
import venv
from pathlib import Path

import pytest

from tests.support import ROOT

CACHED = ROOT / "ptt_support" / "__pycache__"
MAKE = "import gymnasium; gymnasium.make('ptt_env:ptt/TicTacToe-v1', opponent={!r}).reset(seed=0)"


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """Runs programs of an environment that has our wheel, and borrows only its dependencies."""
    folder = tmp_path_factory.mktemp("installed")
    venv.create(folder, symlinks=True)
    pip = [sys.executable, "-m", "pip", "--quiet"]
    build = ["wheel", "--no-deps", "--no-build-isolation", "--wheel-dir", folder, ROOT]
    subprocess.run([*pip, *build], check=True)
    install = ["--python", folder / "bin/python", "install", "--no-deps", "--no-index"]
    subprocess.run([*pip, *install, *folder.glob("*.whl")], check=True)
    (packages,) = folder.glob("lib/*/site-packages")
    (packages / "zz_dependencies.pth").write_text(sysconfig.get_path("purelib"))
    for name in ("evaluate", "agents"):  # as Hugging Face's and OpenAI's distributions do
        assert not (packages / name).exists()
        (packages / name).mkdir()
        (packages / name / "__init__.py").write_text("OWNER = 'somebody else'")

    def run(program, *words):
        environment = {key: value for key, value in os.environ.items() if key != "PYTHONPATH"}
        environment.setdefault("NUMBA_CACHE_DIR", str(CACHED))  # test_robustness starts without
        command = [folder / "bin" / program, *words]
        return subprocess.run(command, capture_output=True, text=True, env=environment, check=False)

    return run


def test_ours_and_theirs_both_work(installed):
    trained = installed("python", "-m", "train.td", "--episodes", "1000", "--game", "classic")
    assert "Saved in runs/td-1" in trained.stdout, trained.stderr
    theirs = installed("python", "-c", "import train, evaluate; print(evaluate.OWNER)")
    assert theirs.stdout == "somebody else\n"

    for name in ("agents", "train", "evaluate"):
        Path(f"{name}.py").write_text("raise SystemExit('the user\\'s own file was run')")
    assert "regret" in installed("ptt", "exact", "td", "runs/td-1", "--grids", "2").stdout
    assert installed("python", "-c", MAKE.format("optimal")).returncode == 0
    assert (
        f"{Path.cwd() / 'agents.py'} hides" in installed("python", "-c", MAKE.format("td")).stderr
    )


def test_a_copy_of_the_example_gets_to_a_scoreboard_row(installed):
    pytest.importorskip("torch")
    shutil.copy(ROOT / "examples" / "dqn.py", "mine.py")
    words = ("--budgets", "200", "--seeds", "0", "--game", "classic", "--out", "entry")
    assert (done := installed("ptt", "bench", "mine.py", *words)).returncode == 0, done.stderr
    assert re.search(r"mine +– +0\.\d{4}", installed("ptt", "scoreboard", "entry").stdout)


def test_the_python_api_beside_the_users_own_agents_file():
    Path("agents.py").write_text("def mine(position): return position.legal")
    code = (
        "import agents, evaluate; print(evaluate.run_tournament([agents.mine, 'random'], games=4))"
    )
    assert "mine" in subprocess.check_output([sys.executable, "-c", code], text=True)


def test_importing_the_environments_loads_nothing_heavy(installed):
    heavy = "numba torch scipy matplotlib problog rich PIL agents evaluate train"
    check = f"import sys, ptt_env; print([m for m in {heavy!r}.split() if m in sys.modules])"
    assert installed("python", "-c", check).stdout == "[]\n"


def test_unknown_commands_get_a_suggestion(installed):
    failed = installed("ptt", "slove")
    assert (failed.returncode, failed.stderr) == (2, "error: unknown command 'slove'; try: solve\n")
    suggestion = "try: train td, train td-net, train ppo\n"
    assert installed("ptt", "train", "--episodes").stderr.endswith(suggestion)


def test_the_zoo_is_found_by_a_python_that_was_running_during_the_install(installed):
    unread = "import sys; sys.path[:] = [p for p in sys.path if p not in {!r} and 'zoo' not in p]; "
    code = unread.format([str(ROOT)]) + "import ptt_env; "
    packages = installed("python", "-c", "import agents; print(agents.__path__[0])").stdout.strip()
    Path(packages).rename(aside := f"{packages}-aside")
    try:
        done = installed("python", "-c", code + MAKE.format("td"))
    finally:
        Path(aside).rename(packages)
    assert done.returncode == 0, done.stderr
