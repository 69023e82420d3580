"""The most likely cell probabilities under linear constraints, from the Karush-Kuhn-Tucker conditions."""

from collections.abc import Sequence

from flint import arb, fmpz_mat
from sympy import Add, Expr, S, Symbol, Tuple

from symest.algebra.expr.binders import substitute
from symest.algebra.numeric.roots import roots_near
from symest.algebra.univariate.comparison import compare
from symest.algebra.univariate.zeros import zeros
from symest.inference.likelihood.multinomial.multipliers import CellConstraint, Multipliers, find_multipliers

TOLERANCE = 1e-13


def under_constraints(
    counts: Sequence[int], rows: Sequence[CellConstraint]
) -> tuple[list[Expr], list[CellConstraint]] | None:
    """The only maximiser, and the rows that bind, where each row is homogeneous. None if that is not certified.

    Floating point guesses which rows bind. The conditions are then solved and checked exactly.
    """
    total = sum(counts)
    guess = find_multipliers(counts, rows, 1, TOLERANCE * total)
    binding = _binding_rows(guess, rows, total)
    charges = [Symbol(f"eta_{k + 1}") for k in range(len(binding))]
    prices = [
        total - Add(*(y * row.weights[cell] for y, row in zip(charges, binding, strict=True)))
        for cell in range(len(counts))
    ]
    filled = {
        cell: Symbol(f"z_{cell + 1}") for cell, count in enumerate(counts) if not count and guess.chances[cell] > 1e-7
    }
    chances = [count / prices[cell] if count else filled.get(cell, S.Zero) for cell, count in enumerate(counts)]
    equations = [*(_weighed(row, chances) for row in binding), *(prices[cell] for cell in filled)]
    start = [*binding.values(), *(guess.chances[cell] for cell in filled)]
    solution = _solved(equations, [*charges, *filled.values()], start)
    if solution is None:
        return None
    chances, prices = ([substitute(part, solution) for part in parts] for parts in (chances, prices))
    multipliers = {row: solution[y] for y, row in zip(charges, binding, strict=True)}
    positive = [solution[filled[cell]] if cell in filled else price for cell, price in enumerate(prices)]
    return (chances, list(binding)) if _is_certified(chances, multipliers, positive, rows) else None


def _binding_rows(guess: Multipliers, rows: Sequence[CellConstraint], total: int) -> dict[CellConstraint, float]:
    """Independent rows that seem to bind, with their approximate multipliers."""
    by_charge = sorted(zip(guess.of_rows, guess.slacks, rows, strict=True), reverse=True)
    binding: dict[CellConstraint, float] = {}
    for charge, slack, row in by_charge:
        if charge > 1e-7 * total > slack * total and not _is_spanned(row, list(binding)):
            binding[row] = charge - sum(y for y, _, other in by_charge if other == _opposite(row))
    return binding


def _is_certified(
    chances: list[Expr], multipliers: dict[CellConstraint, Expr], positive: list[Expr], rows: Sequence[CellConstraint]
) -> bool:
    """Whether the multipliers have the right signs and every row holds. That of an equation may have either sign."""
    signed = (y**2 if _opposite(row) in rows else y for row, y in multipliers.items())
    slacks = (_weighed(row, chances) for row in rows if not _is_spanned(row, list(multipliers)))
    return all(compare(x, S.Zero) > 0 for x in (*signed, *positive)) and all(compare(x, S.Zero) >= 0 for x in slacks)


def _opposite(row: CellConstraint) -> CellConstraint:
    return CellConstraint(tuple(-weight for weight in row.weights))


def _weighed(row: CellConstraint, chances: list[Expr]) -> Expr:
    return Add(*(weight * chance for weight, chance in zip(row.weights, chances, strict=True)))


def _is_spanned(row: CellConstraint, others: list[CellConstraint]) -> bool:
    return fmpz_mat([list(each.weights) for each in (row, *others)]).rank() == len(others)


def _solved(equations: list[Expr], names: list[Symbol], start: list[float]) -> dict[Symbol, Expr] | None:
    if len(names) == 1:
        found = zeros(equations[0], names[0], S.NegativeInfinity, S.Infinity)
        values = [min(found, key=lambda root: abs(float(root) - start[0]))] if found else None
    else:
        values = roots_near(Tuple(*equations), names, list(map(arb, start))) if names else []
    return None if values is None else dict(zip(names, values, strict=True))
