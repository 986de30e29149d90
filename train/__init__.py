"""Training: one module an algorithm, and the run folders that they share."""

import sys

if sys.argv[:1] == ["-m"]:  # only while `python -m train...` is being located
    from ptt_launch import put_zoo_first

    put_zoo_first()
