"""Data that a learner reads from outside its run's folder, and so shares with its other runs."""

import time
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from ptt_env.agent.origins import digest
from train.bench.files import may_be_weights

_START_BYTES = 2**16  # enough to tell a binary file from text


class Data(NamedTuple):
    """A file as it is at the end of a run."""

    path: str
    digest: str
    modified: float
    may_be_weights: bool


def data_outside(read: Iterable[Path], home: Path) -> list[Data]:
    """`home` is the run's folder. Code has a guard of its own."""
    found = []
    for file in read:
        if file.is_relative_to(home) or file.suffix == ".py" or _is_a_tools(file):
            continue
        try:
            with file.open("rb") as stream:
                start = stream.read(_START_BYTES)
            modified = file.stat().st_mtime
        except OSError:  # a temporary file, which is gone
            continue
        found.append(Data(str(file), digest(file), modified, may_be_weights(file.name, start)))
    return found


def _is_a_tools(file: Path) -> bool:
    """Tools keep their settings in hidden places of the user's home, such as `.netrc`."""
    return any(each.parent == Path.home() and each.name[0] == "." for each in (file, *file.parents))


@dataclass
class SharedData:
    """What the runs of an entry have read, which must be as it was when the entry was begun."""

    began: float = field(default_factory=time.time)
    digests: dict[str, str] = field(default_factory=dict)  # by path

    def changed_here(self) -> list[str]:
        """A file that is missing here may be a worker's."""
        present = (path for path in self.digests if Path(path).is_file())
        return [path for path in present if digest(Path(path)) != self.digests[path]]

    def admit(self, read: list[Data]) -> str:
        """Note what a run has read, or else return why the run cannot count."""
        for data in read:
            if self._has_changed(data):
                return (
                    f"{data.path} has changed since the entry was begun; "
                    "name what a run reads with --include, and let it write in its own folder"
                )
        self.digests |= {data.path: data.digest for data in read}
        return ""

    def _has_changed(self, data: Data) -> bool:
        if data.path in self.digests:
            return data.digest != self.digests[data.path]
        return data.modified > self.began  # as another run's checkpoint is
