"""Set up a virtual environment beside this file, and train a TD learner or run the tests in it.

python3 start.py train [flags of train.td]
python3 start.py test [flags of pytest]
"""

import hashlib
import os
import platform
import shutil
import signal
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = "tests/pins.txt"
PINS_NO_DEPS = "tests/pins-no-deps.txt"
OLDEST, NEWEST = (3, 11), (3, 14)  # of Python; numba needs a release of its own for each
CUDA_NOTICE = (
    "On Linux, PyPI's torch brings about 3 GB of CUDA libraries, which the tests do not need. For "
    "the CPU build, stop now and set PIP_EXTRA_INDEX_URL=https://download.pytorch.org/whl/cpu"
)


def prepare(folder: Path, testing: bool = False) -> str:
    """The Python of an environment that holds this checkout, installed again only after changes."""
    python = str(folder / ("Scripts/python.exe" if os.name == "nt" else "bin/python"))
    lists = b"".join((ROOT / name).read_bytes() for name in ("pyproject.toml", PINS, PINS_NO_DEPS))
    wanted = hashlib.sha256(lists + bytes(ROOT)).hexdigest()
    stamp = folder / "installed"
    if stamp.exists() and stamp.read_text() == wanted:
        return python

    print(f"Installing into {folder.name}; this takes a few minutes once.", file=sys.stderr)
    if testing and sys.platform == "linux" and "PIP_EXTRA_INDEX_URL" not in os.environ:
        print(CUDA_NOTICE, file=sys.stderr)
    # The tests have many packages, which the pip of Python 3.11 takes twice as long to resolve.
    venv.create(folder, with_pip=True, upgrade_deps=testing, symlinks=os.name != "nt")
    install = [python, "-m", "pip", "install", "--quiet"]
    if testing:
        install.append("--no-compile")
        subprocess.run([*install, "--requirement", PINS, "--editable", "."], cwd=ROOT, check=True)
        subprocess.run([*install, "--no-deps", "-r", PINS_NO_DEPS], cwd=ROOT, check=True)
    else:
        subprocess.run([*install, "--editable", "."], cwd=ROOT, check=True)
    stamp.write_text(wanted)
    return python


def find_chromium() -> str | None:
    for name in ("chromium", "chromium-browser", "google-chrome"):
        path = shutil.which(name)
        if path:
            return path
    return None


def may_install_debians_packages() -> bool:
    """Ubuntu has apt-get too, but its Chromium is a snap, which does not start in a container."""
    if not shutil.which("apt-get") or os.geteuid() != 0:
        return False
    return platform.freedesktop_os_release()["ID"] == "debian"


def install_debians_chromium() -> None:
    if not find_chromium() and may_install_debians_packages():
        print("Installing Debian's package chromium, for the browser tests.", file=sys.stderr)
        unattended = os.environ | {"DEBIAN_FRONTEND": "noninteractive"}
        for words in (["update"], ["install", "--no-install-recommends", "chromium"]):
            command = ["apt-get", "--yes", *words]
            subprocess.run(command, env=unattended, stdout=subprocess.DEVNULL, check=False)


def provide_chromium(python: str) -> None:
    """A failure stops nothing here, since the browser tests say when they have no browser."""
    install_debians_chromium()
    if not find_chromium():
        subprocess.run([python, "-m", "playwright", "install", "chromium"], check=False)


def main() -> int:
    job = sys.argv[1] if len(sys.argv) > 1 else ""
    flags = sys.argv[2:]
    running = sys.version_info[:2]
    if not OLDEST <= running <= NEWEST:
        oldest, newest, this = (f"{major}.{minor}" for major, minor in (OLDEST, NEWEST, running))
        print(f"ptt needs Python {oldest} to {newest}, and this is {this}", file=sys.stderr)
        return 2
    if job == "train":
        command = [prepare(ROOT / ".venv"), "-m", "train.td", *flags]
    elif job == "test":
        os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # the few modules in use compile on import
        for library in ("OMP", "OPENBLAS", "MKL"):  # the tests' two processes take the cores
            os.environ.setdefault(f"{library}_NUM_THREADS", "1")
        python = prepare(ROOT / ".venv-test", testing=True)
        provide_chromium(python)
        command = [python, "-m", "pytest", "--numprocesses=2", "--dist=worksteal", *flags]
        os.chdir(ROOT)
    else:
        print(__doc__, file=sys.stderr)
        return 2
    process = subprocess.Popen(command)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the job, which saves first
    return process.wait()


if __name__ == "__main__":
    try:
        sys.exit(main())
    except subprocess.CalledProcessError as failure:
        sys.exit(failure.returncode)
