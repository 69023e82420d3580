"""Every method against its brute-force twin: a loop over all the samples."""

import random
from collections import Counter
from fractions import Fraction
from itertools import accumulate, combinations, pairwise, permutations, product
from math import floor, prod
from statistics import median, variance

import pytest
import sympy as sp

from symest.model.populations import Population
from symest.model.sequences import Sample
from symest.problems import solve_text
from symest.sampling.finite import sweep
from symest.sampling.finite.joint import _joint_or_refusal, joint


def answer(text):
    solution = solve_text(text)
    assert solution.error is None, solution.error.message
    (found,) = solution.answers
    assert found.status == "exact", found.message
    return found.final


def table_of(statistic, samples):
    counts = Counter(sp.S(statistic(sample)) for sample in samples)
    return {value: sp.Rational(count, counts.total()) for value, count in counts.items()}


def mean(x):
    return Fraction(sum(x)) / len(x)


def kth(k):
    return lambda x: sorted(x)[k - 1]


# N stands for the size of the sample.
STATISTICS = {
    "sum(X)": sum,
    "abs(mean(X) - 1)": lambda x: abs(mean(x) - 1),
    "svar(X)": variance,
    "sum_{i=1}^N (X_i - mean(X))^3": lambda x: sum((a - mean(x)) ** 3 for a in x),
    "sum_{i=1}^N 1 / (1 + X_i^2)": lambda x: sum(1 / (1 + a * a) for a in x),
    "sum(X) / (1 + sum_{i=1}^N X_i^2)": lambda x: sum(x) / (1 + sum(a * a for a in x)),
    "sum_{i=1}^N i X_i": lambda x: sum(i * a for i, a in enumerate(x, 1)),
    "sum_{i=2}^N X_i - sum_{i=1}^3 X_i^2": lambda x: sum(x[1:]) - sum(a * a for a in x[:3]),
    "X_2 sum(X)": lambda x: x[1] * sum(x),
    "prod_{i=1}^N X_i": prod,
    "max(X)": max,
    "min(X)": min,
    "median(X)": median,
    "X_(2)": kth(2),
    "range(X)": lambda x: max(x) - min(x),
    "X_(3) - 7 X_(2)": lambda x: kth(3)(x) - 7 * kth(2)(x),
    "max(X) + 7 X_(2)": lambda x: max(x) + 7 * kth(2)(x),
    "X_(1) + 3 X_(2) + 9 X_(4)": lambda x: min(x) + 3 * kth(2)(x) + 9 * kth(4)(x),
    "sum_{k=2}^{N - 1} X_(k)": lambda x: sum(sorted(x)[1:-1]),
    "median(X) - mean(X)": lambda x: median(x) - mean(x),
    "max(X) - mean(X)": lambda x: max(x) - mean(x),
    "X_1 - 3 median(X)": lambda x: x[0] - 3 * median(x),
    "X_3 X_1 - max(X)": lambda x: x[2] * x[0] - max(x),
    "distinct(X)": lambda x: len(set(x)),
    "X_1 distinct(X)": lambda x: x[0] * len(set(x)),
    "sum_{i=1}^N abs(X_i - mean(X))": lambda x: sum(abs(a - mean(x)) for a in x),
    "sum_{i=1}^N abs(X_i - median(X))": lambda x: sum(abs(a - median(x)) for a in x),
    "sum_{i=1}^N I(X_i > X_2)": lambda x: sum(a > x[1] for a in x),
    "sum_{i=1}^N sum_{j=i+1}^N abs(X_i - X_j)": lambda x: sum(abs(a - b) for a, b in combinations(x, 2)),
    "sum_{i=1}^N sum_{j=i+1}^N I(X_i > X_j)": lambda x: sum(a > b for a, b in combinations(x, 2)),
    "X_1 sum_{i=1}^{N - 1} abs(X_{i+1} - X_i)": lambda x: x[0] * sum(abs(a - b) for a, b in pairwise(x)),
    "sum_{i=1}^N I(sum_{j=1}^i X_j > 0)": lambda x: sum(total > 0 for total in accumulate(x)),
    "floor(mean(X)) + I(X_1 < X_2 or X_2 = X_3)": lambda x: floor(mean(x)) + (x[0] < x[1] or x[1] == x[2]),
    "sqrt(svar(X))": lambda x: sp.sqrt(variance(x)),
}


def random_population(rng, size):
    """Small, sparse, fractional, or too large for a machine word."""
    scale = rng.choice([3, 3, 9, 10**6, 10**20])
    values = [Fraction(rng.randint(-scale, scale), rng.choice([1, 1, 2])) for _ in range(size - 1)]
    return [*values, rng.choice(values)]


@pytest.mark.parametrize("replace", [True, False])
@pytest.mark.parametrize("text", STATISTICS)
def test_table(text, replace):
    rng = random.Random(f"{text} {replace}")
    for size in (4, 5):
        members = random_population(rng, 8 - size if replace else size + 1)
        members = [value % 50 for value in members] if "sqrt" in text else members
        samples = product(members, repeat=size) if replace else permutations(members, size)
        law = f"Population({', '.join(map(str, members))}){'' if replace else ' without replacement'}"
        found = answer(f"X_1, ..., X_{size} ~ {law}; find Distribution({text.replace('N', str(size))})")
        expected = table_of(STATISTICS[text], samples)
        assert list(found.items()) == sorted(expected.items()), law


@pytest.mark.parametrize("text", STATISTICS)
def test_symbolic_probabilities(text):
    found = answer(f"X_1, ..., X_4 ~ Mass(-1: p/2, 0: 1 - p, 2: p/2); find Distribution({text.replace('N', '4')})")
    samples = product(map(Fraction, [-1, 0, 0, 0, 0, 2]), repeat=4)
    at = found.map(lambda part: part.subs("p", sp.Rational(1, 3)))
    assert dict(at) == table_of(STATISTICS[text], samples)


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize("text", ["sum(X)", "svar(X)", "max(X)", "median(X)", "range(X)", "distinct(X)"])
def test_symbolic_values_in_unknown_order(text, replace):
    found = answer(f"X_1, ..., X_3 ~ Population(a, b, c, 1) {replace}; find E({text})")
    for point in ((0, 5, 2), (1, 1, -3), (2, 2, 2)):
        members = list(map(Fraction, (*point, 1)))
        samples = list(permutations(members, 3) if replace else product(members, repeat=3))
        assert found.subs(dict(zip("abc", point, strict=True))) == mean(list(map(STATISTICS[text], samples)))


TWO_SAMPLES = {
    "mean(X) - mean(Y)": lambda x, y: mean(x) - mean(y),
    "max(X) min(Y)": lambda x, y: max(x) * min(y),
    "sum_{i=1}^3 X_i Y_i": lambda x, y: sum(a * b for a, b in zip(x, y, strict=True)),
    "sum_{i=1}^3 (X_i - mean(X)) (Y_i - mean(Y))": lambda x, y: sum(
        (a - mean(x)) * (b - mean(y)) for a, b in zip(x, y, strict=True)
    ),
    "median(D)": lambda x, y: median(a - b for a, b in zip(x, y, strict=True)),
    "sum_{i=1}^3 sum_{j=1}^3 I(X_i > Y_j)": lambda x, y: sum(a > b for a in x for b in y),
    "sum_{i=1}^3 I(X_i > median(Y))": lambda x, y: sum(a > median(y) for a in x),
    "Y_2 sum_{i=1}^3 I(X_i > Y_i)": lambda x, y: y[1] * sum(a > b for a, b in zip(x, y, strict=True)),
}


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize("text", TWO_SAMPLES)
def test_two_samples(text, replace):
    laws = f"X_1, ..., X_3 ~ Population(0, 2, 5); Y_1, ..., Y_3 ~ Population(1, 2, 2, 7) {replace}; D_i = X_i - Y_i"
    second = permutations([1, 2, 2, 7], 3) if replace else product([1, 2, 2, 7], repeat=3)
    expected = table_of(lambda both: TWO_SAMPLES[text](*both), product(product([0, 2, 5], repeat=3), second))
    assert dict(answer(f"{laws}; find Distribution({text})")) == expected


@pytest.mark.parametrize("text", ["max(X)", "X_1 X_3", "svar(X)", "median(X)", "X_2"])
def test_cells_of_a_multinomial(text):
    statistic = STATISTICS.get(text) or (lambda x: x[1] if text == "X_2" else x[0] * x[2])
    trials = product([0, 1, 1, 2, 3, 3], repeat=4)
    expected = table_of(statistic, ([Fraction(row.count(cell)) for cell in range(4)] for row in trials))
    found = answer(f"X_1, ..., X_4 ~ Multinomial(4, p, 1/3, 1/3 - p, 1/3); find Distribution({text} + 0.5) at p = 1/6")
    assert dict(found) == {value + sp.S.Half: probability for value, probability in expected.items()}


@pytest.mark.parametrize("text", ["svar(X)", "max(X)", "median(X)", "sum_{i=1}^N i X_i", "X_2 sum(X)"])
def test_laws_that_vary_by_draw(text):
    samples = product(*([Fraction(k) for k in range(1, i + 2)] for i in range(1, 5)))
    found = answer(f"X_1, ..., X_4 ~ DiscreteUniform(1, i + 1); find Distribution({text.replace('N', '4')})")
    assert dict(found) == table_of(STATISTICS[text], samples)


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize(("text", "reduce"), [("sum(D)", sum), ("max(D)", max), ("sum_{i=1}^3 c_{4 - i} D_i", None)])
def test_known_constants(text, reduce, replace):
    def statistic(x):
        d = [c * a for c, a in zip((1, 5, -2), x, strict=True)]
        return reduce(d) if reduce else -2 * d[0] + 5 * d[1] + d[2]

    samples = permutations([0, 1, 3, 4], 3) if replace else product([0, 1, 3, 4], repeat=3)
    law = f"c = (1, 5, -2); X_1, ..., X_3 ~ Population(0, 1, 3, 4) {replace}; D_i = c_i X_i"
    assert dict(answer(f"{law}; find Distribution({text})")) == table_of(statistic, samples)


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize("given", ["sum(X)", "max(X)", "median(X)", "distinct(X)", "svar(X)"])
def test_conditioning(given, replace):
    members = list(map(Fraction, [0, 1, 1, 3, 4, 7]))
    groups = {}
    for x in permutations(members, 4) if replace else product(members, repeat=4):
        groups.setdefault(STATISTICS[given](x), []).append(x[0] * x[1])
    law = f"X_1, ..., X_4 ~ Population(0, 1, 1, 3, 4, 7) {replace}; S = {given}"
    value, group = max(groups.items(), key=lambda item: len(item[1]))
    assert answer(f"{law}; find Var(X_1 X_2 | S = {value})") == mean([(a - mean(group)) ** 2 for a in group])
    squares = sum(mean(group) ** 2 * len(group) for group in groups.values()) / sum(map(len, groups.values()))
    assert answer(f"{law}; find E(E(X_1 X_2 | S)^2)") == squares


@pytest.mark.parametrize("replace", [True, False])
def test_batches_give_the_same_table(monkeypatch, replace):
    x = Sample("X", Population([1, 2, 2, 5, 6, 9, 11]), 5, replace)
    statistic = (abs(x - x.mean()).sum() / x.max()) ** sp.S.Half
    whole = joint((statistic,), ()).table(0)
    _joint_or_refusal.cache_clear()
    monkeypatch.setattr(sweep, "_BATCH", 5)
    monkeypatch.setattr(sweep, "_REMERGE", 10)
    assert joint((statistic,), ()).table(0) == whole


@pytest.mark.parametrize("replace", ["", "without replacement"])
@pytest.mark.parametrize("text", ["max(X)", "2 min(X) - 1", "median(X)", "X_(2)^2"])
def test_power_sums_agree_with_the_table(text, replace):
    law = f"X_1, ..., X_5 ~ Population(-3, -2.5, ..., 600) {replace}"
    table = answer(f"{law}; find Distribution({text})")
    assert answer(f"{law}; find MSE({text}, 7)") == sp.Add(*((value - 7) ** 2 * p for value, p in table.items()))
