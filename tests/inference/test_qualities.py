"""Sufficiency, completeness and the other qualities of a given statistic."""

import random
from collections import defaultdict
from itertools import product

import pytest

import symest as se
from symest.inference.qualities import sufficiency
from symest.proof import qualities

NORMAL = "X_1, ..., X_n ~ N(m, s^2)"
UNIFORM = "X_1, ..., X_n ~ Uniform(0, t)"
POISSON = "X_1, ..., X_n ~ Poisson(t)"


def answer(problem):
    (found,) = se.solve(problem).answers
    return found


@pytest.mark.parametrize("seed", range(4))
def test_weighted_sums_of_tosses_against_enumeration(seed):
    weights = [random.Random(10 * seed + k).randint(1, 4) for k in range(3)]
    totals = defaultdict(set)
    for tosses in product((0, 1), repeat=3):
        totals[sum(w * x for w, x in zip(weights, tosses, strict=True))].add(sum(tosses))
    is_sufficient = all(len(each) == 1 for each in totals.values())
    statistic = " + ".join(f"{w} B_{k}" for k, w in enumerate(weights, 1))
    for quality, holds in (("sufficient", is_sufficient), ("minimal sufficient", is_sufficient and len(totals) == 4)):
        found = answer(f"B_1, B_2, B_3 ~ Bernoulli(p); prove {statistic} {quality} for p")
        assert found.status == ("proved" if holds else "refuted")


@pytest.mark.parametrize(
    ("model", "claim", "status"),
    [
        (NORMAL, "(mean(X), svar(X)) minimal sufficient for m, s", "proved"),
        (NORMAL, "mean(X)^3 sufficient for m | s", "proved"),
        (NORMAL, "mean(X)^2 sufficient for m | s", "refuted"),
        (NORMAL, "mean(X) sufficient for m", "undecided"),
        (NORMAL, "svar(X) ancillary for m", "proved"),
        (NORMAL, "svar(X) ancillary for s", "refuted"),
        (NORMAL, "mean(X) - m ancillary for m", "error"),
        (NORMAL, "mean(X) sufficient", "error"),
        (UNIFORM, "max(X) is complete for t", "proved"),
        (UNIFORM, "(min(X), max(X)) minimal sufficient for t", "refuted"),
        (UNIFORM, "min(X)/max(X) ancillary for t", "proved"),
        (UNIFORM, "max(X) unbiased for t", "refuted"),
        (UNIFORM, "max(X) consistent for t", "proved"),
        (POISSON, "X_1 complete for t", "proved"),
        (POISSON, "X_1 - X_2 complete for t", "refuted"),
        (POISSON, "mean(X) + 1 consistent for t", "refuted"),
        ("X_1, ..., X_n ~ Gamma(a, rate=b)", "(prod(X), sum(X)) minimal sufficient for a, b", "proved"),
        ("X ~ Cauchy(t, 1)", "X unbiased for t", "refuted"),
    ],
)
def test_verdicts(model, claim, status):
    assert answer(f"{model}; prove {claim}").status == status


@pytest.mark.parametrize("statistic", ["(X_1, X_1 X_2)", "(X_1 + X_2) I(X_1 != X_2)", "(X_1, (X_1 - 1) X_2)"])
def test_a_failure_with_probability_zero_refutes_nothing(statistic):
    assert answer(f"X_1, X_2 ~ N(m, 1); prove {statistic} sufficient for m").status != "refuted"


@pytest.mark.parametrize("law", ["Uniform(t, 2 t)", "Density(2 x/(3 t^2), t < x < 2 t)"])
def test_ends_that_move_the_same_way_give_no_completeness(law):
    # Under the uniform law sin(2 pi log_2(X))/X has mean 0 and is correlated with X, so 2 X/3 is not the best.
    assert answer(f"X ~ {law}; prove X complete for t").status in ("refuted", "undecided")
    assert answer(f"X ~ {law}; find UMVUE(t)").status in ("none", "undecided")


def test_ends_that_move_apart_give_completeness():
    assert answer("X_1, ..., X_n ~ Uniform(-t, t); prove max(abs(X)) complete for t").status == "proved"


def test_a_refutation_shows_its_witness():
    shown = str(se.solve(f"{POISSON}; prove X_1 sufficient for t"))
    assert "X = (0, 0)" in shown and "X = (0, 1)" in shown


def test_a_false_proof_of_sufficiency_is_withheld(monkeypatch):
    def always(given):
        proof = sufficiency(type(given)(given.factorisation.statistic, given.written, given.question))
        return type(proof)(True, "", evidence=(type(proof.evidence[0])(given.question.quantity, given.formula),))

    monkeypatch.setitem(qualities._OF_THE_MODEL, "sufficient", always)
    found = answer(f"{POISSON}; assume n >= 2; prove X_1 sufficient for t")
    assert found.status == "undecided" and "withheld" in found.message


@pytest.mark.parametrize(
    ("claim", "status"),
    [("sign(Xbar) consistent for sign(mu)", "undecided"), ("1/Xbar consistent for 1/mu", "proved")],
)
def test_consistency_is_not_proved_by_leaving_out_a_parameter(claim, status):
    assert se.solve(f"X_1, ..., X_n ~ Normal(mu, 1); prove {claim}").answers[0].status == status
