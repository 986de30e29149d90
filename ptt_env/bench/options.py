"""A learner's options, which are the keyword parameters of its `learn`."""

import ast
import contextlib
import inspect
import json
import os
import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

from ptt_env.agent.origins import from_here
from ptt_support.errors import PttError, brief
from ptt_support.settings import Option, Setting, known_keys, read_count

_KINDS = {kind.__name__: kind for kind in (bool, int, float, str, Path)}
_WORDS = {"true": True, "false": False, "none": None}
_OPTIONAL = {"None", "Optional"}
_ADDRESS = re.compile(r" at 0x[0-9a-fA-F]+")


def read_options(learn: Callable[..., Any], texts: dict[str, str]) -> dict[str, Any]:
    """The options that were given as text, in the types that `learn` expects."""
    parameters = _parameters(learn)
    names = list(parameters)
    if any(each.kind is each.VAR_KEYWORD for each in inspect.signature(learn).parameters.values()):
        names += [name.replace("-", "_") for name in texts]
    texts = known_keys(texts, names, "option")
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and name not in texts:
            raise PttError(f"the option {name} has no default, so give it as FILE:{name}=VALUE")
    return {name: _read(name, text, parameters.get(name)) for name, text in texts.items()}


def all_options(learn: Callable[..., Any], texts: dict[str, str]) -> dict[str, Any]:
    """Every option, defaults too, in a form that JSON holds."""
    defaults = {name: parameter.default for name, parameter in _parameters(learn).items()}
    options = defaults | read_options(learn, texts)
    return {name: _as_json(value) for name, value in options.items()}


def _parameters(learn: Callable[..., Any]) -> dict[str, inspect.Parameter]:
    parameters = list(inspect.signature(learn).parameters.values()) if callable(learn) else []
    if not parameters:
        raise PttError(f"a learner is a function that takes the task, but this is {brief(learn)}")
    return {
        each.name: each
        for each in parameters[1:]
        if each.kind in (each.POSITIONAL_OR_KEYWORD, each.KEYWORD_ONLY)
    }


def _read(name: str, text: str, parameter: inspect.Parameter | None) -> Any:
    """Its type is the annotation's, or else the default's, or else that of the text in Python."""
    if parameter is None:
        return _as_python_reads_it(text)
    words = {*re.findall(r"\w+(?![\w.])", inspect.formatannotation(parameter.annotation))}
    if text.lower() == "none" and (words & _OPTIONAL or parameter.default is None):
        return None
    annotated = _KINDS.get(" ".join(words - _OPTIONAL))
    of_default = (kind for kind in _KINDS.values() if isinstance(parameter.default, kind))
    kind = annotated or next(of_default, None)
    if kind is None:
        return _as_python_reads_it(text)
    if kind is Path:
        return Path(text)
    if kind is int and not annotated:
        with contextlib.suppress(PttError):
            return read_count(text, name)
        kind = float  # as for decay=0
    return Setting(name, kind, False, Option(""), None).read(text)


def _as_python_reads_it(text: str) -> Any:
    try:
        return ast.literal_eval(text)
    except (ValueError, SyntaxError, TypeError):
        return _WORDS.get(text.lower(), text)


def _as_json(value: Any) -> Any:
    try:
        text = json.dumps(value, allow_nan=False, ensure_ascii=False, default=os.fspath)
    except (TypeError, ValueError):
        return getattr(value, "__name__", None) or from_here(_ADDRESS.sub("", brief(value, 200)))
    return json.loads(from_here(text))
