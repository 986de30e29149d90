"""Train several seeds and settings from a TOML file, and compare them in one plot and one table."""

import dataclasses
import functools
import itertools
import math
import tempfile
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, NamedTuple

import numpy as np

from evaluate.analysis.curves import plot_curves
from ptt_env.grids.source import Purpose
from ptt_env.loading.registry import make_agent, spec_of_run
from ptt_env.loading.run_files import RUN_FILE
from ptt_support.commands import command
from ptt_support.errors import PttError
from ptt_support.executors import run_tasks
from ptt_support.flags import Scheduler, Workers, read_flags, read_settings, read_toml
from ptt_support.folders import FolderFlags, Job, claim_folder, file_name
from ptt_support.intervals import margin
from ptt_support.settings import Option, known_keys, read_choice, settings_of
from ptt_support.storage import (
    Unwritten,
    collecting_unwritten,
    read_record,
    reading,
    report_unwritten,
    side_file,
    write_file,
    write_record,
)
from ptt_support.terminal import print_table, progress, with_margin
from ptt_support.threads import cores
from train import ppo, td, td_net
from train.base import RunConfig, files_of
from train.judge import FinalResult, final_results, results_for
from train.run_folder import CHECKPOINT_FILE, RunJob, files_of_run, work_of
from train.runs import train_and_judge

ALGORITHMS = {each.Config.algorithm: each.Config for each in (td, td_net, ppo)}
RECORD = "sweep.json"
PLOT = "sweep.png"
RUNS = "runs"
MOST_RUNS = 10_000
UNSET = ("default", "unlimited")  # TOML has no null

Variants = dict[str, list[RunConfig]]  # for each combination of settings, a config for each seed


@dataclass(frozen=True, kw_only=True)
class Flags(FolderFlags):
    config: Annotated[str | None, Option("the sweep's TOML file", positional=True)] = None
    benchmark: Annotated[
        bool, Option("measure on the test grids: to report figures, never to choose settings")
    ] = False
    workers: Workers = None
    scheduler: Scheduler = None

    @property
    def purpose(self) -> Purpose:
        return "test" if self.benchmark else "validation"


def _runs_files(folder: Path) -> list[Path]:
    return [file for run in folder.glob(f"{RUNS}/*/seed-*") for file in files_of_run(run)]


JOB = Job("sweep", (RECORD, PLOT, RUNS), "sweep", _runs_files)


def _read_variants(path: Path) -> Variants:
    file = known_keys(read_toml(path), ("algorithm", "seeds", "settings", "vary"), f"key in {path}")
    cls = ALGORITHMS[read_choice(file.get("algorithm"), ALGORITHMS, f"algorithm in {path}")]
    seeds = file.get("seeds", [0])
    shared = file.get("settings", {})
    vary = file.get("vary", {})
    if not (isinstance(shared, dict) and isinstance(vary, dict)):
        raise PttError(f"{path}: settings and vary must be tables")
    for key, values in (("seeds", seeds), *vary.items()):
        if not isinstance(values, list) or not values or len(set(map(str, values))) < len(values):
            raise PttError(f"{path}: {key} must be a list of different values")
    taken = {"seed", *settings_of(FolderFlags)} & {*shared, *vary}
    if taken:
        raise PttError(f"{path}: the sweep itself sets {min(taken)} for each run")
    if len(seeds) * math.prod(map(len, vary.values())) > MOST_RUNS:
        raise PttError(f"{path}: a sweep may have at most {MOST_RUNS:,} runs")
    variants = {}
    for values in itertools.product(*vary.values()):
        chosen = dict(zip(vary, values, strict=True))
        settings = {key: value for key, value in (shared | chosen).items() if value not in UNSET}
        label = ", ".join(f"{key}={value}" for key, value in chosen.items()) or cls.algorithm
        variants[label] = [
            cls(**read_settings(cls, settings | {"seed": seed}, str(path))) for seed in seeds
        ]
        variants[label][0].source()  # a bad grid is refused now, not after other runs
    return variants


def _placed(config: RunConfig, folder: Path, label: str, opponents_files: list[Path]) -> RunConfig:
    """The config with its own folder. A run there with other settings is refused now."""
    out = folder / RUNS / file_name(label.replace(", ", ",")) / f"seed-{config.seed}"
    started = (out / CHECKPOINT_FILE).exists()
    if started:
        work = work_of(config, config.source(), opponents_files)
        RunJob(config.algorithm).require_same(out, work)
    return dataclasses.replace(config, out=str(out), quiet=True, resume=started, force=False)


def _is_finished(config: RunConfig) -> bool:
    file = Path(str(config.out), RUN_FILE)
    if not file.exists():
        return False
    record = read_record(file, "run")
    with reading(file):
        stored = record["config"]
        same_length = all(stored[key] == getattr(config, key) for key in (config.unit, "samples"))
        return same_length and bool(record["results"])


class _Trained(NamedTuple):
    """What a worker sends back."""

    files: dict[Path, bytes]  # to be written here
    unwritten: Unwritten


def _train_here(purpose: Purpose, config: RunConfig) -> _Trained:
    unwritten: Unwritten = {}
    with collecting_unwritten(unwritten):
        train_and_judge(config, purpose)
    return _Trained({}, unwritten)


def _train_afar(purpose: Purpose, config: RunConfig) -> _Trained:
    """A cluster need not share our disk, so the run's files travel back, `run.json` last."""
    with tempfile.TemporaryDirectory() as scratch:
        there = dataclasses.replace(config, out=scratch, resume=False, force=False)
        trained = _train_here(purpose, there)
        files = [file for file in Path(scratch).rglob("[!.]*") if file.is_file()]
        for file in sorted(files, key=lambda file: file.name == RUN_FILE):
            trained.files[str(config.out) / file.relative_to(scratch)] = file.read_bytes()
    return trained


def _train_all(configs: list[RunConfig], flags: Flags) -> None:
    waiting = [config for config in configs if not _is_finished(config)]
    if not waiting:
        return
    done = len(configs) - len(waiting)
    workers = min(flags.workers or cores(), len(waiting))
    train_one = functools.partial(_train_afar if flags.scheduler else _train_here, flags.purpose)
    working = run_tasks(train_one, waiting, workers, flags.scheduler)
    with progress("sweep", len(configs), not flags.quiet, done) as report, working as results:
        for trained in filter(None, results):
            for file, content in trained.files.items():
                file.parent.mkdir(parents=True, exist_ok=True)
                write_file(file, content)
            report_unwritten(trained.unwritten)
            done += 1
            report(done, "runs")


def _learners_results(config: RunConfig, purpose: Purpose) -> list[FinalResult]:
    """The learner's own rows. A run that ended on other grids is measured, and keeps both."""
    folder = Path(str(config.out))
    record = read_record(folder / RUN_FILE, "run")
    with reading(folder / RUN_FILE):
        stored = [FinalResult(**row) for row in record["results"]]
        learner = stored[0].agent
    rows = results_for(purpose, config, stored)
    if rows is None:
        agent = make_agent(spec_of_run(folder))
        agent.name = learner
        rows = final_results(config, agent, purpose)
        known = {row.on for row in stored}
        record["results"] += [row for row in rows if row.on not in known]
        write_record(folder / RUN_FILE, "run", record)
    return [row for row in rows if row.agent == learner]


def _summarise(label: str, configs: list[RunConfig], purpose: Purpose) -> dict[str, Any]:
    by_seed = defaultdict(list)
    for config in configs:
        for row in _learners_results(config, purpose):
            if row.regret is None:
                by_seed[f"score against {row.against}"].append(row.score)
            else:
                by_seed[f"regret on {row.on}"].append(row.regret)
    figures = {
        name: {"mean": float(np.mean(seeds)), "margin": margin(np.array(seeds)), "seeds": seeds}
        for name, seeds in by_seed.items()
    }
    return {"label": label, "config": configs[0].stored(), "figures": figures}


def _print(rows: list[dict[str, Any]]) -> None:
    def cell(figure: dict[str, Any] | None) -> str:
        return with_margin(figure["mean"], figure["margin"]) if figure else ""

    names = list(dict.fromkeys(name for row in rows for name in row["figures"]))
    table = [[row["label"], *(cell(row["figures"].get(name)) for name in names)] for row in rows]
    print_table(["setting", *names], table)


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**JOB.resumed(Flags, read_flags(Flags, argv, "sweep", __doc__)))
    if flags.config is None:
        raise PttError("name a config, as in `ptt sweep configs/sweep-td.toml`")
    variants = _read_variants(Path(flags.config))
    seeds = [config.seed for config in next(iter(variants.values()))]
    files = {label: files_of(configs[0].opponents()) for label, configs in variants.items()}
    settings = {"config": {"config": flags.config, "benchmark": flags.benchmark}}
    with claim_folder(flags, JOB, list(itertools.chain(*files.values()))) as folder:
        for label, configs in variants.items():
            configs[:] = [_placed(config, folder, label, files[label]) for config in configs]
        earlier = {"variants": None}
        if flags.resume and not JOB.keep_if_obsolete(folder):
            earlier = JOB.read(folder)
        write_record(folder / RECORD, "sweep", earlier | settings)
        seed_by_seed = itertools.chain(*zip(*variants.values(), strict=True))
        _train_all(list(seed_by_seed), flags)
        rows = [_summarise(label, configs, flags.purpose) for label, configs in variants.items()]
        write_record(folder / RECORD, "sweep", {"seeds": seeds, "variants": rows} | settings)
        runs = {label: [each.out for each in configs] for label, configs in variants.items()}
        with side_file(folder / PLOT) as picture:
            plot_curves(runs, picture)
    _print(rows)
    basis = f"Means over {len(seeds)} seeds, with 95% intervals" if len(seeds) > 1 else "One seed"
    print(f"\n{basis}. The plot is {folder / PLOT}")


if __name__ == "__main__":
    from train import sweep  # workers need this module under its real name

    sweep.main()
