"""Conditional means that follow from exchangeability alone, whatever the law is."""

from collections.abc import Iterator

from sympy import Add, Basic, Expr, Indexed, IndexedBase, S, Sum, Tuple

from symest.algebra.calculus.branching import Case
from symest.algebra.expr.binders import substitute
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import tidy
from symest.model.dependence import is_exchangeable
from symest.model.quantities import Expectation, Quantity, is_random
from symest.model.variables import Variable, draws_in, stated_law, variables_in
from symest.results.records import Question, Result
from symest.results.steps import Remark, Step, equations, say
from symest.sampling.joint.givens import Given, given_in
from symest.sampling.laws.atoms import as_first_draw, canonical, is_symmetric, monomials, random_atoms


def by_equal_shares(question: Question) -> Result | None:
    """The mean of a polynomial in single draws, given symmetric statistics that fix the totals of its terms."""
    quantity = question.quantity
    variables = variables_in(quantity)
    if not isinstance(quantity, Expectation) or len(variables) != 1 or Tuple(*quantity.args).has(Quantity):
        return None
    (variable,), given, case = variables, given_in(quantity), Case(question.domain)
    if not given.statistics or given.event is not S.true or not _is_exchangeable_sample(variable):
        return None
    if any(isinstance(statistic, IndexedBase) for statistic in given.statistics):
        return None
    totals = _totals(given, case)
    terms = monomials(canonical(quantity.statistic, case), case)
    if totals is None or terms is None:
        return None
    shares = [_share(term, totals, variable, case) for _, term in terms]
    if None in shares:
        return None
    value = tidy(Add(*(weight * share for (weight, _), share in zip(terms, shares, strict=True))), question.domain)
    degree = max(int(term.as_base_exp()[1]) if term.is_Pow else 1 for term in (total.args[0] for total in totals))
    exists = stated_law(variable).has_moment(degree)

    def explain() -> Iterator[Step]:
        yield Remark(
            say(
                "What is given does not change when the {} are reordered, so each has the same conditional mean. "
                "These {} means add up to the known total, so each is an equal share of it.",
                variable.draw(),
                variable.size,
            )
        )
        yield from equations(question.written, (value, "by linearity"))

    return Result(value, () if question.domain.holds(exists) else (exists,), explain)


def _is_exchangeable_sample(variable: Variable) -> bool:
    single_parents = not any(parent.shape for parent in variable.parents)
    if len(variable.shape) != 1 or is_random(variable.size) or not single_parents or not is_exchangeable(variable):
        return False
    # Given a parent a moment may be finite, though it is not so overall.
    return not variable.parents or not any(end.is_infinite for end in stated_law(variable).support())


def _totals(given: Given, case: Case) -> dict[Basic, Expr] | None:
    """The value of each sum of powers that is given by itself; None unless all that is given is symmetric."""
    totals: dict[Basic, Expr] = {}
    for statistic, value in zip(given.statistics, given.values or given.statistics, strict=True):
        statistic = canonical(statistic, case)
        atoms = random_atoms(statistic)
        if not all(map(is_symmetric, atoms)):
            return None
        line = linear(statistic, atoms[0]) if len(atoms) == 1 and isinstance(atoms[0], Sum) else None
        if line is not None and case.domain.is_nonzero(line[1]):
            base, power = atoms[0].args[0].as_base_exp()
            if isinstance(base, Indexed) and power.is_Integer and power > 0:
                totals[atoms[0]] = (value - line[0]) / line[1]
    return totals or None


def _share(term: Expr, totals: dict[Basic, Expr], variable: Variable, case: Case) -> Expr | None:
    """The conditional mean of a function of one draw, or of a sum of such, from the total of that function."""
    if not is_random(term):
        return term
    count, single = (as_first_draw(term) or term).as_independent(variable, as_Add=False)
    draws = draws_in(single)
    if len(draws) != 1 or single.has(Sum) or is_random(Tuple(*next(iter(draws)).indices)):
        return None
    (draw,) = draws
    for total, value in totals.items():
        if substitute(total.args[0], {total.args[1][0]: draw.indices[0]}) == single:
            return count * value / variable.size
    return None
