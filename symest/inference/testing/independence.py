"""A null hypothesis that the rows and the columns of one multinomial table are independent, and its fit."""

from collections.abc import Callable, Iterator, Sequence

from sympy import Add, Dummy, Eq, Expr, S, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.inference.intervals.methods import Model
from symest.model.families import Multinomial
from symest.results.records import Result
from symest.results.steps import Remark, say


def independent_fit(
    model: Model, equations: Sequence[Eq], rank_at: Callable[[dict[Symbol, Expr]], int]
) -> Result | None:
    """The MLE under independence, where the cells fill a table row by row; None unless the equations say just that.

    Each must be between two products of cells, or say that a cell is the product of its margins. Equations of one
    of those kinds say no less than independence if as many of them are independent, which `rank_at` tells.
    """
    chances = _free_cells(model)
    for width in (width for width in range(2, len(chances) - 1) if len(chances) % width == 0):
        by_margins = _are_of_margins(equations, chances, width, model)
        if by_margins or _are_cross_ratios(equations, chances, width):
            height, even = len(chances) // width, dict.fromkeys(model.free.names, S.One / len(chances))
            if rank_at(even) == (height - 1) * (width - 1):
                return _fit(model, chances, width, by_margins or len(chances) == 4)
    return None


def _free_cells(model: Model) -> tuple[Symbol, ...]:
    """The chances of the cells, if the model is one multinomial that has a name for each, and assumes nothing."""
    part, *others = model.record.contributions
    if others or not isinstance(part.law, Multinomial):
        return ()
    chances = part.law.probabilities
    are_names = {*chances} == model.record.names and len({*chances}) == len(chances)
    is_restricted = any(fact.statement.has(*chances) for fact in model.question.context.facts)
    return chances if are_names and not is_restricted else ()


def _fit(model: Model, chances: tuple[Symbol, ...], width: int, allows_empty_cells: bool) -> Result:
    (part,) = model.record.contributions
    counts = part.counts()
    # Products of cells may also be equal where some are 0, which only an empty cell could favour.
    needed = () if allows_empty_cells else tuple(count > 0 for count in counts)
    if S.false in model.record.on_data(needed):
        raise Undecided("with an empty cell, write independence as: a cell is the product of its margins")
    fitted = dict(zip(chances, _products([count / part.total_count() for count in counts], width), strict=True))
    told = say(
        "The null says that the {} rows and the {} columns of the table are independent, "
        "so the estimate of a cell is the product of those of its margins.",
        *(len(chances) // width, width),
    )
    return Result({name: fitted[name] for name in model.free.names}, needed, lambda: [Remark(told)])


def _are_of_margins(equations: Sequence[Eq], chances: Sequence[Symbol], width: int, model: Model) -> bool:
    ring = Ring(Domain())
    residuals = [model.free.put(p - fit) for p, fit in zip(chances, _products(chances, width), strict=True)]
    gaps = (model.free.put(equation.lhs - equation.rhs) for equation in equations)
    return all(any(ring.form(gap + side * r).is_zero for r in residuals for side in (1, -1)) for gap in gaps)


def _products(cells: Sequence[Expr], width: int) -> Iterator[Expr]:
    """For each cell, the total of its row times that of its column."""
    for place in range(len(cells)):
        row, column = divmod(place, width)
        yield Add(*cells[row * width : (row + 1) * width]) * Add(*cells[column::width])


def _are_cross_ratios(equations: Sequence[Eq], chances: Sequence[Symbol], width: int) -> bool:
    """Whether each side is a product of powers of cells, and the sides agree where a cell is a row times a column."""
    rows, columns = ([Dummy() for _ in chances] for _ in range(2))
    factored = {chance: rows[place // width] * columns[place % width] for place, chance in enumerate(chances)}
    return all(
        substitute(e.lhs, factored) == substitute(e.rhs, factored) and _is_a_product(e.lhs) and _is_a_product(e.rhs)
        for e in equations
    )


def _is_a_product(side: Expr) -> bool:
    return all(base.is_Symbol and power.is_Integer for base, power in side.as_powers_dict().items())
