"""Estimators and their theory: likelihood, information, unbiased and Bayes estimation, least squares."""
