import hashlib
import json
import re
from pathlib import Path

import distributed
import numpy as np
import pytest

from evaluate import analyse
from evaluate.analysis.analyst import Analyst
from ptt_env import sample_grids
from tests.plain import images_of

NAME = "<b>a_b&c"
DIGESTS = {
    "traps": "50686d92797b1373",
    "sticky": "853d6a9b49bda116",
    "sharp": "4e400455d0970d7a",
    "wild": "0711fa983dbab17f",
}


@pytest.mark.parametrize("name", DIGESTS)
def test_the_shifted_test_sets_never_change(name):
    twentieths = np.rint(sample_grids(200, f"benchmark-{name}", game="probabilistic-4x4") * 20)
    assert hashlib.sha256(twentieths.astype(np.uint8).tobytes()).hexdigest()[:16] == DIGESTS[name]


@pytest.mark.parametrize(
    ("name", "neutrals", "least"),
    [("traps", (1, 6), 6), ("sticky", (8, 16), 0), ("sharp", (0, 1), 17), ("wild", (0, 12), 0)],
)
def test_shifted_odds_cover_what_they_state(name, neutrals, least):
    stated = {(n, g) for n in range(neutrals[0], neutrals[1] + 1) for g in range(least, 21 - n)}
    for grids in sample_grids(2000, name), sample_grids(200, f"benchmark-{name}"):
        good, neutral, bad = np.rint(grids * 20).astype(int).reshape(-1, 3).T
        assert set(zip(neutral, bad if name == "traps" else good, strict=True)) == stated


def test_no_test_set_is_trained_on(refused):
    assert "never trained on" in refused("train td", "--grid", "benchmark-wild")


def test_the_card_and_its_page(ptt, page):
    width = 375
    ptt("train td", "--episodes", 1000, "--game", "classic", "--out", "run")
    words = (f"{NAME}=run", "mcts:simulations=5", "--references", "best-odds", "--grids", 5)
    card = json.loads(ptt("report", *words, "--out", "out", "--json"))
    assert [test["name"] for test in card["tests"]] == [
        "benchmark",
        "traps",
        "sticky",
        "sharp",
        "wild",
    ]
    expected = analyse("run", grid="benchmark-sharp", grids=5).regret
    assert card["tests"][3]["regrets"][NAME]["regret"] == pytest.approx(expected)
    details = card["details"][NAME]
    assert details["worst_grids"][0]["regret"] == max(details["by_grid"])
    assert details["curve"][-1]["episodes"] == 1000
    sharp = card["tests"][3]["details"][NAME]
    assert sum(sharp["regret_by_marks"]) == pytest.approx(expected)
    assert sum(sharp["by_grid"]) / 5 == pytest.approx(expected)

    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address := Path("out/report.html").resolve().as_uri())
    assert page.locator("#regret td.name").all_text_contents() == [NAME, words[1], "best-odds"]
    assert "* marks a luck-free estimate" in page.content()
    assert r"\textless{}b\textgreater{}a\_b\&c & 0." in page.locator("pre").first.text_content()
    assert page.locator(".plot").count() == 2 * 5 + 1  # a spread for each test set, and a curve
    assert "highest good − bad" in page.inner_text("#references")
    assert page.locator(".test-set").count() == 2 * 5
    folded = page.locator(".test-set").nth(3)
    assert f"sharp: regret {expected:.4f}" in folded.inner_text()
    assert folded.locator(".played:visible").count() == 0
    folded.locator("summary").click()
    assert folded.locator(".played:visible").count() == len(sharp["blunders"]) > 0
    assert f"regret {max(sharp['by_grid']):.4f}." in folded.inner_text()
    assert f"{max(sharp['regret_by_marks']):.4f}" in folded.locator(".bars").inner_text()
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert [url for url in requests if not url.startswith("data:")] == [address]


def test_illegal_moves_come_first_and_what_has_no_regret_is_not_listed(ptt):
    Path("edge.py").write_text("def agent(position):\n    return 1\n")
    words = ("edge.py", "optimal", "--references", "random", "--grids", 2, "--out", "out")
    printed = ptt("report", *words, "--declare-exact")
    card = json.loads(Path("out/report.json").read_text())
    found = card["tests"][0]["regrets"]["edge"]
    assert 0.5 < found["illegal_regret"] / found["regret"] < 1  # an edge is seldom best
    assert re.match(r"Illegal moves cause \d\d% of the regret of edge on benchmark", printed)
    text = Path("out/report.html").read_text("utf-8")
    assert text.index("Illegal moves cause") < text.index("<table")
    assert text.count("Illegal moves cause") == 1
    assert card["details"]["optimal"]["worst_grids"] == []
    assert text.count("No regret was found") == 5


def test_no_two_blunders_are_mirror_images():
    found = analyse("random", game="classic", blunders=6).blunders
    assert len({images_of(blunder.board) for blunder in found}) == 6


def test_a_stopped_report_goes_on_where_it_was(ptt, refused, monkeypatch):
    words, measure, titles = ("report", "sun", "--grids", 3, "--json"), Analyst.analyse, []

    def stopping(*arguments, **options):
        titles.append(options["title"])
        if len(titles) == 3:
            raise KeyboardInterrupt
        return measure(*arguments, **options)

    whole = ptt(*words, "--out", "whole")
    monkeypatch.setattr(Analyst, "analyse", stopping)
    with pytest.raises(SystemExit):
        ptt(*words, "--out", "cut")
    assert ptt(*words, "--out", "cut", "--resume") == whole
    assert titles[3:] == ["sticky", "sharp", "wild"]
    assert "agents = ['sun'], not ['td']" in refused("report", "td", "--out", "cut", "--resume")


def test_a_cluster_gives_the_same_card(ptt):
    Path("first.py").write_text("def agent(position):\n    return position.legal.argmax()\n")
    words = ("report", "td", "first.py", "--references", "random", "--grids", 2, "--json")
    place = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": None}
    with distributed.LocalCluster(n_workers=1, processes=False, **place) as cluster:
        there = ptt(*words, "--scheduler", cluster.scheduler_address)
        assert cluster.workers[0].state.executed_count == 5
    assert there == ptt(*words)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "at least one agent"),
        (["td", "td"], "one name"),
        (["mcts", "--game", "ultimate"], "not solved"),
        (["td", "--game", "probabilistic-3x4"], "td does not play probabilistic-3x4"),
    ],
)
def test_mistakes_store_nothing(words, cause, refused):
    assert cause in refused("report", *words)
    assert not Path("runs").exists()


def test_no_grids_estimate_is_shown_above_the_most_regret_that_there_is(ptt):
    Path("worst.py").write_text(
        "import numpy as np\n"
        "def agent(position):\n"
        "    gain = position.grid[:, 0] - position.grid[:, 2]\n"
        "    return np.where(position.legal, gain, 9).argmin()\n"
    )
    words = ("report", "worst.py", "--references", "random", "--grids", 200, "--json")
    card = json.loads(ptt(*words))
    found = [card["details"]["worst"], *(test["details"]["worst"] for test in card["tests"][1:])]
    assert max(max(details["by_grid"]) for details in found) > 0.5
    assert max(details["worst_grids"][0]["regret"] for details in found) == 0.5
