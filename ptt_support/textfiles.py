"""Reading a user's file, up to a limit on its size."""

import io
import math
from pathlib import Path

from ptt_support.errors import PttError

# Left to choose among all the encodings that it knows, the library misreads short tables in UTF-8.
_ENCODINGS = ["utf_8", "utf_16", "utf_16_le", "utf_32", "cp1252", "latin_1"]


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise PttError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    if len(data) > limit_mb * 2**20:
        raise PttError(f"{path}: the file is larger than the limit of {limit_mb} MB")
    return data


def read_utf8(path: Path, limit_mb: int = 1) -> str:
    """The text of a file whose every character counts, so that its encoding is never guessed."""
    cure = "save the file as UTF-8"
    try:
        text = read_bytes(path, limit_mb).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise PttError(f"{path}: line {line}: the text is not UTF-8; {cure}") from None
    if "\0" in text:  # UTF-16 without a byte order mark
        raise PttError(f"{path}: the text is not UTF-8; {cure}")
    return _with_newlines(text)


def decode(data: bytes, path: Path) -> str:
    """The text of a grid file, in whatever encoding a spreadsheet or an editor chose."""
    from charset_normalizer import from_bytes

    text = str(from_bytes(data, cp_isolation=_ENCODINGS, threshold=math.inf).best())
    if "\0" in text:
        raise PttError(f"{path}: this is not a text file")
    return _with_newlines(text)


def _with_newlines(text: str) -> str:
    return io.IncrementalNewlineDecoder(None, translate=True).decode(text, final=True)
