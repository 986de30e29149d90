"""The parts of the README and the manual that `python -m benchmarks --write` fills in.

Each lies between `<!-- NAME -->` and `<!-- end -->`, on as many pages as need it.
"""

import re
from collections.abc import Iterable, Sequence

from benchmarks.measure import ROOT

PAGES = (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
HEADLINES = (
    "Vector `probabilistic` against `random`, moves a second",
    "Vector `ultimate`, moves a second",
    "TD self-play on `probabilistic`, episodes a second",
    "`python -m train.td --episodes 1e6` on two cores",
    "Solving one 3×3 grid of a batch",
)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    return "\n".join(f"| {' | '.join(row)} |" for row in (headers, ["---"] * len(headers), *rows))


def _rows(page: str) -> list[list[str]]:
    lines = (ROOT / "docs" / page).read_text("utf-8").splitlines()
    return [line[2:-2].split(" | ") for line in lines if line.startswith("| ")]


def section_of(page: str, section: str) -> str:
    return page.partition(f"<!-- {section} -->\n")[2].partition("\n<!-- end -->")[0]


def summaries() -> dict[str, str]:
    """The parts that only repeat figures from the measured tables."""
    measured = {row[0]: row for row in _rows("performance.md")}
    return {
        "ladder": section_of((ROOT / "docs" / "benchmark.md").read_text("utf-8"), "ladder"),
        "headlines": table(["What", "Measured"], [measured[what] for what in HEADLINES]),
    }


def filled(page: str, section: str, text: str) -> str:
    start, end = f"<!-- {section} -->\n", "<!-- end -->"
    return re.sub(f"(?s){start}.*?{end}", lambda _: f"{start}{text}\n{end}", page)


def rewrite(section: str, text: str) -> None:
    for path in PAGES:
        page = path.read_text("utf-8")
        if (changed := filled(page, section, text)) != page:
            path.write_text(changed, "utf-8")
