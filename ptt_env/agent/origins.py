"""Whose a file is, told by where it lies, since users' packages often share our packages' names."""

import functools
import hashlib
import os
import sys
import sysconfig
from pathlib import Path

import ptt_launch

_HOME = Path(__file__).resolve().parents[2]
_PACKAGES = ("ptt_support", "ptt_env", "agents", "evaluate", "train")
_OUR_FOLDERS = {f"{_HOME / name}{os.sep}": name for name in _PACKAGES}
_OUR_FOLDERS |= {f"{ptt_launch.zoo_folder() / name}{os.sep}": name for name in _PACKAGES[2:]}
_PYTHONS = {f"{sysconfig.get_path(name)}{os.sep}" for name in ("stdlib", "platstdlib")}
_NOT_THE_USERS = (*_OUR_FOLDERS, *_PYTHONS, ptt_launch.__file__, "<frozen")


def is_users_file(name: str) -> bool:
    installed = "site-packages" in name or "dist-packages" in name
    return not installed and not name.startswith(_NOT_THE_USERS)


def our_package_of(file: str) -> str | None:
    return next((name for folder, name in _OUR_FOLDERS.items() if file.startswith(folder)), None)


@functools.cache
def is_our_module(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and our_package_of(str(Path(file).resolve())) is not None


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
