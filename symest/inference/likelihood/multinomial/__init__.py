"""The most likely cell probabilities of a table, under constraints on them."""
