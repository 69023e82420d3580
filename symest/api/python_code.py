"""`lambdify` refuses the terms of a sample, which count from 1 where Python's sequences count from 0."""

from sympy import Indexed
from sympy.printing.pycode import PythonCodePrinter

from symest.algebra.expr.values import Label
from symest.errors import InvalidQuestion

_print_any_term = PythonCodePrinter._print_Indexed


def _print_term(printer: PythonCodePrinter, term: Indexed) -> str:
    if isinstance(term.base.label, Label):
        raise InvalidQuestion(
            f"{term} counts from 1 and Python counts from 0, so it cannot become code. "
            "Give the values with se.value(..., data=...), or make each term an argument of the function"
        )
    return _print_any_term(printer, term)


def guard_lambdify() -> None:
    """Make SymPy's printer of Python code refuse our terms. It offers a label no other way to be heard."""
    PythonCodePrinter._print_Indexed = _print_term
