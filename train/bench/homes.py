"""The folder that a run works in, and the agent that it leaves there."""

import contextlib
import itertools
import os
import shutil
import socket
import sys
import tempfile
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from agents.learned import games_of
from ptt_env.games import Game
from ptt_env.loading.messages import Source
from ptt_env.loading.run_files import KEPT_AGENT, KEPT_PICKLE
from ptt_support.storage import write_file

MOST_SENT = 2**28  # bytes that a run on a worker with a disk of its own sends back

_LOADER = '''"""The agent that this run of `ptt bench` trained."""

import os
import pickle
import sys
from pathlib import Path

from ptt_env import as_agent

if sys.implementation.cache_tag != {python!r}:  # the pickle may hold bytecode
    raise RuntimeError("this agent needs the Python that trained it, which is {python}")
HERE = Path(__file__).parent
os.makedirs(HERE / {folder!r}, exist_ok=True)  # a cluster is sent only the files that are read
os.chdir(HERE / {folder!r})
sys.path[:0] = [str(HERE / folder) for folder in {path!r}]
with (HERE / {pickle!r}).open("rb") as file:
    agent = as_agent(pickle.load(file), exact={exact}, games={games!r})
'''
_NO_AGENT = 'raise RuntimeError("the agent of this run is not kept: " + {why!r})\n'


def write_files(folder: Path, files: dict[str, bytes]) -> None:
    for name, content in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        write_file(folder / name, content)


def log_of(home: Path) -> Path:
    """What a run prints lies beside its folder, in which any name is the learner's."""
    return home.with_name(f"{home.name}.log")


def set_aside(home: Path) -> None:
    """An earlier attempt's files are kept, but where the next cannot go on from them."""
    if not (home.exists() or log_of(home).exists()):
        return
    places = (home.with_name(f"{home.name}.attempt-{number}") for number in itertools.count(1))
    place = next(each for each in places if not (each.exists() or log_of(each).exists()))
    for old, new in ((home, place), (log_of(home), log_of(place))):
        with contextlib.suppress(FileNotFoundError):
            old.rename(new)


def write_loader(home: Path, source: Source, game: Game, exact: bool, not_kept: str) -> None:
    """`source` is the learner's, with its paths within `home`."""
    if not_kept:
        code = _NO_AGENT.format(why=not_kept)
    else:
        folder = "." if Path(source.folder).is_absolute() else source.folder
        code = _LOADER.format(
            python=sys.implementation.cache_tag,
            folder=folder,
            path=source.path,
            pickle=KEPT_PICKLE,
            exact=exact,
            games=games_of(game),
        )
    write_file(home / KEPT_AGENT, code)


@dataclass
class Parcel:
    """A run's files, from a worker that cannot reach the entry's folder."""

    files: dict[str, bytes] = field(default_factory=dict)  # by their paths within `logs`
    left_at: str = ""  # where they all still lie, if some were too large to send


@contextlib.contextmanager
def reach(logs: Path, parcel: Parcel) -> Iterator[Path]:
    """`logs` itself, or else a folder on this worker, whose files then go into `parcel`."""
    if logs.is_dir():
        yield logs
        return
    stand_in = Path(tempfile.mkdtemp(prefix="ptt-run-")).resolve()
    yield stand_in
    paths = (Path(folder, name) for folder, _, names in os.walk(stand_in) for name in names)
    sizes = {path: path.stat().st_size for path in paths if path.is_file()}
    room = MOST_SENT
    for path in sorted(sizes, key=sizes.__getitem__):
        room -= sizes[path]
        if room < 0:
            parcel.left_at = f"{socket.gethostname()}:{stand_in}"
            return
        parcel.files[path.relative_to(stand_in).as_posix()] = path.read_bytes()
    shutil.rmtree(stand_in, ignore_errors=True)
