import csv
import html
import json

import pytest
from markdown_it import MarkdownIt

from evaluate import run_tournament
from evaluate.tournament.columns import challenger_table, columns
from evaluate.tournament.notes import notes

NAMES = ["<script>alert(1)</script>", "=1+1", "a|b *c* [d](e) &lt;", "[red]Zoë"]


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    roster = dict(zip(NAMES, ["td", "random", "sun", "optimal"], strict=True))
    out = tmp_path_factory.mktemp("board")
    return run_tournament(roster, games=200, grids=8, exact=True, workers=1, out=out)


def test_names_stay_text(board, capsys):
    board.print()
    terminal = capsys.readouterr().out
    markdown = MarkdownIt("commonmark").enable("table").render(repr(board))
    with (board.folder / "leaderboard.csv").open(encoding="utf-8-sig") as file:
        rows = {row["name"]: row for row in csv.DictReader(file)}
    assert set(rows) == {NAMES[0], "'=1+1", *NAMES[2:]}
    assert float(rows[NAMES[3]]["exact_regret"]) == pytest.approx(0)
    assert all(name in terminal and f">{html.escape(name)}</td>" in markdown for name in NAMES)


@pytest.mark.parametrize(("challenger", "shown"), [("random", "random"), ("optimal", "td")])
def test_a_challenger_has_its_mark_its_pairings_and_its_blunders_unfolded(challenger, shown):
    board = run_tournament(["td", "sun"], challenger=challenger, games=200, workers=1)
    text = (board.folder / "leaderboard.html").read_text("utf-8")
    assert text.count("<details open>") == 1
    assert f"<details open><summary>{shown}</summary>" in text
    assert "Cross table" not in text
    for form in text, repr(board):
        assert f"{challenger} (challenger)" in form
        assert f"The score of {challenger} against each opponent" in form
    _, *rows = challenger_table(board.results)
    (own,) = (agent for agent in board.agents if agent.name == challenger)
    assert sum(int(row[2]) for row in rows) == round(400 * own.win)
    scores = [float(row[1].split()[0]) for row in rows]
    assert sum(scores) / 2 == pytest.approx(own.luck_free_score, abs=1e-3)


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page(board, page, width):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address := (board.folder / "leaderboard.html").as_uri())
    names = page.locator("#ranking td.name")
    assert names.all_text_contents() == [agent["name"] for agent in board.agents]
    for column in "score", "loss", "exploitability":
        page.get_by_role("button", name=column).click()
        assert names.last.text_content() == "=1+1"  # which is `random`
    page.get_by_role("button", name="exploitability").press("Enter")
    assert names.first.text_content() == "=1+1"
    assert page.locator(".heat").count() == 2
    assert page.locator(".dot").count() == 4
    assert page.locator(".board .played").count() == 9
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert requests == [address]


def test_rows_have_attributes_and_are_still_dictionaries(board):
    best, pairing = board.agents[0], board.pairings[0]
    assert (best.name, best.first.score) == (best["name"], best["first"]["score"])
    assert pairing.wins + pairing.losses + pairing["ties"] == 200
    assert (best.exact_failure, "exact_failure" in best) == (None, False)
    assert json.loads(json.dumps(best)) == best


LONG = [f"assignment3_submission_final_version_resubmitted_{n}" for n in (17, 71)]


@pytest.mark.parametrize("width", [1280, 390])
def test_long_names_are_whole_and_a_near_tie_names_its_rank(page, width):
    roster = {LONG[0]: "random", LONG[1]: "random", "optimal": "optimal"}
    board = run_tournament(roster, games=20, workers=1)
    page.set_viewport_size({"width": width, "height": 800})
    page.goto((board.folder / "leaderboard.html").resolve().as_uri())
    cut = "cells => cells.filter(cell => cell.scrollWidth > cell.clientWidth).length"
    assert page.locator(".name").evaluate_all(cut) == 0
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    page.get_by_role("button", name="score", exact=True).click()
    assert "2 ≈ 3" in page.locator("#ranking td:first-child").all_text_contents()


def test_the_page_says_what_its_tables_and_boards_show(board, page):
    page.goto((board.folder / "leaderboard.html").as_uri())
    assert len(set(page.locator("section:has(.heat) p").all_text_contents())) == 2
    assert "ranked by" in page.locator("section", has_text="Worst blunders").text_content()


def test_optimal_is_known_under_any_name(board):
    assert f"The time a move of {NAMES[3]} understates" in " ".join(notes(board.results))


def test_regret_needs_no_scrolling(page):
    board = run_tournament({LONG[0]: lambda _: -1, "optimal": "optimal"}, games=4, workers=1)
    page.goto((board.folder / "leaderboard.html").resolve().as_uri())
    for width in 1024, 375:
        page.set_viewport_size({"width": width, "height": 800})
        regret = page.locator("#ranking td", has_text=" to 0.5000)").first.bounding_box()
        frame = page.locator(".scroll").first.bounding_box()
        assert regret["x"] + regret["width"] <= frame["x"] + frame["width"]


def test_no_regret_is_shown_above_the_most_that_there_is():
    board = run_tournament(["random", "sun"], games=4, workers=1)
    (regret,) = (column for column in columns(board.results) if column.header == "regret")
    assert all(agent.regret + agent.regret_margin > 0.5 for agent in board.agents)
    assert all(regret.text(agent).endswith(" to 0.5000)") for agent in board.agents)
