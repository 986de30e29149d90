"""`ptt scoreboard`, and the one that the manual publishes."""

import csv
import itertools
import json
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from benchmarks.references import measure
from evaluate.scoreboard.entries import Entry, RunResult, find_entries, read_entry
from evaluate.scoreboard.figures import Figure, places, regrets
from evaluate.scoreboard.groups import groups_of
from evaluate.scoreboard.plot import PLOTS, styles_of
from evaluate.scoreboard.ranks import obstacle
from evaluate.scoreboard.references import references
from evaluate.scoreboard.tables import entry_notes
from ptt_env.agent.origins import digest
from ptt_env.bench.tracks import PROTOCOL_VERSION
from ptt_env.games import game_names, get_game
from ptt_support.flags import read_flags
from tests.support import ROOT
from train.bench.config import Config

PUBLISHED = ROOT / "docs" / "scoreboard"
NAME = "=<b>a_b&c$"
SPREAD = np.array([-2, -1, 0, 1, 2]) / 1000  # whose interval is ± 0.0020


def make_entry(regrets, run=(), **facts):
    """`regrets` has those of each seed, by budget."""
    common = {"samples": 7, "seconds": 9.0, "cpu_seconds": 200.0, "seconds_a_move": 2e-6}
    common |= {"estimated": False, "illegal": 0.0} | dict(run)
    runs = [
        RunResult(common, budget=budget, seed=seed, regret=regret, shifts={"traps": 2 * regret})
        for budget, seeds in regrets.items()
        for seed, regret in enumerate(seeds)
    ]
    config = {
        "learner": "my file.py",
        "budgets": [*regrets],
        "seeds": sorted({r.seed for r in runs}),
    }
    entry = Entry(learner="mine", game="probabilistic", track="model-free", description="")
    entry |= {"fingerprint": "", "code": "my file.py:learn", "files": {}, "options": {}, "uses": []}
    entry |= {"hardware": ["a machine"], "config": config, "runs": runs, "failures": []}
    entry |= {"import_path": []}
    entry |= {"versions": {"ptt": "0.1.0", "protocol": PROTOCOL_VERSION, "test_sets": 1}}
    entry |= {"control": 0.4, "random": 0.25} | facts
    return entry


def write_entry(folder, regrets, **facts):
    entry = make_entry(regrets, **{"learner": folder} | facts)
    file = Path("entries", folder, "entry.json")
    file.parent.mkdir(parents=True)
    file.write_text(json.dumps({"format": "entry", "version": 2} | entry))
    return file


def read_csv(path):
    return list(csv.DictReader(Path(path).read_text("utf-8-sig").splitlines()))


@pytest.fixture
def entries():
    run = {"estimated": True, "curve": [{"samples": n, "regret": 0.1} for n in (0, 10)]}
    run |= {"regret_by_game": [0.2, 0.1]}
    write_entry("odd", {10**5: 0.04 + SPREAD}, learner=NAME, description="<i>mine</i>", run=run)
    slow = {10**5: 0.07 + SPREAD, 10**6: 0.02 + SPREAD, 10**7: 0.01 + SPREAD}
    write_entry("slow", slow, options={"rate": 0.5, "widths": [8, 8]})
    write_entry("twin", {10**5: 0.07 - SPREAD, 10**6: 0.021 + SPREAD})
    write_entry("worse", {10**5: 0.1 + SPREAD})
    write_entry("un`tried", {10**5: [0.0] * 5}, control=None)
    write_entry(
        "taught", {10**5: [0.3] * 5}, track="solver-assisted", uses=["solver"], control=None
    )
    for inner in ("logs/a", "learner"):
        write_entry(f"slow/{inner}", {10: [7]})
    return "entries"


def test_entries_are_ranked_at_each_budget(ptt, entries):
    rows = json.loads(ptt("scoreboard", entries, "entries/slow", "--out", "out", "--json"))
    ranks = {row["learner"]: row["rank"] for row in rows if row["budget"] == 10**5}
    assert ranks == {NAME: 1, "slow": 2, "twin": 2, "worse": 4, "un`tried": None, "taught": 1}
    text = Path("out/scoreboard.md").read_text("utf-8")
    assert "| slow | 2 | 0.0700 ± 0.0020 | 1 ≈ 2 | **0.0200 ± 0.0020** | 1 | **0.0100" in text
    assert "| un\\`tried | – | 0.0000 ± 0.0000 |  |  |  |  |" in text
    assert "| slow | 1e7 | 7 | 3.3 min | 2 µs |" in text
    assert "| slow | 1e7 | 0.0200 ± 0.0039 |" in text
    assert r"**0.0400\* ± 0.0020**" in text
    assert "`` ptt bench --resume --out 'entries/un`tried' ``" in text
    summary = {row["learner"]: row for row in read_csv("out/scoreboard.csv")}[f"'{NAME}"]
    figures = [float(summary[key]) for key in ("regret_low", "margin", "regret_traps")]
    assert figures == pytest.approx([0.038, 0.001963, 0.08], abs=1e-6)
    runs = read_csv("out/runs.csv")
    keys = ("learner", "budget", "seed", "samples", "option_rate", "option_widths")
    assert (len(runs), *map(runs[6].get, keys)) == (
        45,
        "slow",
        "1000000",
        "1",
        "7",
        "0.5",
        "[8, 8]",
    )
    assert len(list(Path("out/plots").iterdir())) == 6

    ptt("scoreboard", "entries/worse", "--out", "out", "--force")
    assert {file.stem for file in Path("out/plots").iterdir()} == {"probabilistic"}


FIVE = {10**5: [0.05] * 5, 10**6: [0.01] * 5}
RESUME = "ptt bench --resume --out 'my runs'"
AFRESH = "ptt bench 'my file.py' --game probabilistic --track {} --budgets 100000 1000000"
CRASH = {"budget": 10**5, "seed": 0, "reason": "it crashed"}


@pytest.mark.parametrize(
    ("facts", "reason", "command"),
    [
        ({"regrets": {10**5: [0.05] * 4}}, "only 4 of 5 seeds", f"{RESUME} --seeds 0 1 2 3 4"),
        (
            {"regrets": FIVE | {10**6: [0.1] * 6}},
            "at 1e5: some of its runs are not finished",
            RESUME,
        ),
        ({"regrets": FIVE | {10**5: []}}, "ranked: some of its runs are not finished", RESUME),
        ({"failures": [CRASH]}, "ranked at 1e5: 1 of its runs failed", RESUME),
        ({"failures": [CRASH | {"control": True}]}, "its control run failed", RESUME),
        ({"control": None}, "no control run", RESUME),
        (
            {"control": None, "code": None},
            "no control",
            "bench(the_same_learner, resume=True, out='my runs')",
        ),
        ({"control": 0.099}, "where a rank needs 0.1000", AFRESH.format("solver-assisted")),
        (
            {"regrets": FIVE | {10**5: [0.0] * 5}, "control": 0.0},
            "a regret of only 0.0000",
            AFRESH.format("solver-assisted"),
        ),
        ({"run": {"samples": 0}}, "took no samples", AFRESH.format("model-free")),
        ({"uses": ["rules"]}, "uses ptt's rules", AFRESH.format("model-based")),
        ({"uses": ["zoo"], "track": "model-based"}, "ptt's zoo", AFRESH.format("solver-assisted")),
        ({"uses": ["test sets"]}, "uses ptt's test sets", AFRESH.format("model-free")),
        (
            {"versions": {"protocol": PROTOCOL_VERSION, "test_sets": 0}},
            "another version",
            AFRESH.format("model-free"),
        ),
    ],
)
def test_an_entry_without_a_rank_gets_the_reason_and_the_command(facts, reason, command):
    entry = read_entry(write_entry("mine", **{"regrets": FIVE} | facts))
    (note,) = entry_notes(entry, Path("my runs"))
    assert reason in note.text
    assert note.command == command
    if entry.code:
        assert Config(**read_flags(Config, shlex.split(command)[2:], "bench", ""))


@pytest.mark.parametrize(
    "facts",
    [
        {"control": 0.1},  # twice its first seed's regret at its smallest budget
        {"regrets": {10**5: [0.2] * 5}, "control": 0.25},  # no better than random
        {"track": "model-based", "uses": ["rules"], "control": None},
    ],
)
def test_what_is_just_enough_for_a_rank(facts):
    assert obstacle(make_entry(**{"regrets": FIVE} | facts), 10**5) is None


@pytest.mark.parametrize("skew", [0.05, 0.25])  # the published entries' seeds differ by up to that
def test_intervals_cover_and_equal_learners_are_seldom_told_apart(skew):
    seeds = 0.02 * np.random.default_rng(0).lognormal(0, skew, (2000, 2, 5))
    truth = 0.02 * np.exp(skew**2 / 2)
    covered = []
    apart = []
    for pair in seeds:
        both = [make_entry({10: each.tolist()}) for each in pair]
        figures = (Figure.of(regrets(entry, 10)) for entry in both)
        covered += [abs(figure.mean - truth) <= figure.margin for figure in figures]
        apart.append(not any(place.close_to for place in places(both, 10)))
    print(f"covered: {np.mean(covered):.1%}, told apart: {np.mean(apart):.1%}")
    assert np.mean(covered) >= 0.93
    assert np.mean(apart) <= 0.07
    welch = stats.ttest_ind(seeds[:, 0], seeds[:, 1], axis=1, equal_var=False)
    assert apart == (welch.pvalue < 0.05).tolist()


def test_its_page(ptt, entries, page):
    ptt("scoreboard", entries, "--out", "out")
    page.set_viewport_size({"width": 375, "height": 800})
    page.goto(Path("out/scoreboard.html").resolve().as_uri())
    assert NAME in page.locator("td.name").all_text_contents()
    assert f"{NAME}: <i>mine</i>" in page.locator("li").all_text_contents()
    assert page.locator(".best .rank").all_text_contents() == ["1 ≈ 2", "1", "1", "1"]
    assert page.locator("img").count() == 4
    ends = "all => all.map(each => each.getBoundingClientRect().right)"
    assert max(page.locator(".rank, img, code").evaluate_all(ends)) <= 375 - 16
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_a_plot_keeps_equal_points_apart_and_has_room_for_its_legend():
    for number in range(30):
        write_entry(f"learner{number}" * (1 + number % 9), {10: [0.1] * 5})
    groups = groups_of(find_entries(["entries"]))
    axes = PLOTS[0].draw(groups, styles_of(groups))
    axes.figure.draw_without_rendering()
    legend = axes.get_legend().get_window_extent()
    assert all(axes.figure.bbox.contains(*corner) for corner in legend.corners())
    *learners, reference = axes.get_legend_handles_labels()[0]
    assert len({(line.get_color(), line.get_marker()) for line in learners}) == 30
    assert len({line.get_xdata()[0] for line in learners}) == 30
    assert reference.get_ydata()[0] == pytest.approx(0.0782, abs=1e-4)


def test_the_stored_references_are_those_of_the_games_and_are_true():
    for name, validation in itertools.product(game_names(), (False, True)):
        assert tuple(references(name, validation)) == get_game(name).references
    for purpose in ("test", "validation"):
        (stored,) = references("probabilistic", purpose == "validation").values()
        assert stored.regret == pytest.approx(measure("probabilistic", purpose)["best-odds"].regret)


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


def test_mistakes(refused):
    Path("empty").mkdir()
    assert "holds no entry.json" in refused("scoreboard", "empty")
    assert "is missing" in refused("scoreboard", "nowhere")
    assert "at least one entry" in refused("scoreboard")


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('"regret": 0.2', '"regret": 7', "regret at budget 100 with seed 1 must be from 0 to 1"),
        ('"regret": 0.2', '"regret": NaN', "must be from 0 to 1, not nan"),
        ('"regret": 0.2', '"regret": "much"', "runs[1].regret must be a number, not 'much'"),
        ('"regret": 0.2,', "", "runs[1].regret is missing"),
        ('"traps": 0.4', '"traps": -1', "must be from 0 to 1, not -1"),
        ('"control": 0.4', '"control": 7', "control must be from 0 to 1"),
        ('"seed": 1', '"seed": 0', "the run at budget 100 with seed 0 is there twice"),
        ('"seed": 1', '"seed": true', "runs[1].seed must be a whole number"),
        ('"seed": 1', '"seed": 9', "its config has no run at budget 100 with seed 9"),
        ('"samples": 7', '"samples": 103', "must be from 0 to 102, not 103"),
        ('"learner": "a"', '"learner": 5', "learner must be text, not 5"),
        ('"uses": []', '"uses": "solver"', "uses must be a list"),
        ('"uses": []', '"uses": ["solvr"]', "did you mean 'solver'"),
        ("model-free", "modelfree", "did you mean 'model-free'"),
        ('"test_sets"', '"tests"', "versions.test_sets is missing"),
        ('"seeds": [0, 1]', '"seeds": 2', "config.seeds must be a list"),
        ('"files": {}', '"files": {"/etc/a": ""}', "outside its folder"),
        ('"import_path": []', '"import_path": ["../a"]', "outside its folder"),
    ],
)
def test_an_edited_entry_is_refused_with_the_cause(old, new, cause, refused):
    file = write_entry("a", {100: [0.1, 0.2]})
    file.write_text(file.read_text().replace(old, new))
    line = refused("scoreboard", "entries")
    assert "a/entry.json is damaged" in line
    assert cause in line


def test_the_published_tables_are_what_the_stored_entries_give(ptt):
    shutil.copytree(PUBLISHED / "entries", "docs/scoreboard/entries")  # a command names its folder
    ptt("scoreboard", "docs/scoreboard", "--out", "out")
    for name in ("scoreboard.md", "scoreboard.csv", "runs.csv", "scoreboard.tex"):
        assert Path("out", name).read_text("utf-8") == (PUBLISHED / name).read_text("utf-8"), name


def test_the_published_entries_hold_their_files_and_the_examples_are_those():
    files = list(PUBLISHED.rglob("entry.json"))
    assert files
    for file in files:
        entry = read_entry(file)
        assert not entry.failures
        assert entry.code
        for name, stated in entry.files.items():
            assert digest(file.parent / "learner" / name) == stated
            if entry.config["learner"].startswith("examples/"):
                assert digest(ROOT / "examples" / name) == stated
