"""A board that draws itself: as a picture in a notebook, and as text elsewhere."""

import io
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ptt_env.render.scene import Scene
from ptt_env.render.text import as_text
from ptt_support.arrays import Floats


@dataclass(frozen=True, repr=False)
class Sketch:
    scene: Scene
    notes: Mapping[int, str] | None = None  # by cell

    def __repr__(self) -> str:
        return as_text(self.scene, self.notes)

    def _repr_png_(self) -> bytes:
        from PIL import Image  # late, since few programs draw

        from ptt_env.render.picture import as_picture

        file = io.BytesIO()
        Image.fromarray(as_picture(self.scene, self.notes)).save(file, "png")
        return file.getvalue()


def value_notes(values: Floats) -> dict[int, str]:
    """Each legal move's value, with a star on those that are best to the places shown."""
    best = np.nanmax(values).round(4)
    notes = {}
    for cell in np.flatnonzero(~np.isnan(values)).tolist():
        notes[cell] = f"{values[cell]:.4f}"
        if values[cell].round(4) == best:
            notes[cell] += " *"
    return notes
