"""Run the benchmarks, each in a process of its own, and print their table."""

import argparse
import importlib
import json
import subprocess
import sys
import textwrap
from importlib import metadata

from benchmarks import manual
from benchmarks.measure import Measurement, use_cores
from ptt_support.machine import hardware_in_words

SUITES = (
    "environments",
    "feedback",
    "hidden_odds",
    "training",
    "bench",
    "solver",
    "analysis",
    "commands",
    "waiting",
    "zoo",
    "tournaments",
    "grading",
    "release",  # the manual has no table of it
)
SUMMARIES = "summaries"  # measures nothing


def hardware() -> str:
    packages = ("numba", "numpy", "gymnasium", "pgx", "jax", "open_spiel")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return f"{hardware_in_words()}, {versions}."


def measure(suite: str) -> list[Measurement]:
    command = [sys.executable, "-m", "benchmarks", "--inside", suite]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    return [Measurement(*fields) for fields in json.loads(printed.splitlines()[-1])]


def report(suite: str, write: bool) -> None:
    """The goals are for those who work on ptt, so they are printed, and kept out of the manual."""
    rows = measure(suite)
    judged = ([*row[:2], row.target if row.met else f"{row.target} (missed)"] for row in rows)
    print(manual.table(["What", "Measured", "Goal"], judged), end="\n\n", flush=True)
    if write:
        manual.rewrite("hardware", textwrap.fill(hardware(), 120))
        manual.rewrite(suite, manual.table(["What", "Measured"], (row[:2] for row in rows)))


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument(
        "suites", nargs="*", help=f"any of {', '.join(SUITES)}, or only the {SUMMARIES}"
    )
    parser.add_argument("--write", action="store_true", help="update the README and the manual")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        use_cores(1)
        rows = importlib.import_module(f"benchmarks.{flags.inside}").rows()
        print(json.dumps([[*row[:3], bool(row.met)] for row in rows]))
        return
    if set(flags.suites) - {*SUITES, SUMMARIES}:
        parser.error(f"choose from {', '.join(SUITES)} and {SUMMARIES}")
    print(hardware(), end="\n\n", flush=True)
    for suite in flags.suites or SUITES:
        if suite != SUMMARIES:
            report(suite, flags.write)
    for section, text in manual.summaries().items():
        print(text, end="\n\n")
        if flags.write:
            manual.rewrite(section, text)


if __name__ == "__main__":
    main()
