import csv
import html
import json

import pytest
from markdown_it import MarkdownIt

from evaluate import run_tournament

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


@pytest.mark.parametrize("width", [1280, 375])
def test_the_page(board, page, width):
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(address := (board.folder / "leaderboard.html").as_uri())
    names = page.locator("#ranking td.name")
    assert names.all_text_contents() == [agent["name"] for agent in board.agents]
    page.get_by_role("button", name="score").click()
    assert names.first.text_content() == "=1+1"
    page.get_by_role("button", name="score").press("Enter")
    assert names.last.text_content() == "=1+1"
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
