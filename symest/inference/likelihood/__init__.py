"""The likelihood, and its global maximum with the argument that it is one."""

from symest.inference.likelihood.estimate import maximum_likelihood
from symest.inference.likelihood.model.functions import likelihood_function
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.results.records import Method

METHODS: tuple[Method, ...] = (maximum_likelihood, likelihood_function)

__all__ = ["METHODS", "LikelihoodRecord"]
