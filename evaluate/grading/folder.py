"""What a grading's folder holds. Each submission has a record and a page of its own."""

from collections.abc import Collection
from pathlib import Path

from evaluate.grading.grades import Grade
from ptt_support.folders import Job, file_name
from ptt_support.storage import holds, read_record, write_record

SETUP_FILE, TABLE, RECORDS, FEEDBACK = "grading.json", "grades.csv", "records", "feedback"


def record_of(folder: Path, name: str) -> Path:
    return folder / RECORDS / f"{file_name(name)}.json"


def page_of(folder: Path, name: str) -> Path:
    """A page that a release stored under a name in ASCII keeps that name."""
    earlier = folder / FEEDBACK / f"{file_name(name)}.html"
    return earlier if earlier.exists() else earlier.with_stem(file_name(name, any_script=True))


def records_in(folder: Path, but_for: Collection[Path] = ()) -> list[Path]:
    files = (folder / RECORDS).glob("*.json")
    return [file for file in files if file not in but_for and holds(file, "grade")]


def read_grade(record: Path) -> Grade:
    return Grade(**read_record(record, "grade"))


def write_grade(folder: Path, grade: Grade) -> None:
    write_record(record_of(folder, grade.name), "grade", grade)


def _records_and_pages(folder: Path) -> list[Path]:
    records = records_in(folder)
    return [*records, *(page_of(folder, read_grade(record).name) for record in records)]


JOB = Job("grading", (SETUP_FILE, TABLE, RECORDS, FEEDBACK), "grade", _records_and_pages)
