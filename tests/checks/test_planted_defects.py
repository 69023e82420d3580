"""A defect is planted in each method in turn, and the check must withhold the answer that it spoils."""

from dataclasses import replace

import pytest
from sympy import Expr, MatrixSymbol, Symbol, Tuple, nan

import symest as se
from symest.algebra.expr.binders import substitute
from symest.checks import comparison
from symest.evaluate import dispatcher, methods
from symest.model.law import Law
from symest.results.testing import Compound

n = Symbol("n")
NORMAL = "X_1, ..., X_n ~ Normal(mu, sigma^2)"
EXPONENTIAL = "X_1, ..., X_n ~ Exponential(rate=a)"
LINE = "u_1, ..., u_n ~ Normal(0, sigma^2); Y_i = a + b x_i + u_i"
MATRIX = "X in R^{n x p}; b in R^p; u in R^n ~ Moments(0, sigma^2 I); Y = X b + u"
# A problem that each method answers. A new method needs a line here.
PROBLEMS = {
    "analysis_of_variance": "Y_i ~ N(a + b i, s^2) for i = 1, ..., 4; observe Y = (1, 4, 3, 7); find ANOVA(Y)",
    "by_differences": "(X_i, Y_i) ~ Normal((a, b), ((4, 1), (1, 9))) for i = 1, ..., 5; find CI(a - b)",
    "hypothesis_test": "X_1, ..., X_4 ~ Normal(mu, sigma^2); find Power(mu <= 0) at mu = 1, sigma = 2",
    "least_squares_fit": "Y_{ij} ~ N(a + b i, s^2) for i = 1, 2, j = 1, 2; observe Y = ((1, 2), (4, 7)); find MLE(b)",
    "of_independent_maps": "X in R^{n x p}; u in R^n ~ Normal(0, sigma^2 I); V = X (X'X)^-1 X'u; R = u - V; "
    "assume n > p + 2; find E((V'V) / (R'R))",
    "of_quadratic_forms": "Y_{ij} ~ N(0, 4) for i = 1, 2, j = 1, 2; find P(sum_{i=1}^2 Ybar_{i.}^2 > 3)",
    "argmin": "X_1, ..., X_n ~ Uniform(0, b); find Argmin(MSE(c max(X), b), c)",
    "bayes": "X_1, ..., X_n ~ Poisson(a); prior a ~ Gamma(2, rate=1); find Bayes(a)",
    "at_its_only_turning_point": "X ~ Exponential(rate=1); assume c > 0; find Argmin(E(2 c X - log(c X)), c)",
    "bayes_risk": "X ~ Binomial(n, a); prior a ~ Beta(2, 1); find BayesRisk(a)",
    "credible_interval": "X ~ Normal(mu, 4); prior mu ~ Flat; find Credible(mu, 0.9)",
    "least_of_a_maximum": "X ~ Binomial(4, p); find Argmin(Sup(MSE((X + w)/6, p), p), w)",
    "posterior_law": "X ~ Poisson(a); prior a ~ Gamma(2, rate=1); find Posterior(a)",
    "posterior_mode": "X ~ Poisson(a); prior a ~ Gamma(2, rate=1); find MAP(a)",
    "supremum": "X ~ Binomial(n, p); find Sup(MSE(X/n, p), p)",
    "best_of_the_candidates": "D ~ Uniform(0, 9); find Argmin(E(s - 3 min(D, s)), s)",
    "by_counting_orders": "X_1, ..., X_4 ~ Uniform(0, 1); find P(X_1 = X_(2))",
    "as_if_uniform": "X_1, ..., X_n ~ Normal(0, 1); Y_1, ..., Y_m ~ Normal(0, 1); find P(max(X) > max(Y))",
    "best_terms": "X_1, ..., X_3 ~ Normal(mu, i); assume sum_i w_i = 1; find Argmin(Var(sum_i w_i X_i), w)",
    "by_algebra": "X_1, ..., X_n ~ Moments(mu, sigma^2); find Var(mean(X))",
    "by_definition": "X_1, ..., X_n ~ Uniform(0, 1); find CDF(max(X), 2/3)",
    "by_equal_shares": "X_1, ..., X_n ~ Moments(mu, sigma^2); assume n >= 2; find E(X_1 | sum(X) = s)",
    "given_the_size": "N ~ Poisson(1); X_1, ..., X_N ~ Uniform(0, 1); find E(prod(1 + X))",
    "by_joint_density": "L ~ Exponential(rate=2); T ~ Exponential(rate=L); find P(T > 5)",
    "by_joint_outcomes": "X ~ Bernoulli(1/3); Y | X ~ Binomial(2, (1 + X)/4); find P(X < Y)",
    "by_noncentral_laws": "X_1, ..., X_n ~ Normal(1, 1); find P(sum(X^2) <= 5)",
    "over_the_sample_variance": f"{NORMAL}; find E((X_1 - mean(X))^2 / svar(X))",
    "by_normal_regression": "(X, Y) ~ Normal((1, 2), ((4, 1), (1, 2))); find P(X > Y)",
    "by_resampled_ranks": "X_1, ..., X_3 ~ Uniform(1, 2); B_1, ..., B_3 ~ Population(X); find E(max(B) | X)",
    "by_tower_rule": "Q ~ Beta(2, 3); Y | Q ~ Binomial(5, Q); find Var(Y)",
    "generating_function": "X ~ Poisson(1); find MGF(X, 1/2)",
    "of_components": "(X, Y) ~ Density(8 x y, 0 < x < y < 1); find E(X)",
    "through_its_law": "(X, Y) ~ Density(8 x y, 0 < x < y < 1); find Quantile(Y, 1/2)",
    "through_marginals": "(X_i, Y_i) ~ Density(8 x y, 0 < x < y < 1) for i = 1, ..., 5; find E(max(Y))",
    "by_laws": f"{EXPONENTIAL}; find E(1/sum(X)) at n = 9, a = 2",
    "by_least_squares": "X in R^{n x p}; b in R^p; u in R^n ~ Normal(0, sigma^2 I); Y = X b + u; find MLE(sigma^2)",
    "by_linearity": "X_1, ..., X_n ~ Uniform(0, 1); random Z; find E(Z + sum(log(X)) + max(X))",
    "by_listing": "X_1, X_2 ~ Population(1, 2, 4); find E(max(X))",
    "by_sample_covariances": "(X_i, Y_i) ~ Normal((0, 0), ((u, c), (c, v))) for i = 1, ..., n; find MLE(u)",
    "by_own_laws": "u_1, u_2 ~ N(0, s^2); A = a + u_1; B = a + u_2; observe A, B; find MLE(a)",
    "by_quadrature": "X ~ Normal(0, 1); find E(1/(2 + cos(X)))",
    "by_rules": "random X, Y; assume E(Y | X) = 1 + X; assume E(X) = 2; find E(Y)",
    "by_spacings": f"{EXPONENTIAL}; find E(X_(2))",
    "by_table": "X_1, ..., X_23 ~ Population(1, ..., 365); find P(distinct(X) < 23)",
    "compare": f"{NORMAL}; find Compare(X_1, mean(X), mu)",
    "confidence_interval": f"{NORMAL}; find CI(mu, 0.9)",
    "delta_method": f"{EXPONENTIAL}; find AsymptoticVar(1/mean(X))",
    "efficient_limit": "X_1, ..., X_n ~ Gamma(a, rate=1); find AsymptoticVar(MLE(a))",
    "given_as_constants": "x_1, ..., x_n ~ Normal(0, 1); u_1, ..., u_n ~ Normal(0, 1); find Var(sum(x u) | x)",
    "given_values_and_an_event": "X ~ Poisson(1); Y ~ Exponential(rate=1); find E(X Y | X = 2 and Y > 1)",
    "in_matrix_form": f"{MATRIX}; find OLS(b)",
    "by_the_inverse": "u_1, ..., u_n ~ N(0, v); Y_i = a x_i + b z_i + c w_i + u_i; find Var(OLS(b))",
    "in_scalar_form": f"{LINE}; find OLS(b)",
    "information": f"{EXPONENTIAL}; find Fisher(a)",
    "least": "X_1, ..., X_n ~ Normal(0, 1); find Least(n, Var(mean(X)) <= 1/5)",
    "left_open": "random X, Y; find E(E(Y | X)^2) + 1",
    "likelihood_function": f"{EXPONENTIAL}; find LogLikelihood",
    "limit_in_probability": f"{EXPONENTIAL}; find Limit(1/mean(X), n)",
    "limiting_law": f"{EXPONENTIAL}; find Limit(P(sqrt(n) (a mean(X) - 1) <= -1/2), n)",
    "normal_limit": f"{EXPONENTIAL}; find AsymptoticVar(median(X) + mean(X))",
    "series": f"{EXPONENTIAL}; find Series(E(1/mean(X)), n, 1)",
    "limit": f"{NORMAL}; find Limit(n Var(mean(X)), n)",
    "maximum_likelihood": f"{EXPONENTIAL}; find MLE(a)",
    "method_of_moments": "X_1, ..., X_n ~ Uniform(0, b); find MoM(b)",
    "of_a_certain_event": "X ~ Normal(0, 1); find P(E(X^2) > 0)",
    "of_a_high_order_statistic": "X_1, ..., X_60 ~ Normal(0, 1); find E(X_(50))",
    "of_combination": "X_1, ..., X_n ~ Uniform(1, 2); find E(max(X) / 2)",
    "of_vectors": f"{MATRIX}; find E(u' u)",
    "over_pairs": "U_1, ..., U_n ~ Uniform(0, 1); find E(sum_{i<j} I(U_i > U_j))",
    "over_the_design": "x_1, ..., x_n ~ Gamma(9, rate=1); u_1, ..., u_n ~ Normal(1, 1)\n"
    "find E(sum(x u)^2/sum(x)^2 - sum(x^2)/sum(x)^2 + sum(u)/sum(x))",
    "solve": "X_1, ..., X_n ~ Uniform(0, b); find Solve(E(c max(X)) = b, c)",
    "prediction_interval": f"{NORMAL}; W ~ Normal(mu, sigma^2); find Prediction(W, 0.9)",
    "quantile": f"{EXPONENTIAL}; find Quantile(min(X), 1/2)",
    "solve_by_tables": "X ~ Normal(0, 1); find Solve(P(X <= c) = 9/10, c)",
    "solve_numerically": "X ~ Normal(1, 1); find Solve(P(abs(X) <= c) = 9/10, c)",
    "of_a_large_count": "X ~ Poisson(6000); find P(X <= 5900)",
    "sufficient": f"{EXPONENTIAL}; find Sufficient(a)",
    "through_one_form": "u in R^n ~ Normal(0, I); find P(u' u < 3) at n = 2",
    "umvue": "X_1, ..., X_n ~ Uniform(0, b); find UMVUE(b)",
    "with_geometric_weights": "u_1, ..., u_n ~ N(0, 1); Y_0 = 0; Y_t = Y_{t-1}/2 + u_t for t = 1, ..., n\n"
    "find Var(Y_n)",
    "with_heavy_tails": "X ~ Pareto(1, a); find Cov(X, log(X))",
}
METHODS = {method.__name__: method for method in methods.every_method()}


def doubled(value):
    if isinstance(value, Law):
        return value.func(*map(doubled, value.args))
    if isinstance(value, Compound):
        return value.map(lambda part: 2 * part if isinstance(part, Expr) else part)
    return Tuple(*map(doubled, value)) if isinstance(value, Tuple) else 2 * value


def one_draw_short(value):
    if matrices := value.atoms(MatrixSymbol):
        return value.xreplace({n: n - 1, **{matrix: matrix for matrix in matrices}})
    return substitute(value, {n: n - 1})


# Twice a sufficient statistic is still sufficient, and an interval from all the draws but one still covers.
HARMLESS = {"sufficient": doubled, "confidence_interval": one_draw_short, "prediction_interval": one_draw_short}


@pytest.fixture
def plant(monkeypatch):
    """plant(method, defect) makes a method spoil its values, and gives the list of those that it has changed."""
    methods_for = dispatcher.methods_for

    def planted(method, defect):
        changed = []

        def defective(question):
            result = method(question)
            if result is None or str(defect(result.value)) == str(result.value):
                return result
            changed.append(result.value)
            return replace(result, value=defect(result.value))

        def with_the_defect(quantity):
            return tuple(defective if each is method else each for each in methods_for(quantity))

        monkeypatch.setattr(dispatcher, "methods_for", with_the_defect)
        dispatcher._by_methods.cache_clear()
        return changed

    yield planted
    dispatcher._by_methods.cache_clear()


def assert_withheld(answer):
    assert (answer.status, answer.value, answer.at) == ("undecided", None, None), answer.final
    assert "check failed" in answer.message


@pytest.mark.parametrize("method", METHODS.values(), ids=METHODS)
def test_a_defect_in_a_method_is_stopped(method, plant):
    problem = PROBLEMS[method.__name__]
    (sound,) = se.solve(problem).answers
    assert sound.final is not None and sound.check != "none", sound.message
    defects = [defect for defect in (doubled, one_draw_short) if defect is not HARMLESS.get(method.__name__)]
    for defect in defects:
        changed = plant(method, defect)
        (answer,) = se.solve(problem).answers
        assert changed or defect is not defects[0], "the method does not answer its problem"
        # At a large n, a simulation cannot tell n from n - 1, so the general formula must give the defect away.
        if changed:
            assert_withheld(answer)


def test_every_interface_withholds_unless_told_not_to_check(plant):
    X = se.Sample("X", se.Poisson(3), size=n)
    quantity = se.Variance(X.mean())
    plant(METHODS["by_algebra"], doubled)
    for ask in (quantity.doit, lambda: se.value(quantity), lambda: se.derive(quantity), lambda: se.variance(X.mean())):
        with pytest.raises(se.Undecided, match="check failed"):
            ask()
    unchecked = se.derive(quantity, check=False)
    assert (unchecked.value, unchecked.check) == (6 / n, "none")
    assert "Checked" not in str(unchecked)


def test_a_defect_in_an_inner_estimator_is_stopped(plant):
    plant(METHODS["maximum_likelihood"], doubled)
    assert_withheld(se.solve(f"{EXPONENTIAL}; find E(1/MLE(a))").answers[0])


@pytest.mark.parametrize("claim", ["E(max(X)) = 2 n/(n + 1)", "E(max(X)) = n/(n + 1)"])
def test_a_false_proof_and_a_false_refutation_are_stopped(claim, plant):
    plant(METHODS["by_laws"], doubled)
    assert_withheld(se.solve(f"X_1, ..., X_n ~ Uniform(0, 1); prove {claim}").answers[0])


def test_a_wrong_family_record_is_stopped(monkeypatch):
    monkeypatch.setattr(se.Rayleigh, "moment", lambda law, order: 3 * law.args[0] ** order)
    assert_withheld(se.solve("W ~ Rayleigh(s_0); find E(W^2)").answers[0])


def test_a_method_that_divides_by_zero_gives_no_answer(plant):
    plant(METHODS["method_of_moments"], lambda value: nan)
    (answer,) = se.solve(PROBLEMS["method_of_moments"], check=False).answers
    assert (answer.status, answer.value) == ("undecided", None)


def test_gauss_rules_confirm_a_small_bias_and_not_its_double(plant, monkeypatch):
    agrees, found = comparison._agrees_by_rules, []
    monkeypatch.setattr(comparison, "_agrees_by_rules", lambda *args: found.append(agrees(*args)) or found[-1])
    problem = "X_1, ..., X_n ~ Gamma(21, rate=a); assume n > 2; find Bias(21/mean(X), a)"
    assert se.solve(problem).answers[0].final is not None and any(found)
    found.clear()
    plant(METHODS["by_definition"], doubled)
    assert_withheld(se.solve(problem).answers[0])
    assert found and not any(found)
