"""What a grading's folder holds. Each row has a record of its grade, and a page."""

import itertools
from pathlib import Path

from evaluate.grading.grades import Grade
from ptt_support.folders import Job, file_name
from ptt_support.storage import holds, read_record, write_file, write_record

SETUP_FILE = "grading.json"
TABLE = "grades.csv"
RECORDS = "records"
FEEDBACK = "feedback"
REPLACED = "replaced"  # the records and pages of grades that newer ones have replaced


def record_of(folder: Path, name: str) -> Path:
    return folder / RECORDS / f"{file_name(name)}.json"


def page_of(folder: Path, name: str) -> Path:
    return folder / FEEDBACK / f"{file_name(name, any_script=True)}.html"


def records_in(subfolder: Path) -> list[Path]:
    return [file for file in sorted(subfolder.glob("*.json")) if holds(file, "grade")]


def row_name_in(record: Path) -> str:
    return str(read_record(record, "grade")["name"])


def stored_grade(folder: Path, name: str) -> Grade | None:
    record = record_of(folder, name)
    return Grade(**read_record(record, "grade")) if record.exists() else None


def store_grade(folder: Path, name: str, grade: Grade) -> None:
    """Store it as its row's grade. The row's earlier grade is kept among the replaced ones."""
    grade.name = name
    earlier = stored_grade(folder, name)
    if earlier and grade.items() <= earlier.items():
        return  # it was tried again, and nothing has changed
    if earlier:
        _keep_as_replaced(folder, name)
        is_other_work = earlier.fingerprint not in ("", grade.fingerprint)
        grade.replaces_other_work = is_other_work or earlier.replaces_other_work
    write_record(record_of(folder, name), "grade", grade)


def _keep_as_replaced(folder: Path, name: str) -> None:
    page = page_of(folder, name)
    numbered = (folder / REPLACED / f"{page.stem}.{number}.json" for number in itertools.count(1))
    copy = next(file for file in numbered if not file.exists())
    copy.parent.mkdir(exist_ok=True)
    write_file(copy, record_of(folder, name).read_bytes())
    if page.exists():
        page.replace(copy.with_suffix(".html"))


def _records_and_pages(folder: Path) -> list[Path]:
    files = []
    for record in records_in(folder / RECORDS):
        files += [record, page_of(folder, row_name_in(record))]
    for record in records_in(folder / REPLACED):
        files += [record, record.with_suffix(".html")]
    return files


JOB = Job("grading", (SETUP_FILE, TABLE, RECORDS, FEEDBACK), "grade", _records_and_pages)
