"""The files by which a folder is known as a training run, and played."""

from pathlib import Path

RUN_FILE = "run.json"
WEIGHTS_FILE = "weights.npz"

# Those of an entry of `ptt bench`, and of each of its runs.
ENTRY_FILE = "entry.json"
LOGS = "logs"
KEPT_PICKLE = "ptt_agent.pickle"
KEPT_AGENT = "ptt_agent.py"  # which loads the pickle


def name_of_run(budget: int, seed: int) -> str:
    return f"budget-{budget}-seed-{seed}"


def weights_path(run: str) -> Path:
    """The weights of a run folder; a path to a weights file stands for itself."""
    path = Path(run).expanduser()
    return path / WEIGHTS_FILE if path.is_dir() else path
