"""The errors that a user can cause, and the wording that they share."""

import difflib
import importlib
from collections.abc import Iterable


class PttError(ValueError):
    """A mistake in what the user gave us. Commands print it as one line and exit with status 2."""


def brief(value: object, limit: int = 60) -> str:
    """`repr` on one short line, since the value may be a whole file or array."""
    try:
        text = one_line(repr(value))
    except (ValueError, RecursionError):  # a gigantic integer, or a deeply nested list
        text = f"<a huge {type(value).__name__}>"
    return text if len(text) <= limit else text[: limit - 1] + "…"


def one_line(text: str) -> str:
    return " ".join(part.strip() for part in text.splitlines())


def describe(error: BaseException) -> str:
    """Somebody else's exception, as one line of ours."""
    text = one_line(str(error))[:300]
    if isinstance(error, PttError):
        return text
    return f"{type(error).__name__}: {text}" if text else type(error).__name__


def unknown(kind: str, name: object, known: Iterable[str]) -> PttError:
    return PttError(f"unknown {kind} {brief(name)}; {advice(name, known)}")


def advice(name: object, known: Iterable[str]) -> str:
    """For a misspelt name: the nearest one, or else all of them."""
    names = list(known)
    typed = name if isinstance(name, str) else brief(name)
    nearest = difflib.get_close_matches(typed[:100].lower(), names, n=1)
    if nearest:
        return f"did you mean {nearest[0]!r}?"
    return f"choose from {', '.join(names)}" if names else "there are none"


class MissingExtra(PttError, ImportError):
    """An optional dependency is not installed."""


def require_extra(extra: str, *modules: str) -> None:
    for module in modules:
        try:
            importlib.import_module(module)
        except ImportError:
            raise MissingExtra(
                f"this needs {module}, from the {extra!r} extra; run: {_install_command(extra)}"
            ) from None


def _install_command(extra: str) -> str:
    """It names the extra's packages, since "ptt[extra]" could fetch an unrelated one from PyPI."""
    from importlib.metadata import requires  # slow to import, and rarely needed

    needs = []
    for line in requires("ptt") or ():
        need, _, marker = line.replace('"', "'").partition(";")
        if marker.strip() == f"extra == {extra!r}":
            needs.append(f'"{need}"')
    return f"pip install {' '.join(needs)}"
