import pytest

from tutelage import plots
from tutelage.runs.episodes import binned


def test_binning_averages_within_equal_spans_and_skips_empty_ones():
    steps, returns = binned([10, 20, 90, 100], [1, 3, 5, 9], points=4)
    assert (list(steps), list(returns)) == ([15, 95], [2, 7])


def test_a_seed_that_stopped_early_keeps_its_last_value():
    _, (axes,) = plots.panels()
    plots.draw_seeds(axes, [([0, 10], [0, 8]), ([0, 100], [0, 2]), ([], [])], "arm", plots.BLUE)
    assert axes.lines[0].get_ydata()[-1] == 5


@pytest.mark.parametrize("scale", ["linear", "log"])
def test_labels_that_look_like_broken_formulas_are_drawn_as_text(tmp_path, scale):
    label = r"$\nosuch{$"
    figure, (axes,) = plots.panels()
    axes.set_xscale(scale)
    plots.draw_seeds(axes, [([1, 10], [0, 8])], label, plots.BLUE)
    plots.mark_steps(axes, [(5, label)])
    plots.label_curves(axes, label)
    plots.save(figure, tmp_path / "plot.png")
    assert (tmp_path / "plot.png").read_bytes().startswith(b"\x89PNG")
