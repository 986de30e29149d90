"""A command's flags and config file, from the fields of a dataclass."""

import argparse
import re
import sys
import tomllib
import typing
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

from ptt_support import first_run
from ptt_support.errors import PttError, brief, unknown
from ptt_support.settings import Option, Setting, known_keys, settings_of
from ptt_support.textfiles import read_utf8

Seed = Annotated[int, Option("seed of all randomness", low=0)]
Json = Annotated[bool, Option("print JSON")]
Workers = Annotated[int | None, Option("processes to use; by default one a core", low=1, high=256)]
Scheduler = Annotated[str | None, Option("the address of a Dask scheduler to run on")]

_NEGATIVE = re.compile(r"-[\d.]")

# tomllib takes memory as the square of a key's parts, and Python cannot print a very long integer.
MOST_KEY_PARTS = 16
MOST_DIGITS = 1000
_KEY_PART = r"""\.[ \t]*+(?:[\w-]++|"(?:[^"\\\n]|\\.)*+"|'[^'\n]*+')[ \t]*+"""
_TOO_LONG = {
    f"a key has more than {MOST_KEY_PARTS} parts": f"(?:{_KEY_PART}){{{MOST_KEY_PARTS}}}",
    f"a number has more than {MOST_DIGITS:,} digits": (
        rf"(?<![\w.])(?:0[xob]|(?=\d))(?:_?[\da-fA-F]){{{MOST_DIGITS + 1}}}"
    ),
}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise PttError(message)


def read_flags(
    cls: type, argv: Sequence[str] | None, name: str, summary: str | None, config: bool = False
) -> dict[str, Any]:
    """The settings of `cls` that the user gave, as flags or under them in a `--config` file."""
    parser = _Parser(
        f"ptt {name}", description=summary, argument_default=argparse.SUPPRESS, allow_abbrev=False
    )
    settings = settings_of(cls)
    actions = [_add_flag(parser, setting) for setting in settings.values()]
    if config:
        about = "a TOML file; flags win over it"
        actions.append(parser.add_argument("--config", metavar="FILE", help=about))
    parsed, extra = parser.parse_known_intermixed_args(_joined_to_negatives(argv))
    if extra and extra[0].startswith("-"):
        flags = ["--help", *(flag for action in actions for flag in action.option_strings)]
        raise unknown("flag", extra[0].partition("=")[0], flags)
    if extra:
        raise PttError(f"unexpected argument {brief(extra[0])}; see `ptt {name} --help`")
    absent: tuple[Any, ...] = ([], argparse.SUPPRESS)
    given = {key: value for key, value in vars(parsed).items() if value not in absent}
    if given.get("quiet"):
        first_run.tell_by()
    stored = {}
    if config and "config" in given:
        path = Path(given.pop("config"))
        stored = read_settings(cls, read_toml(path), str(path))
    return stored | {key: settings[key].read(value) for key, value in given.items()}


def _joined_to_negatives(argv: Sequence[str] | None) -> list[str]:
    """`--episodes -1e6` as `--episodes=-1e6`, or argparse would take the number for a flag."""
    words: list[str] = []
    for word in sys.argv[1:] if argv is None else argv:
        if words and _NEGATIVE.match(word) and re.fullmatch(r"--[\w-]+", words[-1]):
            words[-1] += f"={word}"
        else:
            words.append(word)
    return words


def _add_flag(parser: argparse.ArgumentParser, setting: Setting) -> argparse.Action:
    text = setting.option.help
    many = typing.get_origin(setting.kind) is tuple
    if setting.default not in (None, ()) and setting.default is not False:
        default = setting.default
        if many:
            default = " ".join(map(str, default))
        elif setting.kind is int:
            default = f"{default:,}"
        text += f" (default: {default})"
    details: dict[str, Any] = {"help": text.replace("%", "%%")}
    if setting.option.positional:
        metavar = setting.name.upper().removesuffix("S")
        nargs = "*" if many else "?"
        return parser.add_argument(setting.name, nargs=nargs, metavar=metavar, **details)
    if setting.kind is bool:
        details["action"] = argparse.BooleanOptionalAction
    elif typing.get_origin(setting.kind) is Literal:
        details["metavar"] = "|".join(typing.get_args(setting.kind))
    else:
        details["metavar"] = {int: "N", float: "X"}.get(setting.kind, setting.name.upper())
        details["nargs"] = "+" if many else None
    return parser.add_argument("--" + setting.name.replace("_", "-"), **details)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_utf8(path)
    for cause, pattern in _TOO_LONG.items():
        found = re.search(pattern, text)
        if found:
            line = text.count("\n", 0, found.start()) + 1
            raise PttError(f"{path}: line {line}: {cause}")
    try:
        values = tomllib.loads(text)
        _refuse_control_characters(values, str(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PttError(f"{path}: not valid TOML: {error}") from None
    if not values:
        raise PttError(f"{path}: the file holds no settings")
    return values


def _refuse_control_characters(value: Any, where: str) -> None:
    r"""TOML reads the Windows path "runs\td" with a tab in it, and no setting wants one."""
    if isinstance(value, dict):
        for key, item in value.items():
            _refuse_control_characters(item, f"{where}: {brief(key)}")
    elif isinstance(value, list):
        for item in value:
            _refuse_control_characters(item, where)
    elif isinstance(value, str) and re.search(r"[\0-\x1f]", value):
        raise PttError(
            f"{where}: {brief(value)} holds a control character, since a backslash between "
            "double quotes starts an escape; write a path with / or between single quotes"
        )


def read_settings(cls: type, values: dict[str, Any], source: str) -> dict[str, Any]:
    settings = settings_of(cls)
    try:
        known = known_keys(values, settings, "key")
        return {key: settings[key].read(value) for key, value in known.items()}
    except PttError as error:
        raise PttError(f"{source}: {error}") from None
