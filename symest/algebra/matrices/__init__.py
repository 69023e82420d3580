"""Matrices of symbolic shape: how they are written, and their normal form."""
