"""Gymnasium's render modes."""

from typing import Any

from ptt_env.render.scene import Scene
from ptt_env.render.text import as_text

RENDER_MODES = ("ansi", "rgb_array", "human")
METADATA: dict[str, Any] = {"render_modes": list(RENDER_MODES), "render_fps": 1}


def render(scene: Scene, mode: str) -> Any:
    if mode == "rgb_array":
        from ptt_env.render.picture import as_picture  # late, since it imports Pillow

        return as_picture(scene)
    if mode == "human":
        print(as_text(scene), end="\n\n")
        return None
    return as_text(scene)
