"""The textbook's route to an estimator, a sufficient statistic or a posterior. See `sampling.routes`."""

from symest.inference.routes.fitted_squares import mean_of_fitted_squares
from symest.inference.routes.information import (
    by_the_second_derivative,
    by_the_second_derivatives,
    by_the_squared_score,
)
from symest.inference.routes.likelihood import factorisation, monotone_likelihood
from symest.inference.routes.normal_means import by_the_normal_equations
from symest.inference.routes.posteriors import by_kernels, posterior_mean
from symest.inference.routes.regression import (
    as_least_squares,
    in_a_normal_regression,
    of_the_residual_squares,
    through_the_mean_response,
)
from symest.sampling.routes import Route

ROUTES: tuple[Route, ...] = (
    factorisation,
    by_the_squared_score,
    by_the_second_derivative,
    by_the_second_derivatives,
    in_a_normal_regression,
    by_the_normal_equations,
    mean_of_fitted_squares,
    of_the_residual_squares,
    through_the_mean_response,
    as_least_squares,
    monotone_likelihood,
    by_kernels,
    posterior_mean,
)
