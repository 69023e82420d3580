"""Functions of one real variable: their roots, signs and inverses."""
