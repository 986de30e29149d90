"""Run this once in its folder. agent.py must then load, as it does under plain Python."""

import pickle
from pathlib import Path


class Table:
    weights = (3, 2, 3, 2, 4, 2, 3, 2, 3)


if __name__ == "__main__":
    Path("table.pkl").write_bytes(pickle.dumps(Table()))
