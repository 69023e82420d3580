"""A null hypothesis that the rows and the columns of one multinomial table are independent, and its fit."""

from collections.abc import Iterator, Sequence

from sympy import Add, Dummy, Eq, Expr, S, Symbol

from symest.algebra.expr.binders import substitute
from symest.algebra.normal_form.ring import Ring
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.inference.intervals.methods import Model
from symest.results.records import Result
from symest.results.steps import Remark, say


def independent_fit(model: Model, equations: Sequence[Eq]) -> tuple[Result, int] | None:
    """The MLE under independence, and how many equations that is, where the cells fill a table row by row.

    None unless each equation holds under independence, and is between two products of cells or says that a cell is
    the product of its margins. Any so many independent equations of one of those kinds say no less.
    """
    part, *others = model.record.contributions
    chances = part.law.probabilities if part.law.joint and not others else ()
    if {*chances} != model.record.names or len({*chances}) < len(chances) or len(model.free.others) != 1:
        return None
    if any(fact.statement.has(*chances) for fact in model.question.context.facts):
        return None
    ring, counts = Ring(Domain()), part.counts()
    for width in (width for width in range(2, len(chances) - 1) if len(chances) % width == 0):
        residuals = [model.free.put(p - fit) for p, fit in zip(chances, _products(chances, width), strict=True)]
        gaps = (model.free.put(equation.lhs - equation.rhs) for equation in equations)
        by_margins = all(any(ring.form(gap + s * r).is_zero for r in residuals for s in (1, -1)) for gap in gaps)
        if by_margins or _are_cross_ratios(equations, chances, width):
            fitted = dict(zip(chances, _products([count / part.law.trials for count in counts], width), strict=True))
            height = len(chances) // width
            told = say(
                "The null says that the {} rows and the {} columns of the table are independent, "
                "so the estimate of a cell is the product of those of its margins.",
                *(height, width),
            )
            # Products of cells may also be equal where some are 0, which only an empty cell could favour.
            needed = () if by_margins or len(chances) == 4 else tuple(count > 0 for count in counts)
            if S.false in model.record.on_data(needed):
                raise Undecided("with an empty cell, write independence as: a cell is the product of its margins")
            fit = Result({name: fitted[name] for name in model.free.names}, needed, lambda told=told: [Remark(told)])
            return fit, (height - 1) * (width - 1)
    return None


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
