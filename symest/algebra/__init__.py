"""Sums at symbolic n, the normal form, domains, certified numbers, matrices and calculus. Knows no probability."""
