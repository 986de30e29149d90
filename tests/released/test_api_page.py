"""`docs/api.md` agrees with the product, and still lists what was released."""

import inspect
import pkgutil
import re
from importlib import metadata

import gymnasium as gym
import pytest

import ptt_env  # noqa: F401 (it registers the ids)
from tests.released import interface as first
from tests.released import interface_6a9b8ff as second
from tests.released.test_signatures import NEEDS

PAGE = (first.ROOT / "docs" / "api.md").read_text("utf-8")
COMMAND_ROWS = dict(re.findall(r"(?m)^\| \[`ptt ([a-z -]*[a-z])[^`]*`\]\S* \| (.*)", PAGE))
CALLS = dict(re.findall(r"`((?:ptt_env|ptt_launch|agents|evaluate|train)\.[\w.]+)\((.*?)\)`", PAGE))


def flags_in(text):
    return set(re.findall(r"--(?!help|no-)[a-z][a-z-]*", text))


@pytest.mark.parametrize("command", sorted({*COMMAND_ROWS, *first.COMMANDS, *second.COMMANDS}))
def test_a_commands_row_has_the_flags_of_its_help(command, ptt):
    assert flags_in(COMMAND_ROWS[command]) == flags_in(ptt(command, "--help"))


@pytest.mark.parametrize("name", CALLS)
def test_a_function_has_the_parameters_that_the_page_writes(name):
    if name in NEEDS:
        pytest.importorskip(NEEDS[name])
    found = inspect.signature(pkgutil.resolve_name(name)).parameters
    for written in inspect.signature(eval(f"lambda {CALLS[name]}: None")).parameters.values():
        parameter = found[written.name]
        assert (parameter.kind, parameter.default) == (written.kind, written.default), written


def test_each_agents_row_has_its_entry_point_and_options(ptt_json):
    points = {point.name: point.value for point in metadata.distribution("ptt").entry_points}
    for agent in ptt_json("agents"):
        ((point, options),) = re.findall(rf"(?m)^\| `{agent['name']}` \| (.*?) \|(.*)", PAGE)
        assert point.strip("`") == points.get(agent["name"], "built in")
        assert set(re.findall(r"`(\w+)", options)) == set(agent["options"]) - {"epsilon"}


def test_the_ids_are_those_that_are_registered():
    registered = {env_id for env_id in gym.registry if env_id.startswith("ptt/")}
    assert set(re.findall(r"`(ptt/[\w-]+)`", PAGE)) == registered


@pytest.mark.parametrize("release", [first, second], ids=["491ced9", "6a9b8ff"])
def test_no_released_name_has_left_the_page(release):
    """The other tests find each of these names in the product."""
    wanted = set().union(*release.MEMBERS.values(), *release.KEYS.values(), *release.FILES.values())
    code = "\n".join(re.findall(r"`([^`\n]+)`", PAGE))
    assert [name for name in wanted | release.CLASSES if not re.search(rf"\b{name}\b", code)] == []
