"""`symest check` must prove what a worked solution claims, and notice when a line of it is spoiled."""

import pytest

from symest.documents import check_file
from symest.problems.batch import solve

PROBLEMS = [
    "X_1, X_2 ~ Population(1, 2, 3, 4); T = max(X); find MSE(T, 4), Var(T)",
    "X_1, ..., X_n ~ Normal(mu, sigma^2); find E(svar(X)), Var(mean(X)) at n = 3, sigma = 2",
    "X_1, ..., X_n ~ Exponential(rate=lambda); find MLE(lambda) at X = (1, 3, 4)",
    "X_1, ..., X_n ~ Population(size=N, mean=mu, variance=sigma^2) without replacement; find Var(mean(X))",
    "X_1, ..., X_n ~ Bernoulli(p); prior p ~ Beta(a, b); find Bayes(p), E(Bayes(p))",
]


def verdicts(text, path):
    path.write_text(text, encoding="utf-8")
    report = check_file(path)
    assert report.error is None
    return report.tally()


@pytest.mark.parametrize("problem", PROBLEMS)
@pytest.mark.parametrize(("format", "name"), [("latex", "a.tex"), ("markdown", "a.md")])
def test_every_claim_of_a_solution_is_proved(problem, format, name, tmp_path):
    tally = verdicts(solve(problem).render(format), tmp_path / name)
    assert tally["proved"] >= 2
    assert tally.keys() <= {"proved", "assumed"}


def test_a_spoiled_solution_is_refuted(tmp_path):
    latex = solve(PROBLEMS[0]).render("latex").replace(r"\frac{26}{16}", r"\frac{27}{16}")
    assert verdicts(latex, tmp_path / "a.tex")["refuted"] >= 1
