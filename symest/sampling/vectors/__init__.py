"""Moments of linear and quadratic forms in random vectors, and of any polynomial in normal ones."""

from symest.sampling.rules import given_as_constants as given_the_design
from symest.sampling.vectors.methods import of_vectors
from symest.sampling.vectors.normal import through_one_form

METHODS = (of_vectors, through_one_form)

__all__ = ["METHODS", "given_the_design"]
