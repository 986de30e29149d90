"""`ptt scoreboard`, and the one that the manual publishes."""

import csv
import json
import shutil
import subprocess
from pathlib import Path

import pytest

from evaluate.scoreboard.entries import find_entries
from ptt_env.agent.origins import digest
from tests.support import ROOT

PUBLISHED = ROOT / "docs" / "scoreboard"
NAME = "=<b>a_b&c$"


def write_entry(folder, regrets, *, estimated=False, **facts):
    """`regrets` has those of each seed, by budget."""
    run = {"samples": 1, "seconds": 9.0, "cpu_seconds": 200.0, "seconds_a_move": 2e-6}
    run |= {"estimated": estimated, "illegal": 0.0}
    runs = [
        run | {"budget": budget, "seed": seed, "regret": regret, "shifts": {"traps": 2 * regret}}
        for budget, seeds in regrets.items()
        for seed, regret in enumerate(seeds)
    ]
    entry = {"format": "entry", "version": 1, "learner": folder, "game": "probabilistic"}
    entry |= {"track": "model-free", "description": "", "fingerprint": "", "code": None}
    entry |= {"files": {}, "uses": [], "hardware": ["a machine"], "config": {}, "failures": []}
    entry |= {"versions": {"ptt": "0.1.0", "protocol": 1, "test_sets": 1}, "runs": runs}
    Path("entries", folder).mkdir(parents=True)
    Path("entries", folder, "entry.json").write_text(json.dumps(entry | facts))


@pytest.fixture
def entries():
    write_entry("slow", {10**5: [0.05, 0.06, 0.1], 10**6: [0.01] * 3})
    write_entry("odd", {10**5: [0.04]}, learner=NAME, description="<i>mine</i>", estimated=True)
    write_entry("cheat", {10**5: [0.0] * 3}, uses=["solver"])
    write_entry("older", {10**5: [0.2] * 3}, versions={"ptt": "0", "protocol": 0, "test_sets": 1})
    write_entry("late", {10**6: [0.001] * 3})
    write_entry("taught", {10**5: [0.3] * 3}, track="solver-assisted", uses=["solver"])
    return "entries"


def test_entries_are_ranked_and_marked(ptt, entries):
    rows = json.loads(ptt("scoreboard", entries, "entries/slow", "--out", "out", "--json"))
    ranks = {row["learner"]: row["rank"] for row in rows}
    assert ranks == {NAME: 1, "slow": 2, "older": 3, "cheat": None, "late": None, "taught": 1}
    text = Path("out/scoreboard.md").read_text()
    assert "| 2 | slow | 0.0700 (0.0500–0.1000) | 0.0100 (0.0100–0.0100) |" in text
    assert "| slow | 1e6 | 3.3 min | 2 µs | 0.0200 |" in text
    assert all(words in text for words in (r"0.0400\*†", "older‡", "† marks fewer than 3 seeds"))
    assert text.count("so it is not ranked") == 2
    first = next(csv.DictReader(Path("out/scoreboard.csv").read_text().splitlines()))
    assert (first["learner"], first["regret_traps"]) == (f"'{NAME}", "0.08")
    assert Path("out/plots/probabilistic.pdf").read_bytes().startswith(b"%PDF")


@pytest.mark.parametrize("width", [1280, 375])
def test_its_page(ptt, entries, page, width):
    ptt("scoreboard", entries, "--out", "out")
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path("out/scoreboard.html").resolve().as_uri())
    assert page.locator("td.name").first.text_content() == NAME
    assert page.locator("li").first.text_content() == f"{NAME}: <i>mine</i>"
    assert page.evaluate("document.documentElement.scrollWidth") <= width


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs LaTeX")
def test_the_tables_of_scoreboards_and_reports_fit_an_article(ptt, entries):
    from evaluate.report.card import Card, caption, regret_table
    from ptt_support.tables import latex_table

    ptt("scoreboard", entries, PUBLISHED, "--out", "out")
    card = Card(
        **json.loads(ptt("report", "alphabeta:depth=1,ordering=no", "--grids", 2, "--json"))
    )
    tables = Path("out/scoreboard.tex").read_text() + latex_table(regret_table(card), caption(card))
    tables = tables.replace(r"\end{table}", r"\end{table}\clearpage")
    Path("a.tex").write_text(
        rf"\documentclass{{article}}\begin{{document}}{tables}\end{{document}}"
    )
    made = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], capture_output=True, check=True)
    assert b"Overfull" not in made.stdout


def test_a_short_entry_does_not_move_the_ranking_to_its_budget(ptt):
    write_entry("early", {10**5: [0.04], 10**6: [0.03]})
    write_entry("late", {10**5: [0.06], 10**6: [0.01]})
    write_entry("short", {10**5: [0.05]})
    rows = json.loads(ptt("scoreboard", "entries", "--json"))
    assert {row["learner"]: row["rank"] for row in rows} == {"late": 1, "early": 2, "short": None}
    assert "short has no run at 1e6, so it is not ranked." in ptt("scoreboard", "entries")


def test_mistakes(refused, entries):
    Path("empty").mkdir()
    assert "holds no entry.json" in refused("scoreboard", "empty")
    assert "is missing" in refused("scoreboard", "nowhere")
    assert "at least one entry" in refused("scoreboard")
    write_entry("stray", {}, files={"/etc/a": ""})
    assert "outside its folder" in refused("scoreboard", "entries/stray")
    write_entry("bad", {10: ["much"]})
    assert "bad/entry.json is damaged" in refused("scoreboard", entries)


def test_the_published_tables_are_what_the_stored_entries_give(ptt):
    ptt("scoreboard", PUBLISHED, "--out", "out")
    for name in ("scoreboard.md", "scoreboard.csv", "scoreboard.tex"):
        assert Path("out", name).read_text("utf-8") == (PUBLISHED / name).read_text("utf-8"), name


def test_the_published_entries_hold_their_files_and_the_examples_are_those():
    files = list(PUBLISHED.rglob("entry.json"))
    assert files
    for file in files:
        (entry,) = find_entries([file])
        assert not entry.failures
        assert entry.code
        for name, stated in entry.files.items():
            assert digest(file.parent / "learner" / name) == stated
            if entry.config["learner"].startswith("examples/"):
                assert digest(ROOT / "examples" / name) == stated
