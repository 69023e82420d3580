"""Expectations, probabilities and densities that have no closed form, as certified integrals and series."""
