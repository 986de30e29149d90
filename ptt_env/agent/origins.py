"""Whose a file is, told by where it lies, since users' packages often share our packages' names."""

import functools
import hashlib
import os
import re
import sys
import sysconfig
from pathlib import Path

import ptt_launch

_CORE = ("ptt_support", "ptt_env")
_ZOO = ("agents", "evaluate", "train")
_HOME = Path(__file__).resolve().parents[2]
_IMPORTED_FROM = Path(__file__).parents[2]  # which may be a link, or a folder of links

OUR_PACKAGES = {name: _HOME / name for name in _CORE}
OUR_PACKAGES |= {name: ptt_launch.zoo_folder() / name for name in _ZOO}

_OUR_FOLDERS = {f"{folder}{os.sep}": name for name, folder in OUR_PACKAGES.items()}
_OUR_FOLDERS |= {f"{_IMPORTED_FROM / name}{os.sep}": name for name in OUR_PACKAGES}
_PYTHONS = {f"{sysconfig.get_path(name)}{os.sep}" for name in ("stdlib", "platstdlib")}
_NOT_THE_USERS = (*_OUR_FOLDERS, *_PYTHONS, ptt_launch.__file__, "<frozen")

# A prefix is never taken whole: a project may be its own environment, or lie in /usr/src.
_PREFIXES = ("/", "/usr", "/usr/local", sys.prefix, sys.base_prefix, sys.base_exec_prefix)
_WITHIN_A_PREFIX = ("bin", "sbin", "include", "lib", "lib32", "lib64", "libexec", "share", "ssl")


def is_users_file(name: str) -> bool:
    return not is_installed(name) and not name.startswith(_NOT_THE_USERS)


def is_installed(name: str) -> bool:
    return "site-packages" in name or "dist-packages" in name


def system_folders() -> list[Path]:
    """Where the operating system and Python keep their programs and libraries."""
    return [Path(prefix, name) for prefix in _PREFIXES for name in _WITHIN_A_PREFIX]


def our_package_of(file: str) -> str | None:
    return next((name for folder, name in _OUR_FOLDERS.items() if file.startswith(folder)), None)


@functools.cache
def is_our_module(name: str) -> bool:
    file = getattr(sys.modules.get(name), "__file__", None)
    return file is not None and our_package_of(str(Path(file).resolve())) is not None


def from_here(text: str) -> str:
    """With its paths relative to the working folder, since whole ones show whose they are."""
    here = Path.cwd()
    for steps, folder in enumerate([here, *here.parents][:-1]):
        text = re.sub(rf"(?<![\w.~/]){re.escape(f'{folder}{os.sep}')}", "../" * steps, text)
    return text


def digest(path: Path) -> str:
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return "unreadable"
