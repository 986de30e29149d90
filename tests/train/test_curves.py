import pytest

from evaluate import plot_curves


@pytest.mark.parametrize("figure", ["regret", "score against random"])
def test_curves_in_episodes_and_in_steps_are_drawn_against_samples(figure, monkeypatch):
    def curve(unit):
        return [{unit: 0, figure: 0.3, "samples": 0}, {unit: 100, figure: 0.1, "samples": 700}]

    drawn = []
    monkeypatch.setattr("evaluate.analysis.curves.save_plot", lambda axes, _: drawn.append(axes))
    plot_curves({"td": curve("episodes"), "ppo": curve("steps")}, "both.png")
    (axes,) = drawn
    assert axes.get_xlabel() == "samples"
    assert [line.get_xydata().tolist() for line in axes.lines] == [[[0, 0.3], [700, 0.1]]] * 2
