"""Confining the process of somebody else's code."""

import sys

from ptt_support.errors import PttError


def require_confinement(unconfined: bool = False) -> None:
    """Refuse to go on if this system cannot confine a process, unless the user has waived that."""
    if not unconfined and sys.platform == "win32":
        raise PttError(
            "this system cannot confine other people's code; on Windows run ptt in WSL, "
            "or give --unconfined if you trust the code with your files"
        )
