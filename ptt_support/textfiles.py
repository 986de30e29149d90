"""Reading a user's file, however it was saved."""

import math
import re
from pathlib import Path

from ptt_support.errors import PttError

# Lower is preferred where several encodings fit. The library's own ranking, which settles the rest,
# takes a short UTF-8 file with a few symbols in it for something else.
_ENCODINGS = {
    "utf_8": 0,
    "utf_16": 0,
    "utf_32": 0,
    "cp1252": 1,
    "latin_1": 2,
    "utf_16_le": 3,
    "utf_16_be": 3,
}
_MENDED = 2**20  # characters: a whole config or header, where 64 MB would take minutes
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_PLAIN = {0xA0: 0x20, 0x3000: 0x20, 0x2212: 0x2D} | {c: c - 0xFEE0 for c in range(0xFF01, 0xFF5F)}


def read_bytes(path: Path, limit_mb: int) -> bytes:
    try:
        with path.open("rb") as file:
            data = file.read(limit_mb * 2**20 + 1)
    except OSError as error:
        raise PttError(f"{path}: {(error.strerror or 'cannot be read').lower()}") from None
    if len(data) > limit_mb * 2**20:
        raise PttError(f"{path}: the file is larger than the limit of {limit_mb} MB")
    return data


def decode(data: bytes, path: Path) -> str:
    """Text with `\\n` line ends. This is the one place where a user's bytes become text."""
    from charset_normalizer import from_bytes

    matches = from_bytes(data, cp_isolation=list(_ENCODINGS), threshold=math.inf)
    readable = [match for match in matches if "\0" not in str(match)]
    if not readable:
        raise PttError(f"{path}: this is not a text file")
    best = min(readable, key=lambda match: _ENCODINGS[match.encoding])
    text = str(best)
    if _ENCODINGS[best.encoding]:
        from ftfy import fix_encoding

        # It may be UTF-8 but for one stray byte.
        text = fix_encoding(text[:_MENDED]) + text[_MENDED:]
    return text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")


def read_text(path: Path, limit_mb: int = 1) -> str:
    return decode(read_bytes(path, limit_mb), path)


def plain_characters(text: str) -> str:
    """Full-width characters, no-break spaces and the minus sign as their ASCII twins."""
    for code, plain in _PLAIN.items():  # on a large file, far quicker than `translate`
        text = text.replace(chr(code), chr(plain))
    return text


def without_fences(text: str) -> str:
    """Less the lines that are left over from pasting out of Markdown."""
    return _FENCE.sub("", text) if "```" in text else text
