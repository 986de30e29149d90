"""Reading what a class handed in, for grading, checking and tournaments alike.

Start at `read_class` in `download.py`, which takes these steps. None runs a student's code.

1. `archives.py` unpacks the download.
2. `platforms.py` sorts its files by student.
3. `one_submission.py` lists a student's files, and `agent_files.py` finds the agent among them.
4. `loose_files.py` gives a single file in a plain folder the helpers and data that lie beside it.
"""
