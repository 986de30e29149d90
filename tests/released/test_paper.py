"""`ptt paper`."""

from pathlib import Path

from tests.released.interface import FILES, KEYS

QUICK = "paper --games 4 --grids 2 --workers 1 --quiet --out p"


def rates(pairings, source):
    return [row[source][name]["rate"] for row in pairings for name in ("win", "loss", "tie")]


def test_paper(ptt, ptt_json, refused, read):
    printed, stored = ptt_json(QUICK), read("p/paper.json")
    assert FILES["paper"] <= {path.name for path in Path("p").iterdir()}
    assert KEYS["paper printed"] <= set(printed)
    assert KEYS["paper"] | KEYS["record"] <= set(stored)
    assert (printed["engine"], printed["pairings"]) == ("compiled", stored["pairings"])
    settings = {"games": 4, "grids": 2, "engine": "compiled", "seed": 0, "workers": 1, "json": True}
    assert {key: stored["config"][key] for key in settings} == settings
    pairings = stored["pairings"]
    assert len(pairings) >= 11
    for row in pairings:
        assert KEYS["paper pairing"] <= set(row)
        for source in ("published", "played", "exact"):
            assert all(KEYS["paper rate"] <= set(row[source][n]) for n in ("win", "loss", "tie"))
    published = {(row["agent"], row["against"]): row["published"] for row in pairings}
    assert round(published["win-fast", "random"]["win"]["rate"], 6) == 0.706

    assert "--force" in refused(QUICK)
    assert "win-fast" in ptt(QUICK, "--force", "--seed", 1, "--grids", 3, "--engine", "compiled")
    again = read("p/paper.json")["pairings"]
    assert rates(again, "played") != rates(pairings, "played")
    assert rates(again, "exact") != rates(pairings, "exact")


def test_the_problog_engine_is_a_choice(refused):
    """Its games take minutes, so the command is stopped just after it has read its flags."""
    Path("p").mkdir()
    Path("p/paper.json").write_text("{}")
    assert "--force" in refused(QUICK, "--engine", "problog")
    assert "guess" in refused(QUICK, "--engine", "guess")
