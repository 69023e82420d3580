"""Moments of linear and quadratic forms in random vectors, and of any polynomial in normal ones."""

from symest.sampling.vectors.independent import of_independent_maps
from symest.sampling.vectors.methods import of_vectors
from symest.sampling.vectors.normal import through_one_form

METHODS = (of_vectors, through_one_form, of_independent_maps)

__all__ = ["METHODS"]
