"""Moments of linear and quadratic forms in random vectors, and of any polynomial in normal ones."""

from symest.sampling.vectors.methods import of_vectors

METHODS = (of_vectors,)
