"""Train several seeds and settings from a TOML file, and compare them in one plot and one table."""

import dataclasses
import itertools
import math
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any

import numpy as np

from evaluate.analysis.curves import plot_curves
from ptt_env.loading.run_files import RUN_FILE
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.flags import Scheduler, Workers, read_flags, read_settings, read_toml
from ptt_support.folders import FolderFlags, Job, claim_folder, file_name
from ptt_support.intervals import margin
from ptt_support.settings import Option, known_keys, read_choice, settings_of
from ptt_support.storage import read_record, reading, side_file, write_file, write_record
from ptt_support.terminal import print_table, progress, with_margin
from ptt_support.threads import cores
from train import ppo, td, td_net
from train.runs import (
    CHECKPOINT_FILE,
    RunConfig,
    digest_of_inputs,
    files_of,
    files_of_run,
    read_checkpoint,
    refuse_other_inputs,
    train,
)

ALGORITHMS = {each.Config.algorithm: each.Config for each in (td, td_net, ppo)}
FILES = ("sweep.json", "sweep.png", "runs")
MOST_RUNS = 10_000
UNSET = ("default", "unlimited")  # TOML has no null


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    config: Annotated[str | None, Option("the sweep's TOML file", positional=True)] = None
    workers: Workers = None
    scheduler: Scheduler = None


def _read_variants(path: Path) -> dict[str, list[RunConfig]]:
    """For each combination of the values under `[vary]`, a config for each seed."""
    file = known_keys(read_toml(path), ("algorithm", "seeds", "settings", "vary"), f"key in {path}")
    cls = ALGORITHMS[read_choice(file.get("algorithm"), ALGORITHMS, f"algorithm in {path}")]
    seeds, shared, vary = file.get("seeds", [0]), file.get("settings", {}), file.get("vary", {})
    if not (isinstance(shared, dict) and isinstance(vary, dict)):
        raise PttError(f"{path}: settings and vary must be tables")
    for key, values in (("seeds", seeds), *vary.items()):
        if not isinstance(values, list) or not values or len(set(map(str, values))) < len(values):
            raise PttError(f"{path}: {key} must be a list of different values")
    if taken := {"seed", *settings_of(FolderFlags)} & {*shared, *vary}:
        raise PttError(f"{path}: the sweep itself sets {min(taken)} for each run")
    if math.prod(map(len, (seeds, *vary.values()))) > MOST_RUNS:
        raise PttError(f"{path}: a sweep may have at most {MOST_RUNS:,} runs")
    variants = {}
    for values in itertools.product(*vary.values()):
        chosen = dict(zip(vary, values, strict=True))
        settings = {key: value for key, value in (shared | chosen).items() if value not in UNSET}
        label = ", ".join(f"{key}={value}" for key, value in chosen.items()) or cls.algorithm
        variants[label] = [
            cls(**read_settings(cls, settings | {"seed": s}, str(path))) for s in seeds
        ]
        variants[label][0].source()  # a bad grid is refused now, not after other runs
    return variants


def _runs_files(folder: Path) -> list[Path]:
    return [file for run in folder.glob("runs/*/seed-*") for file in files_of_run(run)]


JOB = Job("sweep", FILES, "sweep", _runs_files)


def _train_here(config: RunConfig) -> tuple[str, dict[str, bytes]]:
    train(config)
    return str(config.out), {}


def _train_afar(config: RunConfig) -> tuple[str, dict[str, bytes]]:
    """A cluster need not share our disk, so the run's files travel back, `run.json` last."""
    with tempfile.TemporaryDirectory() as folder:
        _train_here(dataclasses.replace(config, out=folder, resume=False, force=False))
        files = sorted(Path(folder).rglob("[!.]*"), key=lambda file: file.name == RUN_FILE)
        named = {file.relative_to(folder).as_posix(): file for file in files if file.is_file()}
        return str(config.out), {name: file.read_bytes() for name, file in named.items()}


def _placed(config: RunConfig, folder: Path, label: str, files: list[Path]) -> RunConfig:
    out = folder / "runs" / file_name(label.replace(", ", ",")) / f"seed-{config.seed}"
    if started := (file := out / CHECKPOINT_FILE).exists():
        with reading(file):
            record = read_checkpoint(out, config.algorithm)[0]
            refuse_other_inputs(out, record, digest_of_inputs(config.source(), files))
    return dataclasses.replace(config, out=str(out), quiet=True, resume=started, force=False)


def _is_finished(config: RunConfig) -> bool:
    if not (file := Path(str(config.out), RUN_FILE)).exists():
        return False
    record = read_record(file, "run")
    # A setting that is newer than the run had its default there.
    settings = read_settings(type(config), record["config"], str(file))
    defaults = {name: setting.default for name, setting in settings_of(type(config)).items()}
    same = all(value == settings.get(key, defaults[key]) for key, value in config.stored().items())
    return same and bool(record["results"])


def _summarise(label: str, configs: list[RunConfig]) -> dict[str, Any]:
    finals: dict[str, list[float]] = {}
    for config in configs:
        results = read_record(Path(str(config.out), RUN_FILE), "run")["results"]
        for row in (row for row in results if row["agent"] == results[0]["agent"]):
            name = f"regret on {row['on']}" if "on" in row else f"score against {row['against']}"
            finals.setdefault(name, []).append(row.get("regret", row["score"]))
    figures = {
        name: {"mean": float(np.mean(seeds)), "margin": margin(np.array(seeds)), "seeds": seeds}
        for name, seeds in finals.items()
    }
    return {"label": label, "config": configs[0].stored(), "figures": figures}


def _run_all(configs: list[RunConfig], flags: Flags) -> None:
    waiting = [config for config in configs if not _is_finished(config)]
    if not waiting:
        return
    workers, done = flags.workers or cores(), len(configs) - len(waiting)
    train_one = _train_afar if flags.scheduler else _train_here
    working = run_tasks(train_one, waiting, min(workers, len(waiting)), flags.scheduler)
    with progress("sweep", len(configs), not flags.quiet, done) as report, working as results:
        for out, files in filter(None, results):
            for name, content in files.items():
                Path(out, name).parent.mkdir(parents=True, exist_ok=True)
                write_file(Path(out, name), content)
            report(done := done + 1, "runs")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**JOB.resumed(Flags, read_flags(Flags, argv, "sweep", __doc__)))
    if flags.config is None:
        raise PttError("name a config, as in `ptt sweep configs/sweep-td.toml`")
    variants = _read_variants(Path(flags.config))
    files = {label: files_of(configs[0].opponents()) for label, configs in variants.items()}
    stamp = {"config": {"config": flags.config}}
    with claim_folder(flags, JOB, [*itertools.chain(*files.values())]) as folder:
        before = read_record(folder / FILES[0], "sweep") if flags.resume else {"variants": None}
        write_record(folder / FILES[0], "sweep", before | stamp)
        variants = {
            label: [_placed(config, folder, label, files[label]) for config in configs]
            for label, configs in variants.items()
        }
        _run_all([*itertools.chain(*zip(*variants.values(), strict=True))], flags)  # seed by seed
        seeds = [config.seed for config in next(iter(variants.values()))]
        basis = f"Means over {len(seeds)} seeds, with 95% intervals" if seeds[1:] else "One seed"
        rows = [_summarise(label, configs) for label, configs in variants.items()]
        write_record(folder / FILES[0], "sweep", {"seeds": seeds, "variants": rows} | stamp)
        with side_file(folder / FILES[1]) as picture:
            plot_curves({label: [c.out for c in each] for label, each in variants.items()}, picture)
    names = list({name: None for row in rows for name in row["figures"]})
    cells = ([row["figures"].get(name) for name in names] for row in rows)
    table = [[with_margin(f["mean"], f["margin"]) if f else "" for f in found] for found in cells]
    print_table(
        ["setting", *names], ([row["label"], *line] for row, line in zip(rows, table, strict=True))
    )
    print(f"\n{basis}. The plot is {folder / FILES[1]}")


if __name__ == "__main__":
    from train import sweep  # workers need this module under its real name

    sweep.main()
