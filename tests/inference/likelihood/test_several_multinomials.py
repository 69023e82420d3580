"""Samples are pooled only where the restrictions say that all their probabilities are the same."""

import pytest
from scipy import stats
from sympy import Rational

import symest as se

TABLE = {"p": (10, 20, 30), "q": (5, 0, 15), "r": (8, 8, 4)}
MODEL = "; ".join(
    f"{name}_1, ..., {name}_3 ~ Multinomial({sum(row)}, {p}_1, {p}_2, {p}_3); observe {name} = {row}"
    for name, (p, row) in zip("ABC", TABLE.items(), strict=True)
)


@pytest.mark.parametrize(
    ("ties", "expected"),
    [
        ("", ("1/6", "3/4", "1/5")),
        ("assume p_1 = q_1, q_2 = p_2", ("15/80", "45/80", "1/5")),
        ("assume p_1 = q_1, p_2 = q_2, r_1 = q_1, r_3 = q_3", ("23/100", "49/100", "49/100")),
        ("assume p_1 = q_1", ("15/80", "65/80", "1/5")),
        ("assume p_1 = q_3, p_2 = q_2", ("25/80", "25/80", "1/5")),
    ],
)
def test_estimates(ties, expected):
    (answer,) = se.solve(f"{MODEL}\n{ties}\nfind MLE(p_1, q_3, r_3)").answers
    assert tuple(answer.at) == tuple(map(Rational, expected))


def test_homogeneity_agrees_with_scipy():
    null = "p_1 = q_1 and p_2 = q_2 and p_1 = r_1 and p_2 = r_2"
    (answer,) = se.solve(f"{MODEL}\nfind PValue({null}, method=Pearson)").answers
    assert float(answer.decimal) == pytest.approx(stats.chi2_contingency(list(TABLE.values())).pvalue)
    assert answer.check != "none"
