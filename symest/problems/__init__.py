"""Answering a problem, and having its steps confirmed."""

from symest.problems.answers import answers, solve_text
from symest.problems.opening import setting

__all__ = ["answers", "setting", "solve_text"]
