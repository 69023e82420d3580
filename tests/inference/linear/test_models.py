import random

import pytest
from sympy import Matrix, Rational, symbols

import symest as se
from symest.problems import solve_text

ERRORS = "u_1, ..., u_n ~ Moments(0, sigma^2); "
VECTOR = "X in R^{n x p}; Z in R^{n x q}; beta in R^p; delta in R^q; u in R^n ~ Normal(0, sigma^2 I); "
BLOCKS = VECTOR + "Y = X beta + Z delta + u; R = Y - X OLS(beta) - Z OLS(delta); M = I - Z (Z' Z)^-1 Z'"
n, sigma = symbols("n sigma")


def answer(text):
    solution = solve_text(text)
    assert solution.error is None
    return solution.answers[-1]


@pytest.mark.parametrize("estimator", ["OLS", "WLS"])
@pytest.mark.parametrize(
    ("mean", "row", "offset"),
    [
        ("a x_i + b z_i", lambda i, x, z: [x, z], 0),
        ("a + b x_i", lambda i, x, z: [1, x], 0),
        ("a + b x_i + c z_i", lambda i, x, z: [1, x, z], 0),
        ("2 a + b (x_i - z_i) + 3", lambda i, x, z: [2, x - z], 3),
        ("a + b i + c x_i^2", lambda i, x, z: [1, i, x**2], 0),
        ("a (1 - z_i) + b z_i", lambda i, x, z: [1 - z, z], 0),
    ],
)
def test_formulas_agree_with_the_normal_equations_on_data(estimator, mean, row, offset):
    rng = random.Random(mean)
    x, z, y, v = (tuple(rng.sample(range(1, 30), 5)) for _ in range(4))
    design = Matrix([row(i + 1, x[i], z[i]) for i in range(5)])
    weights = Matrix.diag(*(Rational(1, k) if estimator == "WLS" else 1 for k in v))
    expected = (design.T * weights * design).solve(design.T * weights * Matrix([k - offset for k in y]))
    data = ", ".join(f"{name} = {values}" for name, values in (("x", x), ("z", z)) if f"{name}_i" in mean)
    names = ", ".join("abc"[: design.cols])
    model = f"u_1, ..., u_n ~ Normal(0, sigma^2 v_i); Y_i = {mean} + u_i"
    assert Matrix(answer(f"{model}; find {estimator}({names}) at Y = {y}, v = {v}, {data}").at) == expected


def test_a_time_trend_has_a_closed_form_and_needs_two_points():
    found = answer(ERRORS + "Y_i = a + b i + u_i; find Var(OLS(b))")
    assert (found.value - 12 * sigma**2 / (n**3 - n)).cancel() == 0
    assert found.conditions == (n >= 2,)


@pytest.mark.parametrize(
    ("setting", "claim"),
    [
        (ERRORS + "Y_i = a + b (x_i - mean(x)) + u_i", "OLS(a) = mean(Y)"),
        (ERRORS + "Y_i = a + b x_i + 2 c x_i + u_i", "E(OLS(b + 2 c)) = b + 2 c"),
        (ERRORS + "v_1, ..., v_m ~ N(0, 1); Y_i = a + u_i; Z_i = a + d + v_i", "OLS(d) = mean(Z) - mean(Y)"),
        (ERRORS + "Y_i = b x_i + s u_i", "OLS(b) = (sum_{i=1}^n x_i Y_i) / (sum_{i=1}^n x_i^2)"),
        (ERRORS + "X_1, ..., X_n ~ N(0, 1); Y_i = b X_i + u_i", "Var(OLS(b) | X) = sigma^2 / (sum_{i=1}^n X_i^2)"),
        ("u_1, u_2, u_3 ~ N(0, 1); Y_1 = a + u_1; Y_2 = b + u_2; Y_3 = a + b + u_3", "Var(OLS(a)) = 2/3"),
        ("Y_1, ..., Y_n ~ Poisson(lambda t_i)", "WLS(lambda) = sum(Y) / sum(t)"),
        (BLOCKS, "Var(OLS(beta)) = sigma^2 (X' M X)^-1"),
        (BLOCKS, "(X' X)^-1 X' Y = OLS(beta) + (X' X)^-1 X' Z OLS(delta)"),
        (BLOCKS, "E(R' R) = (n - p - q) sigma^2"),
        (VECTOR + "Y = X beta + u", "E(MLE(sigma^2)) = (n - p) sigma^2 / n"),
        (VECTOR + "x in R^n; Y = b x + u", "Var(OLS(b)) = sigma^2 / (x' x)"),
        ("X in R^{n x p}; beta in R^p; Y in R^n ~ Normal(X beta, sigma^2 I)", "MLE(beta) = (X' X)^-1 X' Y"),
    ],
)
def test_claim(setting, claim):
    found = answer(f"{setting}; prove {claim}")
    assert found.status == "proved" and found.steps


@pytest.mark.parametrize(
    ("text", "status"),
    [
        (ERRORS + "Y_i = a + b x_i + u_i; find OLS(b) at x = (1, 1, 1), Y = (1, 3, 4)", "not-unique"),
        (ERRORS + "Y_i = b x_i + 2 c x_i + u_i; find OLS(b)", "not-unique"),
        (ERRORS + "Y_i = a exp(b x_i) + u_i; find OLS(a)", "undecided"),
        (ERRORS + "Y_i = a x_i + b z_i + u_i; assume a + b = 1; find OLS(a)", "undecided"),
        ("Y_1, ..., Y_n ~ Poisson(a + b t_i); find WLS(b)", "undecided"),
    ],
)
def test_no_estimator_is_guessed(text, status):
    assert answer(text).status == status


def test_a_second_sample_with_the_same_scale_is_not_dropped():
    model = "X in R^{n x p}; beta in R^p; u in R^n ~ Normal(0, sigma^2 I); W ~ Normal(0, sigma^2); Y = X beta + u"
    scale, coefficients = se.solve(f"{model}\nfind MLE(sigma)\nfind MLE(beta)").answers
    assert "W also bears on sigma" in str(scale.message)
    assert coefficients.status == "exact"
