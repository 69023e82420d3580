"""Expressions as polynomials: in one name, or in the powers of one name."""
