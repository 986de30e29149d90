"""Audit hooks that keep a learner's run honest. They last as long as its process."""

import os
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from ptt_env.agent.origins import digest, is_users_file
from ptt_env.bench.tasks import CountedBatch, tell_the_run
from ptt_env.envs.batch import NEW_ENV_EVENT
from ptt_support.errors import PttError

_UNCOUNTED = "this env's samples would not be counted; make it with task.make or its kin"


def refuse_uncounted_envs(event: str, arguments: tuple[Any, ...]) -> None:
    if event == NEW_ENV_EVENT and not isinstance(arguments[0], CountedBatch):
        tell_the_run()
        raise PttError(_UNCOUNTED)


class OwnCode(NamedTuple):
    """The code that an entry stands for. Any other could change between two runs, unseen."""

    digests: Mapping[str, str]  # by the paths of the originals
    roots: Collection[str]  # the folders from which the user's code is imported

    def refuse_other_code(self, home: str, event: str, arguments: tuple[Any, ...]) -> None:
        """`home` is the run's folder, with its copy of that code."""
        if event != "exec":
            return
        name = getattr(arguments[0], "co_filename", "")
        if not (name.endswith(".py") and is_users_file(name) and os.path.isfile(name)):  # noqa: PTH113 (Path may raise)
            return
        file = Path(name).resolve()
        if file.is_relative_to(home):
            return
        if str(file) in self.digests:
            if digest(file) != self.digests[str(file)]:
                raise PttError(f"{file} has changed since the command began")
        elif any(map(file.is_relative_to, self.roots)) or not _is_generated(file):
            raise PttError(f"it imports {file} by a computed name, so name that with --include")


def _is_generated(file: Path) -> bool:
    """Libraries such as torch write code to the temporary folder, or to a hidden cache."""
    is_hidden = any(part.startswith(".") for part in file.parts)
    return is_hidden or file.is_relative_to(Path(tempfile.gettempdir()).resolve())
