"""Gymnasium's render modes."""

import sys
from typing import Any

from ptt_env.render.scene import Scene
from ptt_env.render.text import as_text
from ptt_support.settings import read_choice

RENDER_MODES = ("ansi", "rgb_array", "human")
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}

_ASCII = str.maketrans({"─": "-", "│": "|", "·": "."} | dict.fromkeys("┌┬┐├┼┤└┴┘", "+"))


def read_render_mode(mode: str | None) -> str | None:
    return mode and read_choice(mode, RENDER_MODES, "render_mode")


def render(scene: Scene, mode: str) -> Any:
    if mode == "rgb_array":
        from ptt_env.render.picture import as_picture  # late, since it imports Pillow

        return as_picture(scene)
    if mode == "human":
        print(_printable(as_text(scene)), end="\n\n")
        return None
    return as_text(scene)


def _printable(text: str) -> str:
    """The text, in ASCII if standard output lacks the box characters, as it does under cp1252."""
    try:
        text.encode(getattr(sys.stdout, "encoding", None) or "utf-8")
    except UnicodeEncodeError:
        return text.translate(_ASCII).encode("ascii", "replace").decode()
    return text
