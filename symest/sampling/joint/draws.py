"""Single draws in an order in which each has a known law, given those before it."""

from collections.abc import Iterable, Mapping

from sympy import Basic, Expr, S, Tuple, default_sort_key

from symest.algebra.expr.binders import BINDERS, substitute
from symest.algebra.expr.writing import write_out
from symest.errors import InvalidQuestion, NotCovered
from symest.model import families as f
from symest.model.law import Law
from symest.model.populations import MassTable, PopulationOfTerms
from symest.model.variables import (
    Variable,
    at_subscripts,
    draws_in,
    is_whole_sequence,
    stated_joint_law,
    subscripts_of,
    variable_of,
)

MAX_DRAWS = 24


def fellows(draw: Expr) -> tuple[Expr, ...]:
    """The draws that are made together with this one, itself among them."""
    return tuple(component.draw(*subscripts_of(draw)) for component in variable_of(draw).components)


def is_fixed(draw: Expr) -> bool:
    """Whether it is a single variable, or a term whose subscripts are numbers."""
    return not is_whole_sequence(draw) and all(subscript.is_Integer for subscript in subscripts_of(draw))


def parents_of(draw: Expr, held: frozenset[Variable] = frozenset()) -> list[Expr]:
    """The draws that the law of a draw mentions, but for those of the variables that are `held`."""
    law = _stated_law(draw)
    return sorted((each for each in draws_in(law) if variable_of(each) not in held), key=default_sort_key)


def in_order_of_dependence(draws: Iterable[Expr], held: frozenset[Variable] = frozenset()) -> list[Expr]:
    """The first component of each draw and of each of its ancestors, with parents before their children."""
    ordered: list[Expr] = []

    def add(draw: Expr) -> None:
        if not is_fixed(draw) or len(ordered) > MAX_DRAWS:
            raise NotCovered("it depends on more than a few single draws")
        if (first := fellows(draw)[0]) not in ordered:
            for parent in parents_of(first, held):
                add(parent)
            ordered.append(first)

    for draw in sorted(draws, key=default_sort_key):
        add(draw)
    return ordered


def _stated_law(draw: Expr) -> Law:
    """The joint law of a draw, with its subscripts put in, and any short sums in its parameters written out."""
    law = at_subscripts(stated_joint_law(variable_of(draw)), subscripts_of(draw))
    if isinstance(law, PopulationOfTerms) and variable_of(draw).replace_draws and (rows := law.outcomes()):
        return MassTable(*zip(*rows, strict=True))
    return write_out(law, MAX_DRAWS) if isinstance(law, f.Family) and law.has(*BINDERS) else law


def law_given(draw: Expr, values: Mapping[Basic, Expr]) -> Law:
    """The joint law of a draw, given the values of its parents. At the edge of a family it is a point mass."""
    law = _stated_law(draw)
    if not variable_of(draw).parents:
        return law
    if isinstance(law, f.Family) and (certain := _certain_value(law, substitute(Tuple(*law.args), values))) is not None:
        return MassTable({certain: 1})
    try:
        return substitute(law, values)
    except InvalidQuestion:
        raise NotCovered(f"a parameter of {variable_of(draw).name} reaches the edge of its range") from None


def _certain_value(law: f.Family, args: Tuple) -> Expr | None:
    """The one value that a draw has where its random parameters have these values, if they leave only one."""
    adds_up = isinstance(law, f.Poisson | f.Binomial | f.Bernoulli | f.NegativeBinomial | f.Gamma | f.ChiSquared)
    if (adds_up and args[0] == 0) or (isinstance(law, f.Binomial) and args[1] == 0):
        return S.Zero
    if isinstance(law, f.Binomial | f.Bernoulli | f.Geometric | f.NegativeBinomial) and args[-1] == 1:
        return args[0] if not isinstance(law, f.NegativeBinomial) else S.Zero
    is_point = (isinstance(law, f.Normal) and args[1] == 0) or (isinstance(law, f.Uniform) and args[0] == args[1])
    return args[0] if is_point else None
