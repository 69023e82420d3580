"""Least squares: derived from a model as it is written, and computed exactly on data."""

from symest.inference.linear.matrix import in_matrix_form
from symest.inference.linear.normal import by_least_squares
from symest.inference.linear.scalar import in_scalar_form

METHODS = (in_matrix_form, in_scalar_form, by_least_squares)
