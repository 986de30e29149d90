"""Grading a class: each submission alone, against fixed opponents.

`command.py` calls `running.py`, which takes a submission from the download to its grade:

1. `read_class` (`arena/submissions/`) unpacks the download, and finds each student's agent.
2. `rows.py` decides which row of the table the submission is.
3. `measuring.py` plays it in a worker, if that row has no grade for these files and settings.
4. `folder.py` stores the `Grade` (`grades.py`), and keeps the one that it replaces.

Then `reports.py` writes the table and the students' pages from the stored grades.
"""

from evaluate.grading.command import main

__all__ = ["main"]
