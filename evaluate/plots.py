"""One look for all plots. Without pyplot, no window or global state is touched."""

import io
from pathlib import Path
from typing import Any

from ptt_env.storage import write_file


def new_axes(title: str, x_label: str, y_label: str, height: float = 4.2) -> Any:
    from matplotlib.figure import Figure  # late, since it takes half a second

    axes = Figure(figsize=(7.5, height), layout="constrained").subplots()
    axes.set(title=title, xlabel=x_label, ylabel=y_label)
    axes.spines[["top", "right"]].set_visible(False)
    axes.grid(alpha=0.25)
    return axes


def save_plot(axes: Any, path: Path) -> None:
    picture = io.BytesIO()
    axes.figure.savefig(picture, format="png", dpi=120)
    write_file(path, picture.getvalue())
