"""Stored grades as the teacher's table and the students' pages."""

import warnings
from collections import Counter
from pathlib import Path
from typing import Any

from evaluate.arena.flags import title
from evaluate.arena.summary import MOST_REGRET
from evaluate.arena.trial import HAS_MEMORY
from evaluate.grading.folder import TABLE, page_of, read_grade, record_of
from evaluate.grading.grades import Grade
from evaluate.grading.ledger import Entry, some
from evaluate.grading.running import Grading
from evaluate.pages import render_page
from ptt_support.storage import side_file, write_file
from ptt_support.tables import csv_table
from ptt_support.terminal import print_table, share_with_margin

Row = dict[str, Any]
_DIGITS = 4


def write_reports(grading: Grading, folder: Path) -> list[Row]:
    """The rows of `grades.csv`, less their pages. Grades are read one at a time."""
    config, entries, rows = grading.config, grading.ledger.rows(), []
    pages = []
    shared = {"game": config.get_game(), "setting": title(config.stored()), "memory": HAS_MEMORY}
    shared |= {"references": grading.references, "show": share_with_margin}
    for name in sorted(entries, key=lambda name: name.removesuffix(".py")):
        if not record_of(folder, name).exists():  # it was lost before its turn came
            continue
        grade, page = read_grade(record_of(folder, name)), page_of(folder, name)
        rows.append(_row(grade, entries[name], grading))
        pages.append({"page": page.relative_to(folder).as_posix()})
        if name not in grading.outdated:  # whose page tells of the settings that it was graded with
            with side_file(page):
                write_file(
                    page, render_page("feedback", grade=grade, entry=entries[name], **shared)
                )
    with side_file(folder / TABLE) as table:
        write_file(table, csv_table([row | page for row, page in zip(rows, pages, strict=True)]))
    counts = Counter(row["id"] for row in rows if row["id"])
    if twice := [number for number, count in counts.items() if count > 1]:
        warnings.warn(f"these ids have more than one row: {some(twice)}", stacklevel=1)
    return rows


def _row(grade: Grade, entry: Entry, grading: Grading) -> Row:
    scores = {each["opponent"]: each["score"] for each in grade.against or ()}
    figures = {f"score_vs_{each.label}": scores.get(each.label) for each in grading.opponents}
    if grading.config.get_game().solvable:
        margin = grade.regret_margin and min(grade.regret_margin, MOST_REGRET)
        figures = {"regret": grade.regret, "regret_margin": margin} | figures
    notes = [entry.note] if entry.note else []
    notes += ["graded with earlier settings"] * (grade.name in grading.outdated)
    notes += [f"uses ptt's {' and '.join(grade.uses)}"] if grade.uses else []
    notes += ["regret is an estimate"] * (
        grading.config.exact and grade.regret is not None and not grade.regret_is_exact
    )
    return {
        "name": grade.name,
        "status": grade.status,
        **{key: value and round(value, _DIGITS) for key, value in figures.items()},
        "forfeits": grade.forfeits,
        "notes": "; ".join(notes + ["keeps memory"] * bool(grade.has_memory)),
        "student": entry.student or None,
        "id": entry.id or None,
        "late": entry.late,
    }


def print_rows(rows: list[Row]) -> None:
    def text(value: Any) -> str:
        if isinstance(value, float):
            return f"{value:.{_DIGITS}f}"
        return "yes" if value is True else str(value or "")

    who, first = ("student", "id", "late"), next(iter(rows), ())
    words = ["name", *(key for key in who if any(row[key] for row in rows)), "status"]
    keys = words + [key for key in first if key not in (*words, *who)]
    print_table(keys, ([text(row[key]) for key in keys] for row in rows), left=len(words))
    statuses = Counter(row["status"] for row in rows).most_common()
    print(f"\n{len(rows):,} handed in: {', '.join(f'{n:,} {status}' for status, n in statuses)}.")
    if any("uses ptt's" in row["notes"] for row in rows):
        print("A note that a submission uses ptt's solver or zoo is a hint, and not a proof.")
