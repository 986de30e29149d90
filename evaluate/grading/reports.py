"""Stored grades as the teacher's table and the students' pages."""

from collections import Counter
from pathlib import Path
from typing import Any

from evaluate.arena.flags import title
from evaluate.arena.trial import HAS_MEMORY
from evaluate.grading.folder import TABLE, page_of, read_grade, record_of
from evaluate.grading.grades import Grade
from evaluate.grading.running import Grading
from evaluate.pages import render_page
from ptt_support.storage import side_file, write_file
from ptt_support.tables import csv_table
from ptt_support.terminal import print_table, share_with_margin

Row = dict[str, Any]
_DIGITS = 4


def write_reports(grading: Grading, folder: Path) -> list[Row]:
    """The rows of `grades.csv`. Grades are read one at a time, however large the class."""
    config, rows = grading.config, []
    shared = {"game": config.get_game(), "setting": title(config.stored()), "memory": HAS_MEMORY}
    for record in (record_of(folder, item.label) for item in grading.items):
        grade = read_grade(record)
        rows.append(_row(grade, grading))
        with side_file(page_of(record)) as page:
            write_file(page, render_page("feedback", grade=grade, show=share_with_margin, **shared))
    with side_file(folder / TABLE) as table:
        write_file(table, csv_table(rows))
    return rows


def _row(grade: Grade, grading: Grading) -> Row:
    scores = {each["opponent"]: each["score"] for each in grade.against or ()}
    figures = {f"score_vs_{each.label}": scores.get(each.label) for each in grading.opponents}
    if grading.config.get_game().solvable:
        figures = {"regret": grade.regret, "regret_margin": grade.regret_margin} | figures
    notes = [f"uses ptt's {' and '.join(grade.uses)}"] if grade.uses else []
    notes += ["regret is an estimate"] * (
        grading.config.exact and grade.regret is not None and not grade.regret_is_exact
    )
    return {
        "name": grade.name,
        "status": grade.status,
        **{key: value and round(value, _DIGITS) for key, value in figures.items()},
        "forfeits": grade.forfeits,
        "notes": "; ".join(notes + ["keeps memory"] * bool(grade.has_memory)),
    }


def print_rows(rows: list[Row]) -> None:
    def text(value: Any) -> str:
        return f"{value:.{_DIGITS}f}" if isinstance(value, float) else str(value or "")

    print_table(list(rows[0]), ([text(value) for value in row.values()] for row in rows), left=2)
    statuses = Counter(row["status"] for row in rows).most_common()
    print(f"\n{len(rows):,} handed in: {', '.join(f'{n:,} {status}' for status, n in statuses)}.")
    if any("uses" in row["notes"] for row in rows):
        print("A note that a submission uses ptt's solver or zoo is a hint, and not a proof.")
