"""Refusing work that cannot fit in memory, before the operating system ends the process."""

from ptt_support.errors import PttError

_ALWAYS_FITS = 2**28


def require_memory(size: int, what: str) -> None:
    if size <= _ALWAYS_FITS:
        return
    import psutil

    free = psutil.virtual_memory().available
    if size > free:
        raise PttError(
            f"{what} would take {size / 1e9:,.1f} GB, but {free / 1e9:.1f} GB of memory is free"
        )
