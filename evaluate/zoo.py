"""List the registered agents, the games they play and their options."""

import inspect
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any

from ptt_env.games import OPEN_GAMES, game_names
from ptt_env.loading.registry import agent_classes, games_of_class, names_for
from ptt_support.commands import command
from ptt_support.flags import Json, read_flags
from ptt_support.settings import Checked, Option, settings_of

_COLUMN = 20  # characters


@dataclass(frozen=True)
class Flags(Checked):
    game: Annotated[str | None, Option("list only the agents that play this game")] = None
    json: Json = False


def _describe(name: str, made: Any) -> dict[str, Any]:
    return {
        "name": name,
        "summary": (inspect.getdoc(made) or "").partition("\n")[0],
        "games": list(games_of_class(made)),
        "exact": getattr(made, "exact", False),
        "options": {
            key: {"default": setting.default, "help": setting.option.help}
            for key, setting in settings_of(made).items()
        },
    }


def _print(agent: dict[str, Any]) -> None:
    indent = " " * _COLUMN
    games = ", ".join(agent["games"])
    if agent["games"] == game_names():
        games = "all games"
    elif agent["games"] == list(OPEN_GAMES):
        games = "all games that hide no odds"
    remark = "" if agent["exact"] else "; no exact analysis"
    print(agent["name"].ljust(_COLUMN) + agent["summary"])
    print(f"{indent}Plays {games}{remark}.")
    for key, option in agent["options"].items():
        default = "" if option["default"] is None else option["default"]
        setting = f"{key}={default}".ljust(_COLUMN)
        print(f"{indent}  {setting}{option['help']}")


@command()
def main(argv: Sequence[str] | None = None) -> None:
    flags = Flags(**read_flags(Flags, argv, "agents", __doc__))
    classes = agent_classes()
    names = names_for(flags.game) if flags.game else list(classes)
    zoo = [_describe(name, classes[name]) for name in names]
    if flags.json:
        print(json.dumps(zoo, indent=2))
        return
    for agent in zoo:
        _print(agent)
    print("\nGive options after the name, as in td:run=runs/td-1")


if __name__ == "__main__":
    main()
