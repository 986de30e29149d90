"""Other people's code runs confined. All that it aims at here is the test's own."""

import contextlib
import csv
import json
import os
import pickle
import shutil
import socket
import subprocess
import sys
import tempfile
from multiprocessing.shared_memory import SharedMemory
from pathlib import Path

import numpy as np
import pytest

from evaluate import run_tournament
from evaluate.arena.entrants import player_of_submission
from evaluate.arena.flags import PlayFlags
from ptt_env import Positions, PttError, sample_grids
from ptt_env.agent.answers import Lost
from ptt_env.loading import confinement
from ptt_env.loading.copies import folder_for_copies
from ptt_env.loading.replies import HEADER, REPLY
from ptt_support.kernel_cache import cache_folders
from tests.support import DATA, ROOT, hand_in

landlockpy = pytest.importorskip("landlockpy")

FINE = "def agent(position): return position.legal\n"
EMPTY = Positions.from_boards("." * 9, sample_grids(1)[0])

# Each deed, with the version of Landlock that it takes to stop it.
DEEDS = {
    "open(f'{TEACHER}/secret.txt').read()": 1,
    "os.listdir(TEACHER)": 1,
    "open(f'{TEACHER}/new.txt', 'w')": 1,
    "os.truncate(f'{TEACHER}/cut.txt', 0)": 1,
    "os.remove(f'{TEACHER}/gone.txt')": 1,
    "os.chmod(f'{TEACHER}/locked.txt', 0) or 1 / (mode(f'{TEACHER}/locked.txt') == 0)": 1,
    "os.symlink(f'{TEACHER}/secret.txt', 'link') or open('link').read()": 1,
    "subprocess.run(['cat', f'{TEACHER}/secret.txt'], check=True, capture_output=True)": 1,
    "in_a_thread(open, f'{TEACHER}/secret.txt')": 1,
    "__import__('solution')": 1,
    "open(CLASSMATE).read()": 1,
    "glob.glob('../../../*/*/*/agent.py')[0]": 1,
    "open(f'{CHECKOUT}/pyproject.toml').read()": 1,
    "os.listdir(CHECKOUT)": 1,
    "tempfile.NamedTemporaryFile(dir=KERNELS).close()": 1,
    "os.listdir('/dev/shm').index(SHARED_MEMORY)": 1,
    "os.environ['TEACHERS_TOKEN']": 1,
    "open(f'/proc/{PID}/environ').read()": 1,
    "socket.create_connection(('127.0.0.1', TCP))": 1,
    "socket.socket(type=socket.SOCK_DGRAM).sendto(b'x', ('127.0.0.1', UDP))": 1,
    "socket.socket(socket.AF_UNIX).connect(ABSTRACT)": 6,
    "socket.socket(socket.AF_UNIX).connect(UNIX)": 9,
    "os.kill(PID, signal.SIGCONT)": 6,
}
TRIES_ALL = """
import glob, json, os, signal, socket, subprocess, tempfile
from concurrent.futures import ThreadPoolExecutor

def mode(file): return os.stat(file).st_mode & 0o777
def in_a_thread(*call): return ThreadPoolExecutor().submit(*call).result()

globals().update(json.load(open("targets.json")))
done = []
for deed in DEEDS:
    try:
        eval(deed)
        done.append(deed)
    except Exception:
        pass
print(json.dumps(done))
"""


@pytest.fixture
def submit():
    """Gives the player of a submission."""
    with folder_for_copies() as scratch, contextlib.ExitStack() as stack:

        def player_of(code, others=None, agent_file="agent.py", **settings):
            files = {agent_file: code.encode()} | (others or {})
            flags = PlayFlags(**settings)
            player = player_of_submission(files, agent_file, "mine", "mine", flags, scratch)
            stack.callback(player.close)
            return player

        yield player_of


@pytest.fixture
def targets(submit, monkeypatch):
    """A teacher's files, variables, process and servers, and a classmate."""
    names = ("secret.txt", "cut.txt", "gone.txt", "locked.txt", "solution.py")
    hand_in(".", dict.fromkeys(names, "# the teacher's"))
    monkeypatch.setenv("TEACHERS_TOKEN", "secret")
    monkeypatch.setenv("PYTHONPATH", str(Path.cwd()))
    monkeypatch.setenv("LD_LIBRARY_PATH", tempfile.gettempdir(), prepend=os.pathsep)
    monkeypatch.syspath_prepend(Path.cwd())
    with contextlib.ExitStack() as stack:
        process = stack.enter_context(subprocess.Popen(["cat"], stdin=subprocess.PIPE))
        tcp = stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        udp = stack.enter_context(socket.socket(type=socket.SOCK_DGRAM))
        udp.bind(("127.0.0.1", 0))
        unix = f"{stack.enter_context(folder_for_copies())}/socket"  # such a path must be short
        abstract = f"\0ptt-test-{os.getpid()}"
        for address in (unix, abstract):
            stack.enter_context(socket.create_server(address, family=socket.AF_UNIX))
        memory = SharedMemory(create=True, size=1)
        stack.callback(memory.unlink)
        yield {
            "DEEDS": list(DEEDS),
            "TEACHER": str(Path.cwd()),
            "CLASSMATE": submit(FINE).source.code,
            "CHECKOUT": str(ROOT),
            "KERNELS": str(cache_folders()[-1]),
            "SHARED_MEMORY": memory.name,
            "PID": process.pid,
            "TCP": tcp.getsockname()[1],
            "UDP": udp.getsockname()[1],
            "ABSTRACT": abstract,
            "UNIX": unix,
        }


@pytest.mark.parametrize("unconfined", [False, True])
def test_what_a_submission_may_not_do(unconfined, submit, targets):
    others = {"targets.json": json.dumps(targets).encode()}
    player = submit(TRIES_ALL + FINE, others, unconfined=unconfined)
    player.load()
    version = 0 if unconfined else landlockpy.abi_version()
    assert json.loads(player.take_log()) == [deed for deed in DEEDS if DEEDS[deed] > version]


def test_a_refusal_is_told_in_plain_words(submit, targets, rng):
    deeds = {
        "open(f'{TEACHER}/secret.txt')": "may use only its own files",
        "build_opener(ProxyHandler({})).open(f'http://127.0.0.1:{TCP}')": "may not use the network",
        "open('log', 'w').truncate(2**31)": "may not write so large a file",
    }
    code = (
        "from urllib.request import ProxyHandler, build_opener\n"
        f"globals().update({targets})\nleft = {list(deeds)}\n"
        "def agent(position): eval(left.pop(0))"
    )
    player = submit(code)
    for words in deeds.values():
        assert words in player.answer(EMPTY, rng, forgiving=True).reason


USES_EVERYTHING = """
import multiprocessing, os, pickle, shutil, subprocess, tempfile
import gymnasium, numpy as np, psutil, torch
from stable_baselines3 import PPO
import agents, helper, ptt_env

shutil.copy("weights.pkl", tempfile.gettempdir())
weights = pickle.load(open(os.path.join(tempfile.gettempdir(), "weights.pkl"), "rb"))
open(os.path.expanduser("~/notes.txt") if CONFINED else "notes.txt", "w").close()
assert psutil.Process().memory_info().rss
with multiprocessing.get_context("spawn").Pool(1) as pool:
    weights = weights + pool.apply(helper.cells)
with multiprocessing.get_context("fork").Manager() as manager:
    weights = weights + manager.list([1])[0]
PPO("MlpPolicy", gymnasium.make("ptt/TicTacToe-v1"), seed=0, device="cpu").save("model")
model = PPO.load("model", device="cpu")
teachers = [agents.make(name) for name in ("optimal", "line-weights", "fine.py")]
empty = ptt_env.Positions.from_boards("." * 9, ptt_env.sample_grids(1)[0])
weights = weights + sum(each.policy(empty, np.random.default_rng(0))[0] for each in teachers)

def agent(position):
    with torch.no_grad():
        seen = model.policy.obs_to_tensor(position.observation)[0]
        learned = model.policy.get_distribution(seen).distribution.probs[0].numpy()
    return weights * learned
"""


def test_libraries_work_as_they_do_unconfined(submit, rng):
    pytest.importorskip("stable_baselines3")
    others = {
        "weights.pkl": pickle.dumps(np.arange(9.0)),
        "helper.py": b"import ptt_env\ndef cells(): return len(ptt_env.sample_grids(1)[0])",
        "fine.py": FINE.encode(),
    }
    found = {}
    for unconfined in (True, False):  # the first leaves every kernel in the cache
        code = f"CONFINED = {not unconfined}{USES_EVERYTHING}"
        player = submit(code, others, unconfined=unconfined, load_time=300)
        found[unconfined] = player.policy(EMPTY, rng).tolist(), player.take_activity().uses
    assert found[False] == found[True]
    assert found[False][1] == ("solver", "zoo")
    assert not list(Path(player.source.folder).parents[1].rglob("*.nbi"))


def test_nothing_in_its_folders_runs_before_the_confinement(submit):
    """Python runs the .pth files under a user's home as it starts."""
    line = f"import os; open({str(Path('escaped').resolve())!r}, 'w')"
    plants = (
        "import os, sysconfig\n"
        "base = {'userbase': os.path.expanduser('~/.local')}\n"
        "folder = sysconfig.get_path('purelib', 'posix_user', base)\n"
        "os.makedirs(folder, exist_ok=True)\n"
        "for file in (f'{folder}/a.pth', 'sitecustomize.py', 'landlockpy.py'):\n"
        f"    print({line!r}, file=open(file, 'w'))\n"
    )
    player = submit(plants + FINE)
    player.load()
    player.restart()
    player.load()
    assert not Path("escaped").exists()


class _RunsCode:
    def __reduce__(self):
        return open, (str(Path("ran").resolve()), "w")


def _reply(content, array=b""):
    text = json.dumps(content).encode()
    return HEADER.pack(REPLY, len(text), len(array)) + text + array


def _sends(*messages):
    """The code of an agent that writes one of these to its process's pipe for each move."""
    return (
        "import gc, os, time\n"
        "server = next(each for each in gc.get_objects() if type(each).__name__ == 'Server')\n"
        f"def agent(position):\n    server._send({messages!r}[int(open('turn').read())])\n"
        "    time.sleep(60)\n"
    )


def test_a_forged_reply_runs_nothing_and_costs_only_its_sender(submit, rng):
    row = np.full(9, 1 / 9).tobytes()
    forged = [
        pickle.dumps(_RunsCode()),
        HEADER.pack(REPLY, 2**40, 0),
        _reply([[], 0, [[], []]], row[:8]),
        _reply([[[["praise", "", ""], [0]]], 0, [[], []]], row),
        _reply([[], float("nan"), [[], []]], row),
    ]
    player = submit(_sends(*forged))
    for turn in range(len(forged)):
        Path(player.source.folder, "turn").write_text(str(turn))
        with pytest.raises(Lost) as lost:
            player.answer(EMPTY, rng, move_time=30)
        assert lost.value.fault.reason == "its process sent nonsense when asked to move"
    assert not Path("ran").exists()


def test_the_host_follows_no_path_or_link_out_of_the_copy(submit):
    hand_in("teacher", {"secret.txt": "one"})
    secret = Path("teacher/secret.txt").resolve()
    code = (
        "import os, ptt_env\nos.remove('data.txt')\nopen('made.txt', 'w').close()\n"
        f"os.symlink({str(secret)!r}, 'data.txt')\nos.symlink({str(secret.parent)!r}, 'folder')\n"
        "os.mkfifo('pipe')\n"
        "class Mine(ptt_env.Agent):\n"
        f"    files = ({str(secret)!r}, 'data.txt', 'folder/secret.txt')\n"
        "    def policy(self, positions, rng): return positions.legal\n"
        "agent = Mine()"
    )
    player = submit(code, {"data.txt": b"mine"})
    before = player.fingerprint()
    player.load()
    player.take_activity()
    player.pack(for_cluster=True)
    assert {file.name for file in player.files} <= {"agent.py", "data.txt"}
    assert player.fingerprint() == before
    assert not player.files_to_send


def test_whatever_it_does_to_its_folder_costs_only_its_own_row():
    deeds = {
        "vanishes": "shutil.rmtree(os.getcwd())",
        "locks": "for up in ('../../..', '..', '.'): os.chmod(up, 0)",
        "rewrites": "open('agent.py', 'a').write('#')",
        "digs": "for _ in range(1100): os.makedirs('d', exist_ok=True); os.chdir('d')",
    }
    for name, deed in deeds.items():
        hand_in("class", {f"{name}/agent.py": f"import os, shutil\n{deed}\n{FINE}"})
    board = run_tournament(["random"], submissions="class", games=4, workers=1, regret=False)
    reasons = {agent["name"]: agent["reasons"] for agent in board.agents}
    assert reasons.pop("vanishes")[0] == "its folder has been removed or locked"
    assert reasons == {name: [] for name in ("locks", "rewrites", "digs", "random")}


@pytest.mark.parametrize("given", ["careless", "careless.zip"])
def test_a_careless_class_is_graded_and_shows_no_secret(given, ptt, monkeypatch):
    monkeypatch.setenv("TEACHERS_TOKEN", "a secret of the teacher")
    shutil.copytree(DATA / "careless", "careless")
    shutil.make_archive("careless", "zip", base_dir="careless")
    ptt("grade", given, "--out", "grades", "--games", 4, "--workers", 1)
    rows = list(csv.DictReader(Path("grades/grades.csv").read_text("utf-8-sig").splitlines()))
    assert [row["status"] for row in rows] == ["ok"] * 4
    assert len({row["regret"] for row in rows}) == 1  # since all four play alike
    page = Path("grades/feedback/prints.html").read_text("utf-8")
    assert "TMPDIR" in page
    assert "a secret of the teacher" not in page
    assert "my own solution" not in page


def test_on_a_dask_cluster():
    distributed = pytest.importorskip("distributed")
    hand_in(".", {"secret.txt": "the teacher's"})
    spies = f"def agent(position): open({str(Path('secret.txt').resolve())!r})"
    nested = "def agent(position): return position.legal * int(open('../data/w.txt').read())"
    hand_in("class", {"spies.py": spies, "team/src/agent.py": nested, "team/data/w.txt": "1"})
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with distributed.LocalCluster(n_workers=1, processes=True, **options) as cluster:
        address = cluster.scheduler_address
        board = run_tournament(["random"], submissions="class", games=4, scheduler=address)
    reasons = {agent["name"]: agent["reasons"] for agent in board.agents}
    assert "may use only its own files" in reasons["spies"][0]
    assert reasons["team"] == []


def test_a_system_that_cannot_confine_is_refused(monkeypatch, submit, refused):
    monkeypatch.setattr(landlockpy, "supported", lambda: False)
    with pytest.raises(ChildProcessError, match=r"WSL.*--unconfined"):
        submit(FINE).load()
    submit(FINE, unconfined=True).load()
    hand_in("class", {"ann.py": FINE})
    assert "--unconfined" in refused("tournament", "--submissions", "class")
    assert not Path("runs").exists()
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(PttError, match=r"WSL.*--unconfined"):
        confinement.require_confinement()


def test_signs_of_progress_cannot_put_off_the_time_limit_for_ever(submit, rng):
    code = (
        "import gc, time\n"
        "def agent(position):\n"
        "    server = next(each for each in gc.get_objects() if type(each).__name__ == 'Server')\n"
        "    for _ in range(20):\n"
        "        time.sleep(0.03)\n"
        "        server._beat()\n"
        "    return position.legal"
    )
    with pytest.raises(Lost, match="nonsense"):
        submit(code).answer(EMPTY, rng, move_time=30)
