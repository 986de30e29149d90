"""Stored grades as the teacher's table and the students' pages."""

import shlex
from collections import Counter
from collections.abc import Collection
from pathlib import Path
from typing import Any

from evaluate.analysis.figures import ENOUGH_GRIDS
from evaluate.arena.flags import title
from evaluate.arena.referee import STRIKES
from evaluate.arena.trial import HAS_MEMORY
from evaluate.grading.config import Config
from evaluate.grading.folder import REPLACED, TABLE, page_of, stored_grade
from evaluate.grading.grades import Grade
from evaluate.grading.rows import Row
from evaluate.grading.running import Outcome
from evaluate.pages import render_page
from ptt_support.commands import note
from ptt_support.storage import side_file, write_file
from ptt_support.tables import csv_table
from ptt_support.terminal import print_table, share_with_margin

TableRow = dict[str, Any]  # by column
GONE = "its submission is gone"
REPLACES = f"replaces the grade of earlier work, which is in {REPLACED}/"
SHARES_ITS_ID = "another row has this id"
_USES_PTT = "uses ptt's"
_WHO = ("student", "id", "late", "email")
_DIGITS = 4


def write_reports(outcome: Outcome, config: Config, folder: Path) -> list[TableRow]:
    """Write the pages and `grades.csv`, and return the table without its column `page`."""
    state = outcome.state
    id_counts = Counter(row.id for row in state.rows.values() if row.id)
    table = []
    pages = []
    for name in sorted(state.rows, key=lambda name: name.removesuffix(".py")):
        grade = stored_grade(folder, name)
        if not grade:  # its submission went before its turn came
            continue
        row = state.rows[name]
        notes = _notes(grade, row, outcome, config)
        if id_counts[row.id] > 1:
            notes.append(SHARES_ITS_ID)
        table.append(_table_row(grade, row, notes, outcome, config))
        page = page_of(folder, name)
        if grade.revision == state.revision:  # or else its page tells of its own settings
            with side_file(page):
                write_file(page, _page(grade, row, outcome, config))
        pages.append(page.relative_to(folder).as_posix() if page.exists() else "")
    with side_file(folder / TABLE) as file:
        with_pages = [each | {"page": page} for each, page in zip(table, pages, strict=True)]
        write_file(file, csv_table(with_pages))
    for remark in (GONE, REPLACES, SHARES_ITS_ID):
        names = [each["name"] for each in table if remark in each["notes"]]
        if names:
            note(f"{_listed(names)}: {remark}")
    return table


def _notes(grade: Grade, row: Row, outcome: Outcome, config: Config) -> list[str]:
    notes = []
    if grade.name in outcome.gone:
        notes.append(GONE)
    if grade.revision != outcome.state.revision:
        notes.append("graded with earlier settings")
    if grade.replaces_other_work:
        notes.append(REPLACES)
    if row.note:
        notes.append(row.note)
    if grade.uses:
        notes.append(f"{_USES_PTT} {' and '.join(grade.uses)}")
    if config.exact and grade.regret is not None and not grade.regret_is_exact:
        notes.append("regret is an estimate")
    if _has_too_few_grids(grade):
        notes.append(f"{grade.exact_grids} grids are too few to trust the margin")
    if grade.has_memory:
        notes.append("keeps memory")
    return notes


def _has_too_few_grids(grade: Grade) -> bool:
    """On a single grid an exact regret has no margin that could mislead."""
    return grade.exact_grids is not None and 1 < grade.exact_grids < ENOUGH_GRIDS


def _table_row(
    grade: Grade, row: Row, notes: list[str], outcome: Outcome, config: Config
) -> TableRow:
    figures = {}
    if config.get_game().solvable:
        figures = {"regret": grade.regret, "regret_margin": grade.regret_margin}
    scores = {each["opponent"]: each["score"] for each in grade.against or ()}
    for opponent in outcome.opponents:
        # On a solved game this score is luck-free, and so differs from the counted one.
        figures[f"score_vs_{opponent}"] = scores.get(opponent)
    return {
        "name": grade.name,
        "status": grade.status,
        **{key: None if value is None else round(value, _DIGITS) for key, value in figures.items()},
        "forfeits": grade.forfeits,
        "notes": "; ".join(notes),
        "student": row.student or None,
        "id": row.id or None,
        "late": row.late,
        "email": row.email or None,
    }


def _page(grade: Grade, row: Row, outcome: Outcome, config: Config) -> str:
    ranking = [(regret, name) for name, (regret, _) in outcome.state.reference_regrets.items()]
    if grade.regret is not None:
        ranking = sorted([*ranking, (grade.regret, "")])  # the student's own has no name
    return render_page(
        "feedback",
        grade=grade,
        row=row,
        game=config.get_game(),
        setting=title(config.stored()),
        ranking=ranking,
        check_command=_check_command(config),
        has_too_few_grids=_has_too_few_grids(grade),
        strikes=STRIKES,
        memory=HAS_MEMORY,
        show=share_with_margin,
    )


def _check_command(config: Config) -> str:
    """The command that plays the same games with the folder `submission`, under the same limits."""
    words = ["ptt", "check", "submission"]
    for name in ("game", "rule", "grid", "grids", "openings", "seed", "games", "agent_file"):
        value = getattr(config, name)
        if value is not None:
            words += [f"--{name.replace('_', '-')}", str(value)]
    words += ["--move-time", f"{config.move_time:g}", "--load-time", f"{config.load_time:g}"]
    return shlex.join([*words, "--against", *config.opponents()])


def _listed(names: Collection[str], most: int = 10) -> str:
    shown = ", ".join(sorted(names)[:most])
    return shown if len(names) <= most else f"{shown} and {len(names) - most:,} more"


def print_table_of(table: list[TableRow]) -> None:
    """Who it is comes first, as far as the platform says. The emails are left to `grades.csv`."""
    who = [key for key in ("student", "id", "late") if any(row[key] for row in table)]
    words = ["name", *who, "status"]
    figures = [key for key in (table[0] if table else ()) if key not in (*words, *_WHO)]
    columns = words + figures
    print_table(columns, ([_as_text(row[key]) for key in columns] for row in table), len(words))
    statuses = Counter(row["status"] for row in table).most_common()
    counts = ", ".join(f"{count:,} {status}" for status, count in statuses)
    print(f"\n{len(table):,} handed in: {counts}.")
    if any(_USES_PTT in row["notes"] for row in table):
        print("A note that a submission uses ptt's solver or zoo is a hint, and not a proof.")


def _as_text(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.{_DIGITS}f}"
    if value is True:
        return "yes"
    return str(value or "")
