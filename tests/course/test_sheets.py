from decimal import Decimal
from html import unescape
from xml.etree.ElementTree import fromstring

import pytest
from sympy import Rational

from symest.course.sheets import sheet
from symest.errors import InputError, InvalidQuestion
from symest.render.formula.text import text_of

TANKS = r"""
title "Tanks ]]> <b>"
text "Of {m} tanks we see {n}, out of {c} possible samples."
vary m in {2, ..., 9}
vary n in {2, 3, 4}
assume n < m
c = m^n
X_1, ..., X_n ~ Population(1, ..., m)
find E(max(X)), Var(X_1) t
prove E(X_1) = m/2
"""


@pytest.fixture(scope="module")
def made():
    return sheet([TANKS], variants=8, seed=1)


def numbers_in(solution):
    return [int(word) for word in text_of(solution.problem.story[0]).replace(",", " ").split() if word.isdigit()]


def test_variants_are_different_allowed_tidy_and_right(made):
    drawn = [numbers_in(solution) for (solution,) in made.variants]
    assert len(set(map(tuple, drawn))) == 8
    for (m, n, samples), (solution,) in zip(drawn, made.variants, strict=True):
        mean = solution.answers[0].final
        assert (n < m, samples) == (True, m**n)
        assert mean == sum(Rational(k * (k**n - (k - 1) ** n), m**n) for k in range(1, m + 1))
        assert mean.p < 1000


def test_the_seed_decides_the_sheet_wherever_it_is_made(made):
    assert sheet([TANKS], variants=8, seed=1, timeout=60).files() == made.files()
    assert sheet([TANKS], variants=8, seed=2).questions(1) != made.questions(1)


def test_the_sheet_gives_no_answer_away(made):
    assert "Answer" in made.key(1)
    assert "Answer" not in made.questions(1)
    assert "% symest:" not in made.questions(1)


def test_problems_with_few_variants_still_make_different_sheets():
    coin = "vary n in {2, 3}; X ~ Binomial(n, 1/2); find E(X)"
    assert len({tuple(s.answers[0].final for s in variant) for variant in sheet([coin, coin], 4).variants}) == 4
    with pytest.raises(InvalidQuestion, match="only 4"):
        sheet([coin, coin], 5)


def test_impossible_assumptions_are_named():
    with pytest.raises(InputError, match="no values"):
        sheet("vary n in {2, 3}; assume n > 5; X ~ Binomial(n, 1/2); find E(X)")


def test_moodle_marks_numbers_and_claims_itself(made):
    questions = [question for question in fromstring(made.moodle().encode()) if question.get("type") != "category"]
    assert [question.get("type") for question in questions] == ["numerical"] * 8 + ["essay"] * 8 + ["truefalse"] * 8
    for question, (solution,) in zip(questions, made.variants, strict=False):
        rounded = Decimal(f"{Decimal(solution.answers[0].decimal):.3g}")
        assert (
            abs(Decimal(question.findtext("answer/text")) - rounded)
            <= Decimal(question.findtext("answer/tolerance"))
            < 0.01
        )
        assert "<b>" not in question.findtext("questiontext/text")
        assert "Tanks ]]> <b>" in unescape(question.findtext("questiontext/text"))
        assert "Answer" in question.findtext("generalfeedback/text")
    assert questions[-1].findtext("answer[@fraction='100']/text") == "false"
