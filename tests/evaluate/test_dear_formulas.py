"""A general formula that is dear is left out, but only where the given values can do without it."""

from sympy import Rational

import symest as se
from symest.errors import Undecided
from symest.evaluate import particular


def answer_with_no_effort(monkeypatch, problem):
    monkeypatch.setattr(particular, "MAX_EFFORT_OF_FORMULA", 0)
    return se.solve(problem).answers[0]


def test_the_values_are_worked_directly(monkeypatch):
    answer = answer_with_no_effort(monkeypatch, "W ~ Uniform(0, h); find P(W^2 < 7 k) at h = 5, k = 7/4")
    assert (answer.value, answer.at) == (None, Rational(7, 10))
    assert answer.check != "none"


def test_the_formula_is_found_after_all_if_they_cannot_be(monkeypatch):
    def refuse(instance):
        raise Undecided("too large")

    monkeypatch.setattr(particular.ParticularCase, "directly", refuse)
    answer = answer_with_no_effort(monkeypatch, "W_1, ..., W_m ~ Poisson(13 h); find Var(mean(W)) at m = 2, h = 4")
    assert answer.value is not None
    assert answer.at == 26
