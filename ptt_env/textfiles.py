"""Reading a user's file, however it was saved."""

import codecs
import re
from pathlib import Path

from ptt_env.errors import PttError

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)  # left over from pasting out of Markdown
_PLAIN = {0xA0: 0x20, 0x3000: 0x20, 0x2212: 0x2D} | {c: c - 0xFEE0 for c in range(0xFF01, 0xFF5F)}


def plain_characters(text: str) -> str:
    """Full-width characters, no-break spaces and the minus sign as their ASCII twins."""
    return text if text.isascii() else text.translate(_PLAIN)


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
    """Text with `\\n` line ends, from UTF-8, UTF-16, UTF-32 or Windows-1252."""
    encoding = next((name for mark, name in _MARKS if data.startswith(mark)), "utf-8")
    if encoding == "utf-8" and b"\0" in data[:2]:
        encoding = "utf-16-be" if data[0] == 0 else "utf-16-le"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError:
        text = data.decode("cp1252", errors="replace")
    if "\0" in text:
        raise PttError(f"{path}: this is not a text file")
    text = text.replace("\ufeff", "").rstrip("\x1a").replace("\r\n", "\n").replace("\r", "\n")
    return _FENCE.sub("", text) if "```" in text else text


def read_text(path: Path, limit_mb: int = 1) -> str:
    return decode(read_bytes(path, limit_mb), path)
