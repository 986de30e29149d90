"""The manual's Python examples run, its signatures are true, and its links lead somewhere."""

import inspect
import pkgutil
import re
import sys
import types

import pytest

from benchmarks import manual
from tests.support import ROOT

PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
PROSE_PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/*.md")])  # the others are generated
EXAMPLES = {
    f"{page.name}-{number}": code
    for page in PAGES
    for number, code in enumerate(
        re.findall(r"(?s)```python\n(.*?)```", page.read_text("utf-8")), 1
    )
}
API = (ROOT / "docs" / "api.md").read_text("utf-8")
SIGNATURES = dict(re.findall(r"(?ms)^([\w.]+)\((.*?)\)$", API))
EXTRAS = {"sb3": "sb3_contrib", "baselines3": "sb3_contrib", "torch": "torch", "aec": "pettingzoo"}
EXTRAS |= {library: library for library in ("tianshou", "torchrl", "minari", "skrl")}
EXTRAS |= {"rllib": "ray.rllib"}


def keep_ray_on_this_machine(monkeypatch, home):
    """By default it looks up an outside route, and without this file asks which cloud it is in."""
    (home / "ray_bootstrap_config.yaml").write_text("cluster_name: test")
    monkeypatch.setenv("HOME", str(home))
    monkeypatch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")
    monkeypatch.setenv("RAY_USAGE_STATS_ENABLED", "0")


@pytest.mark.parametrize("name", EXAMPLES)
def test_example(name, monkeypatch, tmp_path):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path))
    if "rllib" in EXAMPLES[name]:
        keep_ray_on_this_machine(monkeypatch, tmp_path)
    for word, module in EXTRAS.items():
        if word in EXAMPLES[name]:
            pytest.importorskip(module)
            pytest.importorskip("torch").set_num_threads(1)
    monkeypatch.setitem(sys.modules, "__main__", script := types.ModuleType("__main__"))
    exec(compile(EXAMPLES[name], name, "exec"), vars(script))


def parameters(function):
    """A caller never writes the name of `**rest`, so the manual may choose its own."""
    return [
        ("" if each.kind == each.VAR_KEYWORD else each.name, each.kind, each.default)
        for each in inspect.signature(function).parameters.values()
    ]


@pytest.mark.parametrize("name", SIGNATURES)
def test_signature(name):
    for word, module in EXTRAS.items():
        if word in name:
            pytest.importorskip(module)
    written = SIGNATURES[name].replace("game=...", "game='probabilistic'")
    assert parameters(eval(f"(lambda {written}: None)")) == parameters(pkgutil.resolve_name(name))


def test_the_other_public_names_exist():
    names = re.findall(r"`((?:ptt_env|ptt_launch|evaluate|train)\.[\w.:]+)", API)
    assert len(names) > 20
    for name in names:
        pkgutil.resolve_name(name)


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.*)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / file if file else page
        assert target.exists()
        assert not anchor or anchor in anchors(target), file


@pytest.mark.parametrize("page", PROSE_PAGES, ids=lambda page: page.name)
def test_prose_is_wrapped_at_120_columns(page):
    """Code, a table's row and a link cannot be broken."""
    prose = re.sub(r"(?s)```.*?```", "", page.read_text("utf-8"))
    long = [line for line in prose.splitlines() if len(line) > 120]
    assert not [line for line in long if not re.fullmatch(r"\|.*|!?\[[^]]*\]\S+", line)]


@pytest.mark.parametrize("old", ["", "old\n"])
def test_filling_a_section_leaves_the_rest_of_the_page(old):
    page = "<!-- first -->\n{}<!-- end -->\nprose\n<!-- second -->\n<!-- end -->\n"
    assert manual.filled(page.format(old), "first", "new") == page.format("new\n")


def test_the_summaries_repeat_the_measured_tables():
    readme = PAGES[0].read_text("utf-8")
    for section, text in manual.summaries().items():
        assert text in readme
        for page in (path.read_text("utf-8") for path in manual.PAGES):
            assert manual.filled(page, section, text) == page
