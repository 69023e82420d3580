"""A question about named matrices of numbers, answered for any matrices and then for those."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Basic, Expr, ImmutableMatrix, Inverse, MatrixSymbol, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.matrices.nodes import Invertible
from symest.algebra.matrices.normal import matrix_normalise
from symest.model.variables import Definition, names_within
from symest.model.vectors import shaped
from symest.results.records import Method, Question, Result
from symest.results.steps import Equation, Step, equations


def named_matrices(question: Question, within: Basic) -> dict[Basic, Basic]:
    """The matrices of numbers in a formula that the problem names, each with a symbol of that name."""
    named = (name for name in names_within(question.written) if isinstance(name, Definition))
    listed = (name for name in named if isinstance(name.body, ImmutableMatrix) and within.has(name.body))
    return {name.body: MatrixSymbol(Symbol(name.name), *name.body.shape) for name in listed}


def inverses_worked_out(formula: Basic, names: dict[Basic, Basic]) -> Iterator[Equation]:
    """Each matrix that the formula inverts, and its inverse, in numbers."""
    back = {name: numbers for numbers, name in names.items()}
    for inverse in sorted(formula.atoms(Inverse), key=str):
        if isinstance(square := inverse.args[0].xreplace(back).doit(), ImmutableMatrix):
            yield Equation(inverse.args[0], square, "multiplying out", role="supposition")
            yield Equation(inverse, square.inv(), "inverting", role="supposition")


def through_letters(method: Method, question: Question, known: Expr | None = None) -> Result | None:
    """The method's result with a letter for each such matrix, and the numbers then put in; None if there is none.

    Its steps end at the `known` form of the value, if that is given.
    """
    if not (names := named_matrices(question, question.quantity)):
        return None
    general = method(replace(question, quantity=substitute(question.quantity, names)))
    if general is None or not isinstance(general.value, Expr) or general.generic:
        return None
    back = {name: numbers for numbers, name in names.items()}
    value, needed = matrix_normalise(substitute(general.value, back), question.domain)
    conditions = tuple(substitute(condition, back) for condition in general.conditions)

    def explain() -> Iterator[Step]:
        for step in general.explain():
            yield replace(step, role="supposition") if isinstance(step, Equation) else step
        if general.value.has(*back):
            yield from inverses_worked_out(general.value, names)
            yield from equations(
                shaped(question.written), (value if known is None else known, "putting in the numbers")
            )

    left = tuple(condition for condition in (*conditions, *needed) if not _holds(condition, question))
    return replace(general, value=value, conditions=left, explain=explain, arithmetic=())


def _holds(condition: Basic, question: Question) -> bool:
    if isinstance(condition, Invertible) and not condition.free_symbols:
        return condition.args[0].doit().det() != 0
    return bool(question.domain.holds(condition))
