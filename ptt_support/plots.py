"""One look for all plots. Without pyplot, no window or global state is touched."""

import base64
import contextlib
import functools
import io
import os
import sys
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from ptt_support.storage import write_file
from ptt_support.threads import unless_python_is_ending


def new_axes(title: str, x_label: str, y_label: str, height: float = 4.2) -> Any:
    return new_panels([title], x_label, y_label, (7.5, height))[0]


def new_panels(
    titles: Sequence[str], x_label: str, y_label: str, inches: tuple[float, float]
) -> list[Any]:
    """Axes side by side, on the same scales."""
    _import_matplotlib()  # late, since it takes half a second
    from matplotlib.figure import Figure

    figure = Figure(figsize=inches, layout="constrained")
    panels = list(figure.subplots(1, len(titles), sharex=True, sharey=True, squeeze=False)[0])
    for axes, title in zip(panels, titles, strict=True):
        axes.set(title=title, xlabel=x_label)
        axes.spines[["top", "right"]].set_visible(False)
        axes.grid(alpha=0.25)
    panels[0].set_ylabel(y_label)
    return panels


@contextlib.contextmanager
def warming_up() -> Iterator[None]:
    """Draw a plot on another thread meanwhile, which loads all that the next one needs.

    That takes most of a second, and costs nothing beside work that is mostly compiled code.
    """
    with ThreadPoolExecutor(1) as pool:
        with unless_python_is_ending():
            pool.submit(_draw_a_first_plot)  # a fault shows in the next plot
        yield


@functools.cache
def _draw_a_first_plot() -> None:
    as_picture(new_axes("", "", ""))


def as_label(text: str) -> str:
    """Matplotlib would read `$` as mathematics, and hide a label that starts with `_`."""
    if text.startswith("_"):
        text = " " + text
    return text.replace("$", r"\$")


def as_picture(axes: Any, kind: str = "png") -> bytes:
    undated = {"pdf": {"CreationDate": None}, "svg": {"Date": None}}
    picture = io.BytesIO()
    axes.figure.savefig(picture, format=kind, dpi=120, metadata=undated.get(kind))
    return picture.getvalue()


def as_data_address(axes: Any) -> str:
    return f"data:image/png;base64,{base64.b64encode(as_picture(axes)).decode()}"


def save_plot(axes: Any, path: Path) -> None:
    """Save it in the format that the file's name ends with, or else as PNG."""
    kind = path.suffix[1:].lower()
    is_known = kind in axes.figure.canvas.get_supported_filetypes()
    write_file(path, as_picture(axes, kind if is_known else "png"))


def _import_matplotlib() -> None:
    """A notebook hands its backend down to programs that may lack it, and the import then fails.

    We need no backend, so the setting is applied afterwards, and only if it is valid.
    """
    if "matplotlib" in sys.modules:
        return
    backend = os.environ.pop("MPLBACKEND", "")
    if not backend:
        return
    try:
        import matplotlib
    finally:
        os.environ["MPLBACKEND"] = backend
    with contextlib.suppress(ValueError):
        matplotlib.rcParams["backend"] = backend
