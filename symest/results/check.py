"""The names of the ways in which an answer is checked."""

from typing import Literal

CheckName = Literal["enumeration", "quadrature", "simulation", "none"]
