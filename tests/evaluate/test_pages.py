"""What all the pages share: their account of the game, and a layout that hides nothing."""

import json
import re
from pathlib import Path

import pytest

from evaluate.grading.grades import Grade
from evaluate.pages import render_page
from evaluate.report import page as report_page
from evaluate.report.card import Card
from evaluate.tournament.reports import as_html, as_markdown
from evaluate.tournament.results import AgentResult, ExactGaps, PairingResult, Results
from ptt_env.games import get_game
from ptt_support.terminal import share_with_margin
from tests.evaluate.test_scoreboard import write_entry
from tests.released.interface import STORED
from tests.support import running_chromium

PHONE, PORTRAIT, LANDSCAPE = 375, 700, 960  # A4 and Letter have this much within their margins
LONG = "assignment3_submission_final_version_resubmitted"

# Each of these lists the elements that are at fault.
CUT_OFF = """() => [...document.querySelectorAll("html, body *")].filter(each => {
  const hint = getComputedStyle(each, "::before"), style = getComputedStyle(each);
  const marked = hint.content.includes("Scroll") && hint.display != "none";
  const wide = each.scrollWidth > each.clientWidth + 1;
  const clips = style.overflowX != "visible" || each == document.documentElement;
  const tall = matchMedia("print").matches && each.scrollHeight > each.clientHeight + 1;
  return marked != (clips && wide) || style.overflowY != "visible" && tall;
}).map(each => each.outerHTML.slice(0, 80))"""
OVERLAPPING = """all => {
  const boxes = all.map(each => each.getBoundingClientRect());
  const meet = (a, b) => a != b && a.left < b.right && b.left < a.right
    && a.top < b.bottom && b.top < a.bottom;
  return all.filter((_, n) => boxes.some(box => meet(box, boxes[n]))).map(each => each.outerHTML);
}"""


@pytest.fixture(scope="module")
def browser():
    yield from running_chromium()


def stored(name):
    return json.loads((STORED / "6a9b8ff" / name).read_text())


def results(names=("optimal", "td"), **config):
    """Agents that are all alike, but for `optimal` and for one that is very slow."""
    found = stored("luck-free/results.json")
    row = found["agents"][-1] | {"reasons": ["a slip"], "errors": 12_345, "seconds_a_move": 1e-6}
    row["exact"] = ExactGaps(grids=1, regret=0.0, regret_margin=0.1, exploitability=0.2)
    agents = [AgentResult(**row | {"rank": n, "name": name}) for n, name in enumerate(names, 1)]
    for agent in (agent for agent in agents if "optimal" in agent.name):
        agent.regret = agent.regret_margin = 0.0
    agents[-1].seconds_a_move = 2.0
    pairings = [PairingResult(a=a, b=b, score=1.0) for a in names for b in names if a < b]
    found["config"] |= config
    return Results(**found | {"agents": agents, "pairings": pairings})


def feedback(game="probabilistic", rule="standard"):
    against = [{"opponent": LONG, "score": 0.0, "score_margin": 0.1}]
    against[0] |= dict.fromkeys(("wins", "losses", "ties"), 100_000)
    grade = Grade(name=LONG, status="errors", reasons=["a slip"], files=[], against=against)
    grade.output = "word " * 100 + "\nline" * 100
    grade.failures = [{"reason": "a slip", "code": "", "board": "─" * 80}]
    grade.regret = None
    return render_page(
        "feedback", grade=grade, row={}, game=get_game(game, rule), show=share_with_margin
    )


def report():
    card = Card(**stored("report/report.json"))
    for test in card.tests[1:]:
        test["details"] = card.details
    return report_page.as_html(card)


def scoreboard(ptt, *games):
    for number, game in enumerate(games):
        write_entry(f"{LONG}{number}", {10**n: [0.1, 0.2] for n in range(1, 11)}, game=game)
    ptt("scoreboard", "entries", "--out", "out")
    return Path("out/scoreboard.html").read_text("utf-8")


PAGES = {
    "leaderboard": lambda _: as_html(results([f"{LONG}{n}" for n in range(30)])),
    "report": lambda _: report(),
    "scoreboard": lambda ptt: scoreboard(ptt, "probabilistic"),
    "feedback": lambda _: feedback(),
}
RENDERED = {}


@pytest.fixture(params=PAGES)
def each_page(request, page, ptt):
    if request.param not in RENDERED:  # once, since plots are slow
        RENDERED[request.param] = PAGES[request.param](ptt)
    page.set_content(RENDERED[request.param])
    return page


def resize(page, width):
    page.set_viewport_size({"width": width, "height": 800})
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def test_every_page_gives_the_rules_and_the_words(each_page):
    assert "Whoever gets three marks in a row wins." in each_page.inner_text("body")
    words = each_page.locator("#words dt").all_text_contents()
    assert {"odds", "grid", "score", "regret"} <= set(words)
    assert len(words) == len(set(words))


def test_what_scrolls_says_so_and_print_cuts_nothing_off(each_page):
    for width in (1280, PHONE):
        resize(each_page, width)
        assert each_page.evaluate(CUT_OFF) == []
    each_page.emulate_media(media="print")
    resize(each_page, LANDSCAPE if "size: landscape" in each_page.content() else PORTRAIT)
    assert each_page.evaluate(CUT_OFF) == []
    folded = "all => all.filter(each => !each.checkVisibility()).length"
    assert each_page.locator("figure, img").evaluate_all(folded) == 0


@pytest.mark.parametrize(
    ("game", "rule", "said", "unsaid"),
    [
        ("classic", "standard", "three marks in a row", "odds|dice|grid"),
        ("probabilistic-4x4-4", "standard", "four marks in a row", "three marks"),
        ("ultimate", "standard", "sends your opponent", "odds|dice|grid|perfect"),
        ("probabilistic-ultimate", "free", "any open board on every turn", "sends|perfect"),
    ],
)
def test_the_account_is_true_of_the_game(game, rule, said, unsaid, page):
    board = results(["td", "random"], game=game, rule=rule)
    board.scoring = "counted" if "ultimate" in game else board.scoring
    for agent in board.agents if "ultimate" in game else ():
        agent.update(regret=None, exact={}, blunders=[], luck_free_score=None)
    for content in as_html(board), feedback(game, rule):
        page.set_content(content)
        assert said in (text := page.text_content("body"))
        assert not re.findall(unsaid, text)


def test_a_report_on_a_game_without_odds_speaks_of_none(ptt, page):
    ptt("report", "sun", "--references", "random", "--game", "classic", "--out", "out")
    page.set_content(Path("out/report.html").read_text("utf-8"))
    assert not re.findall("odds|dice|grid", page.text_content("body").lower())


def test_a_scoreboard_tells_of_each_game_that_it_knows(ptt):
    text = scoreboard(ptt, "classic", "probabilistic-4x4-4", "from-another-package")
    assert all(words in text for words in ("three marks in a row", "four marks in a row"))


def test_every_column_of_a_leaderboard_has_a_heading_that_is_explained(page):
    page.set_content(as_html(results()))
    explained = ", ".join(page.locator("dt").all_text_contents()).split(", ")
    assert set(page.locator("#ranking th").all_text_contents()) <= set(explained)


def test_nothing_overlaps_in_the_plot(page):
    page.set_content(PAGES["leaderboard"](None))
    for width in (1280, PHONE):
        resize(page, width)
        assert page.locator(".plot :is(.dot, b, span)").evaluate_all(OVERLAPPING) == []


@pytest.mark.parametrize("render", [as_html, as_markdown])
def test_what_looks_wrong_about_optimal_is_explained(render):
    text = render(results(["mine", "yours", "the optimal one", "td"]))
    assert "mine and yours rank above the optimal one" in text
    assert "time a move of the optimal one" in text
    assert "above optimal" not in render(results(["optimal", "td"]))
    unjudged = results(["mine", "optimal"], agents=["mine.py", "optimal"])
    for agent in unjudged.agents:
        agent.regret = agent.regret_margin = None
    unjudged.scoring = "counted"
    assert "mine ranks above optimal" in render(unjudged)
    unjudged.config["agents"] = ["mine.py", "optimal=random"]
    assert "time a move of" not in render(unjudged)
