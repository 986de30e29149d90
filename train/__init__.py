"""Training: one module or package an algorithm, and the run folders that they share."""

from ptt_launch import put_zoo_first_for_python_m

put_zoo_first_for_python_m()
