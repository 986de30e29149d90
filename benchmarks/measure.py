"""What the benchmarks share: timing, and the rows of the table."""

import configparser
import contextlib
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
import tomllib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import psutil

ROOT = Path(__file__).parent.parent
FIRST_RELEASE = "491ced9"
SECOND_RELEASE = "6a9b8ff"
LAST_RELEASE = "67f3907"
PTT = [str(Path(sys.executable).with_name("ptt"))]
CORES = sorted(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else []


class Measurement(NamedTuple):
    what: str
    measured: str
    target: str = ""
    met: bool = True


def use_cores(count: int) -> None:
    """Pin this process and its children, where the system can."""
    if CORES:
        os.sched_setaffinity(0, CORES[:count])


@contextlib.contextmanager
def source_of(release: str) -> Iterator[str]:
    """A folder with the source of a release, taken from this clone's history."""
    with tempfile.TemporaryDirectory() as folder:
        archive = Path(folder, "release.zip")
        subprocess.run(["git", "archive", "--output", archive, release], cwd=ROOT, check=True)
        shutil.unpack_archive(archive, folder)
        _write_metadata(Path(folder))
        yield folder


def _write_metadata(source: Path) -> None:
    """Without its own, a release would look for the agents that the installed version lists."""
    project = tomllib.loads((source / "pyproject.toml").read_text())["project"]
    folder = source / "ptt.dist-info"
    folder.mkdir()
    (folder / "METADATA").write_text(f"Name: ptt\nVersion: {project['version']}\n")
    entry_points = configparser.ConfigParser()
    entry_points.read_dict(project["entry-points"])
    with (folder / "entry_points.txt").open("w") as file:
        entry_points.write(file)


def rates(*jobs: Callable[[], float], rounds: int = 5) -> list[float]:
    """Each job's median work a second. A job returns its work. They take turns, after a warm-up."""
    found: list[list[float]] = [[] for _ in jobs]
    for _ in range(rounds + 1):
        for job, speeds in zip(jobs, found, strict=True):
            began = time.perf_counter()
            work = job()
            speeds.append(work / (time.perf_counter() - began))
    return [statistics.median(speeds[1:]) for speeds in found]


def seconds(job: Callable[[], object], rounds: int = 1) -> float:
    """A job's median time. With three rounds or more, that leaves out a slow first one."""
    return statistics.median(timeit.repeat(job, number=1, repeat=rounds))


def figure(value: float) -> str:
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def versus(what: str, ours: float, peer: str, theirs: float, times: float) -> Measurement:
    measured = f"{figure(ours)}, {figure(ours / theirs)}× {peer} ({figure(theirs)})"
    return Measurement(what, measured, f"≥ {times:,}×", ours >= times * theirs)


def since(release: str, what: str, measured: str, gain: float, times: float) -> Measurement:
    """The gain stands with the goal, since the manual describes only the present version."""
    goal = f"≥ {times}× as fast as {release}, and it is {figure(gain)}×"
    return Measurement(what, measured, goal, gain >= times)


def beside(source: str, *command: str, rounds: int = 3, cold: bool = False) -> tuple[float, float]:
    """A command's median seconds now and from that source, which take turns after a warm-up."""
    times = [
        [run(*command, cold=cold, source=each)[0] for each in ("", source)]
        for _ in range(rounds + 1)
    ]
    now, then = map(statistics.median, zip(*times[1:], strict=True))
    return now, then


def step_rates(*jobs: tuple[object, ...], rounds: int = 15) -> list[float]:
    """For each job of `step_timer`, as (source folder, arguments), its median steps a second."""
    with contextlib.ExitStack() as stack:
        timers = [
            stack.enter_context(
                subprocess.Popen(
                    [sys.executable, "-P", ROOT / "benchmarks" / "step_timer.py", *arguments],
                    env=os.environ | {"PYTHONPATH": str(source)},
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    text=True,
                )
            )
            for source, *arguments in jobs
        ]

        def rate(timer: subprocess.Popen[str]) -> float:
            print(file=timer.stdin, flush=True)
            return float(timer.stdout.readline())

        found = [[rate(timer) for timer in timers] for _ in range(rounds + 1)]
    return [statistics.median(speeds) for speeds in zip(*found[1:], strict=True)]


def at_most(what: str, value: float, limit: float, unit: str) -> Measurement:
    return Measurement(what, f"{figure(value)}{unit}", f"≤ {limit:,}{unit}", value <= limit)


def at_least(what: str, value: float, limit: float, unit: str = "") -> Measurement:
    return Measurement(what, f"{figure(value)}{unit}", f"≥ {limit:,}{unit}", value >= limit)


def run(
    *command: str, cold: bool = False, source: str = "", rounds: int = 1
) -> tuple[float, float]:
    """A command's median seconds, and its peak MB with its children's, in an empty folder.

    `cold` gives it an empty compile cache, and `source` another version of ptt.
    """
    seconds, peak = [], 0
    for _ in range(rounds):
        with tempfile.TemporaryDirectory() as folder:
            environment = os.environ | ({"NUMBA_CACHE_DIR": folder} if cold else {})
            environment |= {"PYTHONPATH": source} if source else {}
            began = time.perf_counter()
            process = psutil.Popen(command, cwd=folder, env=environment, stdout=subprocess.DEVNULL)
            while process.poll() is None:
                try:
                    # Until a child has started its own program, it shows its parent's memory.
                    own, children = process.cmdline(), process.children(recursive=True)
                    family = [process, *(child for child in children if child.cmdline() != own)]
                    peak = max(peak, sum(member.memory_info().rss for member in family))
                    process.wait(0.1)
                except psutil.Error:
                    continue
            seconds.append(time.perf_counter() - began)
            if process.returncode:
                raise subprocess.CalledProcessError(process.returncode, command)
    return statistics.median(seconds), peak / 1e6
