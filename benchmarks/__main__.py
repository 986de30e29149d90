"""Run the benchmarks, each in a process of its own, and print their table."""

import argparse
import importlib
import json
import platform
import re
import subprocess
import sys
from importlib import metadata
from pathlib import Path

import psutil

from benchmarks.measure import Measurement, use_cores

SUITES = ("environments", "training", "solver", "analysis", "commands", "zoo", "tournaments")
PAGE = Path(__file__).parent.parent / "docs" / "performance.md"


def hardware() -> str:
    info = Path("/proc/cpuinfo")
    named = re.search(r"model name\s*: (.*)", info.read_text()) if info.exists() else None
    packages = ("numba", "numpy", "gymnasium", "pgx", "jax", "open_spiel")
    versions = ", ".join(f"{name} {metadata.version(name)}" for name in packages)
    return (
        f"{named[1] if named else platform.processor()}, {psutil.cpu_count()} cores, "
        f"{platform.system()}, Python {platform.python_version()}, {versions}."
    )


def table(suite: str) -> str:
    command = [sys.executable, "-m", "benchmarks", "--inside", suite]
    printed = subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout
    lines = ["| What | Measured | Target |", "| --- | --- | --- |"]
    for row in (Measurement(*fields) for fields in json.loads(printed.splitlines()[-1])):
        lines.append(f"| {row.what} | {row.measured} | {row.target}{' (missed)' * (not row.met)} |")
    return "\n".join(lines)


def rewrite(section: str, text: str) -> None:
    pattern = rf"(?s)(?<=<!-- {section} -->\n).*?(?=<!-- end -->)"
    page = re.sub(pattern, lambda _: text + "\n", PAGE.read_text("utf-8"), count=1)
    PAGE.write_text(page, "utf-8")


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("suites", nargs="*", help=f"any of {', '.join(SUITES)}; by default all")
    parser.add_argument("--write", action="store_true", help="update docs/performance.md")
    parser.add_argument("--inside", help=argparse.SUPPRESS)
    flags = parser.parse_args()
    if flags.inside:
        use_cores(1)
        rows = importlib.import_module(f"benchmarks.{flags.inside}").rows()
        print(json.dumps([[*row[:3], bool(row.met)] for row in rows]))
        return
    if set(flags.suites) - set(SUITES):
        parser.error(f"the suites are {', '.join(SUITES)}")
    for section in ("hardware", *(flags.suites or SUITES)):
        text = hardware() if section == "hardware" else table(section)
        print(text, end="\n\n", flush=True)
        if flags.write:
            rewrite(section, text)


if __name__ == "__main__":
    main()
