"""A tournament's finished work, kept in its folder as it completes."""

import functools
import time
import uuid
from pathlib import Path
from typing import Any, NamedTuple

from ptt_env.agent.origins import digest
from ptt_env.loading.process import LOG_LIMIT, log_as_text
from ptt_support.folders import file_name
from ptt_support.storage import Arrays, read_arrays, reading, write_arrays

PARTS = "parts"
LOGS = "logs"
_SECONDS_A_PART = 0.5  # quicker tasks share a file, since writing one takes longer than they do


def parts_in(folder: Path) -> list[Path]:
    return sorted((folder / PARTS).glob("[0-9a-f]" * 32 + ".npz"))


def log_file(folder: Path, label: str) -> Path:
    return folder / LOGS / f"{file_name(label)}.log"


class StoredResult(NamedTuple):
    """A duel, or the exact figures on a few grids, in the form that a part holds."""

    facts: dict[str, Any]
    arrays: Arrays


class Store:
    """Results by key. A key names the agents' fingerprints, so a changed agent finds nothing."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.results: dict[str, StoredResult] = {}
        self._unsaved: list[str] = []
        self._saved_at = 0.0
        (folder / PARTS).mkdir(exist_ok=True)
        digest_now = functools.cache(digest)
        for path in parts_in(folder):
            record, arrays = read_arrays(path, "tournament part")
            with reading(path):
                for number, (key, facts, names) in enumerate(record["entries"]):
                    late_files = facts.get("late_files", {})
                    if any(digest_now(Path(name)) != late_files[name] for name in late_files):
                        continue
                    own = {name: arrays[f"{number}-{name}"] for name in names}
                    self.results[key] = StoredResult(facts, own)

    def add(self, results: dict[str, StoredResult]) -> None:
        self.results.update(results)
        self._unsaved.extend(results)
        if time.monotonic() - self._saved_at > _SECONDS_A_PART:
            self.save()

    def save(self) -> None:
        if not self._unsaved:
            return
        listed: list[Any] = []
        arrays: Arrays = {}
        for number, key in enumerate(self._unsaved):
            facts, own = self.results[key]
            listed.append([key, facts, list(own)])
            arrays |= {f"{number}-{name}": array for name, array in own.items()}
        path = self.folder / PARTS / f"{uuid.uuid4().hex}.npz"
        write_arrays(path, "tournament part", {"entries": listed}, arrays)
        self._unsaved = []
        self._saved_at = time.monotonic()

    def log(self, label: str, text: bytes) -> None:
        path = log_file(self.folder, label)
        room = LOG_LIMIT - (path.stat().st_size if path.exists() else 0)
        if text and room > 0:
            path.parent.mkdir(exist_ok=True)
            with path.open("ab") as file:
                file.write(log_as_text(text, room).encode())
