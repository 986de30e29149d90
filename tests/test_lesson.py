import pytest

from tests.support import ROOT


def test_the_lesson_runs_in_jupyter_and_shows_its_results():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    lesson = nbformat.read(ROOT / "examples/lesson.ipynb", as_version=4)
    nbclient.execute(lesson, cwd=".")
    outputs = [output for cell in lesson.cells for output in cell.get("outputs", [])]
    board, curve, run, difference, ranking = (each.data for each in outputs if "data" in each)
    assert "image/png" in board
    assert "image/png" in curve
    assert "<td>optimal</td>" in run["text/html"]
    assert "<th>regret</th>" in difference["text/html"]
    assert "q-learner" in ranking["text/markdown"]
