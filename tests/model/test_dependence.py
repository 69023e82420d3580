"""What is independent of what, and what a sample's identity and parameters are."""

import pickle

import pytest
from sympy import Sum, Symbol, Tuple, diff, symbols

from symest.errors import InvalidQuestion, Undecided
from symest.evaluate.bare import value_of
from symest.model import families as f
from symest.model.context import Context, Fact, Independent
from symest.model.dependence import Dependence, is_plain
from symest.model.populations import Population
from symest.model.quantities import MLE, Variance
from symest.model.sequences import Constants, Random, Sample
from symest.model.variables import label_of

n, i, j, c = symbols("n i j c")
X, Z = Sample("X", f.Poisson(c), n), Sample("Z", f.Poisson(c))
Q = Sample("Q", f.Uniform(0, 1), n)
Y = Sample("Y", f.Bernoulli(Q), (n, n))
strata = Sample("S", Population([1, 2, 3]), (n, 2), replace=False)
A, B = Sample(("A", "B"), Population([(0, 1), (1, 1), (1, 0)]), n)
child = Sample("C", f.Poisson(Z + Q[1]))
U, V, W = map(Random, "UVW")


@pytest.mark.parametrize(
    ("first", "second", "given", "independent"),
    [
        (X[1], X[2], (), True),
        (X[1], X[n], (), False),
        (X[i] * Sum(X[i], (i, 1, n)), X[i + 1], (), False),
        (X[1], X[2], (X.sum(),), False),
        (X.sum(), Z, (), True),
        (X[1], Z, (X[1] + Z,), False),
        (Y[1, 1], Y[1, 2], (), False),
        (Y[1, 1], Y[2, 1], (), True),
        (Y[1, 1], Y[1, 2], (Q[1],), True),
        (Y[1, 1], Y[1, 2], (Q[2],), False),
        (Y[1, 1], Q[2], (), True),
        (strata[1, 1], strata[1, 2], (), False),
        (strata[1, 1], strata[2, 1], (), True),
        (A[1], B[1], (), False),
        (A[1], B[2], (), True),
        (Z, Q[1], (), True),
        (Z, Q[1], (child,), False),
        (U, Z, (), True),
        (U, V, (), False),
    ],
)
def test_by_the_declarations(first, second, given, independent):
    assert (Dependence().independent(first, second, given) is not None) == independent


def test_a_fact_covers_only_the_variables_that_it_names():
    fact = Fact(Independent(U, V))
    dependence = Dependence([fact])
    assert dependence.independent(U, V**2) == {fact}
    assert dependence.independent(U, V * W) is None
    assert dependence.independent(U, V, given=[W]) is None
    assert dependence.blocks([U, V, Z], lambda item: item)[0] == [[U, V], [Z]]
    assert dependence.blocks([U, V], lambda item: item) == ([[U], [V]], {fact})


def test_no_method_for_independent_draws_is_offered_the_other_structures():
    assert is_plain(Tuple(X.sum(), Q[1], U))
    assert not any(map(is_plain, (Y[1, 1], A[1], child, Sample("R", f.Poisson(c), Z)[1])))
    with pytest.raises(Undecided):
        label_of(Y[1, 1]).size  # noqa: B018


def test_two_samples_alike_are_two_and_stay_so_through_a_pickle():
    first, second = (Sample("V", f.Poisson(c), n).mean() for _ in range(2))
    assert value_of(Variance(first - pickle.loads(pickle.dumps(second)))) == 2 * c / n
    assert value_of(Variance(first - pickle.loads(pickle.dumps(first)))) == 0


def test_a_parameter_may_be_called_i():
    draws = Sample("X", f.Poisson(i), n)
    assert value_of(Variance(draws.sum())) == i * n
    assert value_of(Variance(MLE(draws, i))) == i / n


def test_sympy_sees_the_parameters_within_a_quantity():
    variance = Variance(X.mean())
    assert variance.subs(c, 2).doit() == 2 / n
    assert variance.subs({c: n, n: c}, simultaneous=True).doit() == n / c
    assert diff(variance, c).doit() == 1 / n


def test_the_assumptions_of_a_symbol_are_conditions():
    k = Symbol("k", integer=True, positive=True)
    assert Context().domain(k).is_nonnegative(k - 1)
    with pytest.raises(InvalidQuestion):
        Context().domain(Symbol("k", prime=True))


def test_a_fact_with_several_indices_reaches_the_domain():
    x, w = Constants("x", size=n), Constants("w", size=(n, n))
    context = Context((Fact(x[i] < x[j], (i, j), i < j), Fact(w[j, i] > 0, (i, j))))
    domain = context.domain(x[1] - x[3], w[1, 2])
    assert domain.is_negative(x[1] - x[3])
    assert domain.is_positive(w[1, 2])


@pytest.mark.parametrize(
    "make",
    [
        lambda: Sample("u", f.Poisson(c), (n, n, n, n)),
        lambda: Sample("u", f.Poisson(c), (Constants("m", size=n), n)),
        lambda: Sample("u", f.Poisson(c), (n, Constants("m", size=n))).sum(axis=0),
        lambda: Sample("u", f.Poisson(c), (n, Constants("m", size=n)))[:, 1],
        lambda: Sample("u", f.Poisson(Q)),
        lambda: Sample("u", f.Poisson(c), 2.5),
        lambda: Sample("A", Population([(0, 1), (1, 1)])),
        lambda: Sample(("A", "B"), f.Poisson(c)),
        lambda: Q + Y,
    ],
)
def test_a_declaration_with_no_meaning_is_refused(make):
    with pytest.raises(InvalidQuestion):
        make()
