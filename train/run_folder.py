"""A run's folder: how it is recognised, saved and restored."""

import hashlib
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from evaluate.analysis.curves import CURVE_FILES, SAMPLES, Curve, write_curve
from ptt_env.grids.source import GridSource
from ptt_env.loading.run_files import RUN_FILE, WEIGHTS_FILE
from ptt_support.errors import PttError
from ptt_support.folders import Job, Work
from ptt_support.storage import (
    holds,
    read_arrays,
    read_record,
    reading,
    write_arrays,
    write_record,
)
from train.base import RunConfig, Trainer, files_of
from train.judge import FinalResult

CHECKPOINT_FILE = "checkpoint.npz"
TENSORBOARD = "tensorboard"
_FILES = (RUN_FILE, CHECKPOINT_FILE, WEIGHTS_FILE, *CURVE_FILES)


class RunJob(Job):
    """Its kind is the algorithm, and it is resumed from its checkpoint."""

    def __init__(self, algorithm: str) -> None:
        super().__init__(algorithm, (*_FILES, TENSORBOARD), f"train {algorithm}")

    def record_file(self, folder: Path) -> Path:
        return folder / CHECKPOINT_FILE

    def read(self, folder: Path) -> dict[str, Any]:
        record, _ = read_arrays(self.record_file(folder), f"{self.kind} checkpoint")
        return record

    def written(self, folder: Path) -> list[Path]:
        return files_of_run(folder)


def files_of_run(folder: Path) -> list[Path]:
    if not holds(folder / RUN_FILE, "run"):
        return []
    files = [folder / name for name in _FILES]
    if read_record(folder / RUN_FILE, "run")["algorithm"] == "ppo":
        files += (folder / TENSORBOARD).glob("events.out.tfevents.*")
    return files


def work_of(config: RunConfig, source: GridSource, opponents_files: Sequence[Path]) -> Work:
    """What a resumed run must share with the stored one. Its length is free."""
    free = (config.unit, SAMPLES, *config.may_change)
    settings = {key: value for key, value in config.stored().items() if key not in free}
    digest = hashlib.sha256()
    if source.pool is not None:
        digest.update(source.pool.tobytes())
    for file in opponents_files:
        digest.update(file.read_bytes())
    return Work(settings, {"grid file or opponent": digest.hexdigest()})


class RunFolder:
    def __init__(self, path: Path, trainer: Trainer, curve: Curve) -> None:
        self.path = path
        self.trainer = trainer
        self.config = trainer.config
        self.curve = curve
        self.work = work_of(self.config, trainer.source, files_of(trainer.opponents))
        self.knows_samples = True  # unless it goes on from a checkpoint whose `samples` is null

    def _record(self) -> dict[str, Any]:
        return {
            "algorithm": self.config.algorithm,
            "config": self.config.stored(),
            "done": self.trainer.done,
            SAMPLES: self.trainer.samples if self.knows_samples else None,
        }

    def save_results(self, results: list[FinalResult] | None) -> None:
        write_record(self.path / RUN_FILE, "run", self._record() | {"results": results})

    def save(self) -> None:
        """The checkpoint stands alone and comes first, so a kill at any moment can be resumed."""
        record = self._record()
        kind = self.config.algorithm
        write_arrays(
            self.path / CHECKPOINT_FILE,
            f"{kind} checkpoint",
            record | {"inputs": self.work.inputs, "curve": self.curve},
            self.trainer.checkpoint(),
        )
        write_arrays(self.path / WEIGHTS_FILE, f"{kind} weights", record, self.trainer.weights())
        write_curve(self.path, self.curve)
        self.save_results(None)

    def restore(self) -> None:
        config = self.config
        if (self.path / RUN_FILE).exists():
            read_record(self.path / RUN_FILE, "run")  # refuse damage, rather than write over it
        RunJob(config.algorithm).require_same(self.path, self.work)
        file = self.path / CHECKPOINT_FILE
        record, arrays = read_arrays(file, f"{config.algorithm} checkpoint")
        with reading(file):
            self.curve[:] = record["curve"]
            self.knows_samples = record[SAMPLES] is not None
            self.trainer.samples = int(record[SAMPLES] or 0)
            self.trainer.restore(arrays, int(record["done"]))
            total_before = record["config"][config.length.unit]
        if config.samples and not self.knows_samples:
            raise PttError(f"{self.path} has no count of its samples; give --{config.unit}")
        # A finished run may lie a little past its length, since it trains in whole rollouts.
        unit, total = config.length
        if total != total_before and total < self.trainer.progress:
            done = f"{self.trainer.progress:,} {unit}"
            raise PttError(f"{self.path} has already trained for {done}, more than {total:,}")
