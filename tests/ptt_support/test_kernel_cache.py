import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from ptt_support import first_run
from tests.support import ROOT, without_privileges

SOURCES = {
    "constants.py": "import numpy\nSTEP = 1\nTABLE = numpy.array([10])\nSCALE = 100\n",
    "helpers.py": """
from typing import NamedTuple
from constants import STEP, TABLE
from ptt_support.compiled import inline

@inline
def shifted(x):
    return x + STEP + TABLE[0]

class Pair(NamedTuple):
    a: int
    b: int

    def total(self):
        return self.a + 1000 * self.b

class Holder(NamedTuple):
    pair: Pair
""",
    "kernels.py": """
import constants
from helpers import shifted
from ptt_support.compiled import kernel

@kernel
def compute(holder):
    return shifted(holder.pair.total()) + constants.SCALE
""",
}
CALL = (
    "from kernels import compute; from helpers import Holder, Pair; "
    "print(compute(Holder(Pair(0, 1))), sum(compute.dispatcher.stats.cache_hits.values()))"
)


def run(*words, **variables):
    environment = os.environ | {"NUMBA_CACHE_DIR": "cache"} | variables
    command = [sys.executable, "-B", *words]
    return subprocess.run(command, env=environment, capture_output=True, text=True)


def computed_and_hits():
    return tuple(map(int, run("-c", CALL).stdout.split()))


@pytest.fixture
def sources():
    for name, code in SOURCES.items():
        Path(name).write_text(code)


def test_the_cache_serves_until_anything_in_a_kernel_is_edited(sources):
    assert [computed_and_hits(), computed_and_hits()] == [(1111, 0), (1111, 1)]
    for name, old, new, result in (
        ("constants.py", "STEP = 1", "STEP = 2", 1112),
        ("constants.py", "[10]", "[20]", 1122),
        ("constants.py", "= 100", "= 200", 1222),
        ("helpers.py", "1000 *", "2000 *", 2222),
        ("helpers.py", "x + STEP", "x - STEP", 2218),
    ):
        Path(name).write_text(Path(name).read_text().replace(old, new))
        assert computed_and_hits() == (result, 0)


def test_a_file_that_a_power_cut_damaged_is_replaced(sources):
    computed_and_hits()
    for pattern, share_left in ("*.nbi", 0), ("*.nbi", 0.5), ("*.nbc", 0), ("*.nbc", 0.5):
        (file,) = Path("cache").rglob(pattern)
        os.truncate(file, int(share_left * file.stat().st_size))
        assert computed_and_hits() == (1111, 0)
    assert computed_and_hits() == (1111, 1)


@pytest.mark.parametrize("where", ["site/ptt_support", "home", "named"])
def test_a_process_that_may_only_read_loads_what_is_cached_and_compiles_the_rest(sources, where):
    def python(code, variables):
        command = [*without_privileges(), sys.executable, "-B", "-c", code]
        return subprocess.check_output(command, env=variables | {"PYTHONPATH": "site"}, text=True)

    def forbid_writing(folder):
        for path in [Path(folder), *Path(folder).rglob("*")]:
            path.chmod(0o555)

    junk = shutil.ignore_patterns("__pycache__")
    shutil.copytree(ROOT / "ptt_support", "site/ptt_support", ignore=junk)
    parents = {"HOME": str(Path("home").resolve())}
    if where == "named":
        parents["NUMBA_CACHE_DIR"] = "named"
    if where == "home":
        forbid_writing("site")
    ask = "import json; from ptt_support import kernel_cache as k; "
    ask += "print(json.dumps([list(map(str, k.cache_folders())), k.cache_variables()]))"
    computed, access = python(f"{CALL}; {ask}", parents).splitlines()
    folders, variables = json.loads(access)
    assert computed == "1111 0"
    assert [str(file.parent) for file in Path.cwd().rglob("*.nbc")] == folders
    assert Path(folders[0]).is_relative_to(Path(where).resolve())

    forbid_writing(".")
    childs = variables | {"HOME": str(Path("another home").resolve())}
    assert python(CALL, childs) == "1111 1\n"
    assert python(CALL.replace("(0, 1)", "(0.5, 1.0)"), childs) == "1111.5 0\n"


@pytest.mark.parametrize("error", ["ENOLCK", "EOPNOTSUPP"])
def test_a_file_system_without_locks(sources, error):
    refuse = f"""
import errno, fcntl
def flock(*_):
    print("refused")
    raise OSError(errno.{error}, "no locks")
fcntl.flock = flock
"""
    assert run("-c", refuse + CALL).stdout.endswith("refused\n1111 0\n")
    assert computed_and_hits() == (1111, 1)


def test_a_kernel_that_holds_the_address_of_a_large_table_is_not_cached(sources):
    constants = Path("constants.py")
    constants.write_text(constants.read_text().replace("[10]", "[10] * 2**18"))
    assert [computed_and_hits(), computed_and_hits()] == [(1111, 0), (1111, 0)]


@pytest.mark.parametrize("words", [["solve"], ["train", "td"]])
def test_without_the_compiler_one_line_says_why(words):
    failed = run("-m", "ptt_launch", *words, NUMBA_DISABLE_JIT="1")
    assert (failed.returncode, failed.stderr.count("\n")) == (2, 1)
    assert "NUMBA_DISABLE_JIT" in failed.stderr


def test_of_several_processes_only_one_compiles_a_kernel(sources):
    ready = "import numba, pathlib, os, time; pathlib.Path(f'{os.getpid()}.ready').touch()\n"
    ready += "while len([*pathlib.Path().glob('*.ready')]) < 3: time.sleep(0.01)\n"
    with ThreadPoolExecutor(3) as pool:
        printed = pool.map(lambda _: run("-c", ready + CALL).stdout, range(3))
    assert sorted(printed) == ["1111 0\n", "1111 1\n", "1111 1\n"]


SLOW_COMMAND = f"""
import os
from ptt_support import commands, executors, first_run

def work(_):
    first_run.SECONDS = 0.01
    exec({CALL!r})

os.environ["PYTHONPATH"] = "."
with commands.command(), executors.run_tasks(work, range(4), {{workers}}) as results:
    list(results)
"""


@pytest.mark.parametrize("workers", [1, 2])
def test_a_command_says_once_that_it_is_compiling(sources, workers):
    first, second = (run("-c", SLOW_COMMAND.format(workers=workers)).stderr for _ in range(2))
    assert (first, second) == (f"{first_run.NOTICE}\n", "")
