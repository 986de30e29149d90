"""What all commands share: flags and config files from a dataclass, and one-line errors."""

import argparse
import contextlib
import io
import os
import re
import sys
import tomllib
import typing
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal, NoReturn

from ptt_env.errors import PttError, brief, one_line, unknown
from ptt_env.games import ALL_GAMES, Game, get_game
from ptt_env.options import Checked, Option, Setting, known_keys, settings_of
from ptt_env.textfiles import plain_characters, read_text

INTERRUPTED = 130

Seed = Annotated[int, Option("seed of all randomness", low=0)]
Grid = Annotated[str | None, Option("a sampler (abraham, sun), a grid file, or benchmark")]
GridCount = Annotated[int | None, Option("how many of those grids to use", low=1)]
Json = Annotated[bool, Option("print JSON")]
Rule = Annotated[Literal["standard", "free"], Option("Ultimate's rule for the next board")]
Workers = Annotated[int | None, Option("processes to use; by default one a core", low=1, high=256)]


@dataclass(frozen=True, kw_only=True)
class GameFlags(Checked):
    game: Annotated[str, Option(", ".join(ALL_GAMES))] = "probabilistic"
    seed: Seed = 0

    @property
    def rules(self) -> Game:
        return get_game(self.game, getattr(self, "rule", "standard"))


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
    parser._negative_number_matcher = re.compile(r"-[\d.]")  # so that -1e6 is a value, not a flag
    settings = settings_of(cls)
    for setting in settings.values():
        _add_flag(parser, setting)
    if config:
        parser.add_argument("--config", metavar="FILE", help="a TOML file; flags win over it")
    parsed, extra = parser.parse_known_intermixed_args(argv)
    if extra and extra[0].startswith("-"):
        flags = [flag for flag in parser._option_string_actions if flag.startswith("--")]
        raise unknown("flag", extra[0].partition("=")[0], flags)
    if extra:
        raise PttError(f"unexpected argument {brief(extra[0])}; see `ptt {name} --help`")
    given = {key: value for key, value in vars(parsed).items() if value not in ([], "==SUPPRESS==")}
    stored = {}
    if config and "config" in given:
        path = Path(given.pop("config"))
        stored = read_settings(cls, read_toml(path), str(path))
    return stored | {key: settings[key].read(value) for key, value in given.items()}


def _add_flag(parser: argparse.ArgumentParser, setting: Setting) -> None:
    text, many = setting.option.help, typing.get_origin(setting.kind) is tuple
    if setting.default not in (None, ()) and setting.default is not False:
        default = f"{setting.default:,}" if setting.kind is int else setting.default
        text += f" (default: {' '.join(default) if many else default})"
    details: dict[str, Any] = {"help": text.replace("%", "%%")}
    if setting.option.positional:
        metavar = setting.name.upper().removesuffix("S")
        parser.add_argument(setting.name, nargs="*" if many else "?", metavar=metavar, **details)
        return
    if setting.kind is bool:
        details["action"] = argparse.BooleanOptionalAction
    elif typing.get_origin(setting.kind) is Literal:
        details["metavar"] = "|".join(typing.get_args(setting.kind))
    else:
        details["metavar"] = {int: "N", float: "X"}.get(setting.kind, setting.name.upper())
        details["nargs"] = "+" if many else None
    parser.add_argument("--" + setting.name.replace("_", "-"), **details)


def read_toml(path: Path) -> dict[str, Any]:
    text = read_text(path)
    with contextlib.suppress(tomllib.TOMLDecodeError, RecursionError):
        if values := tomllib.loads(text):  # as it is, if possible, since a path may hold anything
            return values
    try:
        values = tomllib.loads(plain_characters(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise PttError(f"{path}: not valid TOML: {error}") from None
    if not values:
        raise PttError(f"{path}: the file holds no settings")
    return values


def read_settings(cls: type, values: dict[str, Any], source: str) -> dict[str, Any]:
    settings = settings_of(cls)
    try:
        known = known_keys(values, settings, "key")
        return {key: settings[key].read(value) for key, value in known.items()}
    except PttError as error:
        raise PttError(f"{source}: {error}") from None


@contextlib.contextmanager
def command() -> Iterator[None]:
    """Decorates a `main`: a user's mistake becomes one line and exit status 2."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="replace")
    try:
        with warnings.catch_warnings():
            warnings.showwarning = lambda message, *_: note(f"warning: {message}")
            yield
        sys.stdout.flush()
    except KeyboardInterrupt:
        raise SystemExit(INTERRUPTED) from None
    except BrokenPipeError:  # as in `ptt agents | head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise SystemExit(1) from None
    except (PttError, OSError) as error:
        note(f"error: {one_line(str(error))}")
        raise SystemExit(2) from None


def note(text: str) -> None:
    """Tell the user something that is not a result."""
    print(text, file=sys.stderr, flush=True)
