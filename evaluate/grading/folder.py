"""What a grading's folder holds. Each submission has a record and a page of its own."""

from pathlib import Path

from evaluate.grading.grades import Grade
from ptt_support.folders import Job, file_name
from ptt_support.storage import holds, read_record, write_record

SETUP_FILE, TABLE, RECORDS, FEEDBACK = "grading.json", "grades.csv", "records", "feedback"


def record_of(folder: Path, name: str) -> Path:
    return folder / RECORDS / f"{file_name(name)}.json"


def page_of(record: Path) -> Path:
    return record.parent.parent / FEEDBACK / f"{record.stem}.html"


def records_in(folder: Path) -> list[Path]:
    return [file for file in (folder / RECORDS).glob("*.json") if holds(file, "grade")]


def read_grade(record: Path) -> Grade:
    return Grade(**read_record(record, "grade"))


def write_grade(folder: Path, grade: Grade) -> None:
    write_record(record_of(folder, grade.name), "grade", grade)


def _records_and_pages(folder: Path) -> list[Path]:
    return [*(records := records_in(folder)), *map(page_of, records)]


JOB = Job("grading", (SETUP_FILE, TABLE, RECORDS, FEEDBACK), "grade", _records_and_pages)
