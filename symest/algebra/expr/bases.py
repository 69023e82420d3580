"""The SymPy classes that ours derive from.

mypy does not read SymPy, and lets a subclass of an unread class have any attribute. The stub beside this file says
what these have, so that a misspelt attribute of a variable, a law or a quantity is an error.
"""

from sympy import Basic, Expr, Function, MatrixExpr, Symbol
from sympy.logic.boolalg import Boolean

__all__ = ["Basic", "Boolean", "Expr", "Function", "MatrixExpr", "Symbol"]
