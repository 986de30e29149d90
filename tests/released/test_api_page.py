"""`docs/api.md` names everything that this folder holds."""

import re

import pytest

from tests.released import interface as held

PAGE = (held.ROOT / "docs" / "api.md").read_text("utf-8")


def missing(wanted, text=PAGE):
    """The names that stand in no code span of the text."""
    code = "\n".join(re.findall(r"`([^`\n]+)`", text))
    return sorted(
        name for name in wanted if not re.search(rf"(?<![\w-]){re.escape(name)}(?![\w-])", code)
    )


def lines_with(span):
    return "\n".join(line for line in PAGE.splitlines() if span in line)


@pytest.mark.parametrize("command", held.COMMANDS)
def test_each_command_stands_with_its_module_and_flags(command):
    module, flags = held.COMMANDS[command]
    assert missing({module, *flags}, lines_with(f"`ptt {command}")) == []


@pytest.mark.parametrize("function", held.FUNCTIONS)
def test_each_function_stands_with_its_parameters(function):
    by_position, by_name = held.FUNCTIONS[function]
    assert missing({function, *by_position, *by_name}, lines_with(f"`{function}(")) == []


@pytest.mark.parametrize("agent", held.AGENTS)
def test_each_agent_stands_with_its_entry_point_and_options(agent):
    entry_point, _, _, options = held.AGENTS[agent]
    assert missing({entry_point or agent, *options}, lines_with(f"| `{agent}` |")) == []


def test_all_other_names():
    wanted = {held.ENV_ENTRY_POINT, held.VECTOR_ENTRY_POINT, *held.ENV_IDS.values()}
    wanted |= {*held.ENV_IDS, *held.ENV_ARGUMENTS, *held.ROUTES.values()}
    wanted |= held.CLASSES | held.EXTRAS
    for table in (held.MEMBERS, held.KEYS, held.FILES):
        wanted = wanted.union(*table.values())
    assert missing(wanted) == []
