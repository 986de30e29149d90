"""What `ptt bench` has a learner's process do in place of loading an agent."""

import contextlib
import functools
import os
import sys
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any

import cloudpickle

from ptt_env.agent.baselines import Random
from ptt_env.agent.origins import is_users_file
from ptt_env.agent.tracebacks import explain
from ptt_env.bench.guards import OwnCode, refuse_uncounted_envs
from ptt_env.bench.options import all_options, read_options
from ptt_env.bench.tasks import Task
from ptt_env.loading.messages import Lend, Load
from ptt_env.loading.run_files import KEPT_PICKLE
from ptt_env.rules import dice
from ptt_env.uses import CHILDRENS_USES
from ptt_support.errors import PttError, describe
from ptt_support.machine import hardware_in_words
from ptt_support.storage import replacing


@dataclass(frozen=True)
class Inspection:
    """Imports a learner where it lies, to find its options and the code that it imports."""

    options: dict[str, str]

    def __call__(self, load: Load, _lend: Lend) -> tuple[Any, dict[str, Any]]:
        options = all_options(load(), self.options)
        modules = {name: _file_of(module) for name, module in list(sys.modules.items())}
        return Random(), {
            "options": options,
            "modules": {name: file for name, file in modules.items() if is_users_file(file)},
            "path": [str(Path(entry).resolve()) for entry in sys.path],
        }


def _file_of(module: ModuleType) -> str:
    return str(getattr(module, "__dict__", {}).get("__file__") or "<frozen>")


@dataclass(frozen=True)
class Training:
    """Trains on a `Task`, and returns the agent and facts about its training."""

    game: str
    seed: int
    budget: int
    track: str
    is_control: bool = False
    options: dict[str, str] = field(default_factory=dict)
    own_code: OwnCode | None = None  # None for a trainer of ptt's, which makes its own envs
    home: str = ""  # the run's folder
    keeps_agent: bool = False
    notes: str = ""  # a file for its count of samples

    def __call__(self, load: Load, lend: Lend) -> tuple[Any, dict[str, Any]]:
        task = Task(self.game, self.seed, self.budget, self.track, self.is_control, self.notes)
        clock = _Clock()
        serving = threading.RLock()  # a learner may record from any thread
        if not self.is_control:
            task.on_record = functools.partial(_record, lend, clock, serving)
        if self.own_code:
            task.watch_children()
            os.environ[CHILDRENS_USES] = str(Path(self.home, ".childrens-uses"))
            sys.addaudithook(refuse_uncounted_envs)
            sys.addaudithook(functools.partial(self.own_code.refuse_other_code, self.home))
        learn = load()
        options = read_options(learn, self.options)
        clock.start()
        dice.seed_globals(dice.key(self.seed, "globals"))
        try:
            agent = learn(task, **options)
            if task.broken:
                raise task.broken
        except (Exception, SystemExit) as error:
            raise PttError(explain(task.broken or error)) from None
        finally:
            serving.acquire()  # for good, so a late thread lends nothing
            task.on_record = None
        clock.stop()
        if agent is None:
            raise PttError("learn(task) returned None; it must return the agent")
        return agent, {
            "samples": task.samples,
            "seconds": clock.seconds,
            "cpu_seconds": clock.cpu_seconds,
            "hardware": hardware_in_words(),
            "not_kept": _keep(agent, Path(self.home, KEPT_PICKLE)) if self.keeps_agent else "",
        }


class _Clock:
    seconds = 0.0
    cpu_seconds = 0.0

    def start(self) -> None:
        self.seconds -= time.perf_counter()
        self.cpu_seconds -= time.process_time()

    def stop(self) -> None:
        self.seconds += time.perf_counter()
        self.cpu_seconds += time.process_time()


def _record(lend: Lend, clock: _Clock, serving: threading.RLock, agent: Any, samples: int) -> None:
    """The clock and the global generators go on as if the agent had not been measured."""
    with serving, dice.globals_kept():
        clock.stop()
        lend(agent, {"recorded_at": samples})
        clock.start()


def _is_the_learners(module: ModuleType) -> bool:
    return _file_of(module).endswith(".py") and is_users_file(_file_of(module))


def _keep(agent: Any, file: Path) -> str:
    """Pickle the agent, or else return why that failed."""
    for module in list(sys.modules.values()):
        if _is_the_learners(module):  # imported anew, it would lack what it has learned
            with contextlib.suppress(ValueError):  # it is not there by its own name
                cloudpickle.register_pickle_by_value(module)
    try:
        with replacing(file) as stream:
            cloudpickle.dump(agent, stream)
    except Exception as error:
        return describe(error)
    return ""
