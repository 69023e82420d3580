"""A search for a sign that is cut short leaves nothing behind that makes a later question undecided."""

import pytest
from sympy import symbols

from symest.algebra.signs.domain import Domain
from symest.algebra.signs.memory import remembered
from symest.algebra.signs.positivity import Positivity
from symest.algebra.signs.sign_sets import ANY, NONNEGATIVE, POSITIVE

p = symbols("p")


def test_a_question_met_inside_its_own_premise_is_asked_again():
    memory = {}

    def premise():
        conclusion()
        return POSITIVE

    def conclusion():
        return remembered(memory, "conclusion", lambda: remembered(memory, "premise", premise))

    assert remembered(memory, "premise", premise) == POSITIVE
    assert conclusion() == POSITIVE


def test_a_complete_inner_search_is_kept():
    memory = {}
    remembered(memory, "outer", lambda: remembered(memory, "inner", lambda: NONNEGATIVE) and ANY)
    assert memory == {"outer": ANY, "inner": NONNEGATIVE}


def test_an_interrupted_search_is_forgotten(monkeypatch):
    def interrupt(*_):
        raise KeyboardInterrupt

    domain = Domain([p > 0, p < 1])
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Positivity, "_irreducible", interrupt)
        domain.signs(p - p**2)
    assert domain.is_positive(p - p**2)
