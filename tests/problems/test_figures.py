from math import exp, isclose, log

import pytest

from symest.errors import Undecided
from symest.problems.batch import solve
from symest.problems.figures import figures_of
from symest.results.figures import Curve, Dot, ShadedRegion, Spikes, VerticalLine


def marks(text, kind):
    (figure,) = figures_of(solve(text))
    return [mark for mark in figure.marks if isinstance(mark, kind)]


def test_a_distribution_has_its_mean_and_target():
    text = "X_1, X_2 ~ Population(1, 2, 3, 4); find Bias(max(X), 4), MSE(max(X), 4)"
    assert marks(text, Spikes)[0].points == ((1, 1 / 16), (2, 3 / 16), (3, 5 / 16), (4, 7 / 16))
    assert [rule.x for rule in marks(text, VerticalLine)] == [25 / 8, 4]


def test_a_density_is_a_curve():
    (curve,) = marks("X_1, X_2 ~ Exponential(1); find Distribution(sum(X))", Curve)
    assert all(isclose(y, x * exp(-x), abs_tol=1e-9) for x, y in curve.points)


def test_a_log_likelihood_shows_a_maximum_on_the_edge_of_what_is_allowed():
    text = "X_1, ..., X_3 ~ Exponential(lambda); assume lambda >= 1/2; observe X = (1, 3, 4); find MLE(lambda)"
    assert all(isclose(y, 3 * log(x) - 8 * x) for x, y in marks(text, Curve)[0].points)
    assert marks(text, Dot)[0].point == pytest.approx((0.5, 3 * log(0.5) - 4))
    assert min(x for x, _ in marks(text, ShadedRegion)[0].points) == pytest.approx(0.5, abs=0.02)


def test_a_log_likelihood_stops_where_the_data_become_impossible():
    (curve,) = marks("X_1, ..., X_3 ~ Uniform(0, theta); observe X = (1, 3, 4); find MLE(theta)", Curve)
    assert curve.points[0] == pytest.approx((4, -3 * log(4)))


def test_three_cells_make_a_triangle():
    text = """X_1, ..., X_3 ~ Multinomial(705, p_1, p_2, p_3); assume p_1 <= p_2 or p_1 <= p_3
        observe X = (270, 225, 210); find MLE(p_1, p_2, p_3)"""
    assert len(marks(text, ShadedRegion)) == 2
    assert marks(text, Dot)[-1].point[0] == pytest.approx(0.5)


def test_rival_estimators_are_compared_over_what_matters():
    coins = "X_1, ..., X_n ~ Bernoulli(p); find MSE(mean(X), p), MSE((sum(X) + 1) / (n + 2), p)"
    assert all(isclose(y, x * (1 - x) / 10, abs_tol=1e-9) for x, y in marks(coins, Curve)[0].points)
    scale = "X_1, ..., X_n ~ Uniform(0, theta); find MSE(2 mean(X), theta), MSE(max(X), theta)"
    assert all(isclose(y, 1 / (3 * n)) for n, y in marks(scale, Curve)[0].points)


def test_plot_gives_a_matplotlib_figure_or_says_why_not():
    table = solve("X_1, X_2 ~ Population(1, 2); find Distribution(sum(X))").answers[0].value
    (axes,) = table.plot(target=4).axes
    assert axes.get_legend_handles_labels()[1] == ["mean 3", "target 4"]
    with pytest.raises(Undecided, match="no picture"):
        solve("X ~ Poisson(m); find E(X)").plot()
