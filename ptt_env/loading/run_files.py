"""The files by which a folder is known as a training run, and played."""

from pathlib import Path

RUN_FILE = "run.json"
WEIGHTS_FILE = "weights.npz"


def weights_path(run: str) -> Path:
    """The weights of a run folder; a path to a weights file stands for itself."""
    path = Path(run).expanduser()
    return path / WEIGHTS_FILE if path.is_dir() else path
