"""What the process of somebody else's code may reach. `confined_server` enforces it."""

import functools
import json
import os
import site
import sys
import tempfile
from pathlib import Path

import ptt_launch
from ptt_env.agent.origins import OUR_PACKAGES, is_installed, system_folders
from ptt_env.agent.tracebacks import CONFINED_VARIABLE
from ptt_env.loading.copies import Copy
from ptt_support.errors import PttError

_CANNOT_CONFINE = (
    "this system cannot confine other people's code, which takes Linux 5.13 with Landlock or "
    "macOS; on Windows run ptt in WSL, or give --unconfined to let that code do all that you can"
)
_VARIABLES = ("LANG", "LC_ALL", "LC_CTYPE", "TZ", "PYTHONHOME", "PYTHONUTF8")

# Beside `system_folders`. All of /etc and /proc would show passwords and others' command lines.
_SYSTEM_PATHS = (
    *("/etc/ld.so.cache", "/etc/localtime", "/etc/passwd", "/etc/group", "/etc/nsswitch.conf"),
    *("/etc/fonts", "/etc/matplotlibrc", "/etc/mime.types", "/etc/os-release"),
    f"/etc/python3.{sys.version_info.minor}",
    *("/proc/self", "/proc/cpuinfo", "/proc/meminfo", "/proc/stat"),
    *("/sys/devices/system", "/sys/fs/cgroup", "/dev/random", "/dev/urandom", "/dev/zero"),
    *("/var/cache/fontconfig", "/nix/store", "/gnu/store"),
    *("/System/Library", "/Library/Frameworks", "/opt/homebrew/Cellar", "/opt/homebrew/opt"),
)


def require_confinement(unconfined: bool = False) -> None:
    """Refuse to go on if this system cannot confine a process, unless the user has waived that."""
    if not unconfined and not _can_confine():
        raise PttError(_CANNOT_CONFINE)


def _can_confine() -> bool:
    if sys.platform == "linux":
        import landlockpy
        import seccompy

        return landlockpy.supported() and seccompy.supported()
    return sys.platform == "darwin"


def confined_start(copy: Copy) -> tuple[list[str], dict[str, str]]:
    """Python's arguments and the environment variables for a server that is confined to `copy`.

    Python starts before the confinement does, so no search path may lead into the copy.
    """
    from ptt_support.kernel_cache import cache_folders, cache_variables  # which imports numba

    if not _can_confine():  # as on one worker of a cluster, which must not cost anybody a grade
        raise ChildProcessError(_CANNOT_CONFINE)
    our_packages = copy.link_our_packages()
    shared_libraries = _folders_in("LD_LIBRARY_PATH")
    readable = [*_installation(), *shared_libraries, *cache_folders(), our_packages]
    rules = {"read": readable, "write": copy.writable, "our_packages": our_packages}
    program = Path(__file__).with_name("confined_server.py")
    arguments = [str(program), json.dumps(rules, default=str)]

    python_libraries = [each for each in _folders_in("PYTHONPATH") if _holds_libraries(each)]
    variables = {name: os.environ[name] for name in _VARIABLES if name in os.environ}
    variables |= cache_variables()
    variables |= {
        CONFINED_VARIABLE: "1",
        "HOME": str(copy.temporary),
        "TMPDIR": str(copy.temporary),
        "USER": "ptt",
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "PYTHONPATH": os.pathsep.join(map(str, python_libraries)),
        "PYTHONUSERBASE": site.getuserbase(),  # or else it would lie in the new HOME
        "LD_LIBRARY_PATH": os.pathsep.join(map(str, shared_libraries)),
    }
    return arguments, {name: value for name, value in variables.items() if value}


def _installation() -> list[Path]:
    """The system's programs and libraries, Python's, and ptt."""
    on_the_path = [Path(entry).resolve() for entry in sys.path]
    return [
        *system_folders(),
        *map(Path, _SYSTEM_PATHS),
        Path(sys.prefix, "pyvenv.cfg"),
        *(folder for folder in on_the_path if _holds_libraries(folder) and not _is_private(folder)),
        *OUR_PACKAGES.values(),
        Path(ptt_launch.__file__),
    ]


@functools.cache
def _holds_libraries(folder: Path) -> bool:
    """Whether pip installs there. Any other folder on the path may hold anybody's work."""
    return is_installed(folder.name) or any(folder.glob("*.dist-info"))


def _is_private(folder: Path) -> bool:
    """Whether it is or holds the user's working folder, home or temporary folder."""
    private = (".", os.path.expanduser("~"), tempfile.gettempdir())  # noqa: PTH111 (Path may raise)
    return any(Path(each).resolve().is_relative_to(folder) for each in private)


def _folders_in(variable: str) -> list[Path]:
    folders = [Path(entry).resolve() for entry in os.environ.get(variable, "").split(os.pathsep)]
    return [folder for folder in folders if not _is_private(folder)]
