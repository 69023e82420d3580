"""The maximum likelihood estimator of a function of the parameters, or the reason why there is not exactly one."""

from collections.abc import Callable, Iterator

from sympy import Add, Basic, Expr, Ge, S, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra import signs as s
from symest.algebra.binders import free_names, substitute
from symest.algebra.domain import Domain
from symest.algebra.normal import is_zero
from symest.algebra.numbers import decimal_of
from symest.algebra.roots import Root
from symest.algebra.tidy import tidy
from symest.errors import DoesNotExist, InvalidQuestion, NotUnique, Undecided
from symest.inference.likelihood.crossing import Constraint, Knowledge
from symest.inference.likelihood.ends import is_singular
from symest.inference.likelihood.maximisers import Maximisers, closed_form, resolved
from symest.inference.likelihood.maximum import IMPOSSIBLE, find_peaks, highest
from symest.inference.likelihood.narration import Narrator
from symest.inference.likelihood.record import LikelihoodRecord
from symest.inference.likelihood.region import Range
from symest.inference.likelihood.search import NoFormula
from symest.inference.likelihood.terms import mentions, settled
from symest.model.definedness import defined_where
from symest.model.quantities import MLE, is_random
from symest.model.records import Explanation, Question, Result
from symest.model.steps import Equation, Step, Text, listing, say

MOST_NAMED = 6
AT_THE_ENDS = "The density is taken at the ends of its support too."


def maximum_likelihood(question: Question) -> Result | None:
    if not isinstance(question.quantity, MLE):
        return None
    record, target = LikelihoodRecord(question.quantity, question.context), question.quantity.target
    for part in _parts(target):
        if not mentions(part, record.names):
            raise InvalidQuestion(f"{part} is not a function of the unknown parameters of the samples")
    try:
        candidates = _distinct([resolved(peak) for peak in find_peaks(record)])
    except NoFormula as stuck:
        task = stuck.task
        raise Undecided(stuck.message, lambda: Narrator(record).equations(task)) from None
    best, attained = _best(candidates, record)

    def argue() -> Iterator[Step]:
        return Narrator(record).argument(candidates, best)

    if not attained:
        raise DoesNotExist(_why_unattained(best[0]), argue)
    value = _one_value(target, attained, record, argue)
    conditions, generic, notes = _provisos(attained[0], target, record, argue)

    def explain() -> Iterator[Step]:
        yield from argue()
        plain = all(part in record.names for part in _parts(target))
        reason = "the global maximiser" if plain else "by invariance, the function at the global maximiser"
        yield Equation(question.written, value, reason, role="supposition" if record.is_observed else "claim")

    closed_ends = any(not share.law.discrete and hasattr(share.law, "letter") for share in record.shares)
    return Result(value, conditions, explain, generic, (*notes, *[AT_THE_ENDS] * bool(closed_ends and record.support)))


def _parts(target: Basic) -> tuple[Expr, ...]:
    return tuple(target) if isinstance(target, Tuple) else (target,)


def _distinct(candidates: list[Maximisers]) -> list[Maximisers]:
    """Neighbouring parts of the region may share their best point."""
    seen: dict[tuple[object, ...], Maximisers] = {}
    for candidate in candidates:
        key = (
            frozenset(candidate.values.items()),
            frozenset(candidate.free.items()),
            candidate.peak.attained,
            candidate.edges,
        )
        seen.setdefault(key, candidate)
    return list(seen.values())


def _best(candidates: list[Maximisers], record: LikelihoodRecord) -> tuple[list[Maximisers], list[Maximisers]]:
    """Those that reach the supremum, and those among them that attain it."""
    if not record.is_observed:
        return candidates, [each for each in candidates if each.peak.attained and not _is_never_met(each.edges)]
    attained = [candidate for candidate in candidates if candidate.is_attained()]
    if len(candidates) == 1 or not attained:
        return candidates, attained
    top = highest([candidate.peak for candidate in candidates])
    if not top:
        raise InvalidQuestion(IMPOSSIBLE)
    return [each for each in candidates if each.peak in top], [each for each in attained if each.peak in top]


def _is_never_met(edges: tuple[Constraint, ...]) -> bool:
    return any(edge.gap.is_Rational and edge.gap <= 0 for edge in edges)


def _why_unattained(candidate: Maximisers) -> str:
    peak = candidate.peak
    ends = {name: value for name, value in candidate.values.items() if value.is_infinite}
    ends = ends or {name: value for name, value in candidate.values.items() if not is_singular(value)}
    approach = " and ".join(f"{name} approaches {_spelt(value)}" for name, value in ends.items())
    if not peak.attained and not any(value.is_infinite for value in ends.values()) and peak.height is S.Infinity:
        return f"the likelihood is unbounded as {approach}"
    return f"the likelihood has no maximum: it rises towards its supremum as {approach}, which is not allowed"


def _spelt(value: Basic) -> str:
    if isinstance(value, Tuple):
        return f"({', '.join(map(_spelt, value))})"
    return f"about {decimal_of(value, 12)}" if value.has(Root) else str(value)


def _one_value(target: Basic, attained: list[Maximisers], record: LikelihoodRecord, argue: Explanation) -> Basic:
    domain = attained[0].peak.known.domain

    def evaluated(expr: Basic) -> Basic:
        parts = [closed_form(settled(part)) if record.is_observed else part for part in _parts(expr)]
        if any(is_singular(part) or part.has(S.ImaginaryUnit) for part in parts):
            raise DoesNotExist(f"{target} has no value at the maximum of the likelihood", argue)
        parts = [part if part.has(Root) else tidy(part, domain) for part in parts]
        return Tuple(*parts) if isinstance(expr, Tuple) else parts[0]

    formulas = [evaluated(substitute(target, each.values)) for each in attained]
    values = [
        evaluated(substitute(formula, point))
        for formula, each in zip(formulas, attained, strict=True)
        for point in (each.probes() if mentions(formula, each.free) else [{}])
    ]
    differs: Callable[[Expr], bool] = lambda gap: _is_nonzero(gap, domain, record)  # noqa: E731
    gaps = [a - b for value in values[1:] for a, b in zip(_parts(value), _parts(values[0]), strict=True)]
    if any(map(differs, gaps)):
        ways = list(dict.fromkeys(_described(formula, each) for formula, each in zip(formulas, attained, strict=True)))
        more = f", and {len(ways) - MOST_NAMED} more" if len(ways) > MOST_NAMED else ""
        raise NotUnique(
            f"the likelihood is equally great at {target} = {' and at '.join(ways[:MOST_NAMED])}{more}", argue
        )
    if any(mentions(formula, record.names) for formula in formulas) or not all(is_zero(gap, domain) for gap in gaps):
        raise Undecided(
            f"the likelihood has several maximisers, and it is not known whether {target} differs among them"
        )
    return values[0]


def _is_nonzero(gap: Expr, domain: Domain, record: LikelihoodRecord) -> bool:
    """A polynomial in the statistics of continuous draws is 0 with probability 0, unless it always is."""
    if not Knowledge(domain).signs(gap) & s.ZERO:
        return True
    return (
        is_random(gap) and _is_continuous(record) and gap.expand().as_coeff_Add()[0] != 0 and not is_zero(gap, domain)
    )


def _is_continuous(record: LikelihoodRecord) -> bool:
    return not any(share.law.discrete for share in record.shares)


def _described(formula: Basic, maximisers: Maximisers) -> str:
    ranges = [_in_words(name, span) for name, span in maximisers.free.items() if mentions(formula, [name])]
    return _spelt(formula) + (f", for {' and '.join(ranges)}" if ranges else "")


def _in_words(name: Basic, span: Range) -> str:
    limits = [f"{name} {'>' if strict else '>='} {_spelt(value)}" for value, strict in span.lows]
    limits += [f"{name} {'<' if strict else '<='} {_spelt(value)}" for value, strict in span.highs]
    kind = "every" if span.lattice is None else "every whole" if span.lattice.step == 1 else "every allowed"
    return f"{kind} {name}" + (f" with {' and '.join(limits)}" if limits else "")


def _provisos(
    best: Maximisers, target: Basic, record: LikelihoodRecord, argue: Explanation
) -> tuple[tuple[Boolean, ...], tuple[Boolean, ...], tuple[Text, ...]]:
    """What the formula rests on: conditions, what fails only by exception, and the note on an open boundary."""
    known = Knowledge(Domain(best.peak.facts if record.is_observed else record.given), best.peak.totals)

    def unproved(constraints: tuple[Constraint, ...]) -> list[Constraint]:
        gaps = (Constraint(settled(gap), signs) for gap, signs in constraints if not mentions(gap, record.names))
        return [constraint for constraint in dict.fromkeys(gaps) if known.signs(constraint.gap) & ~constraint.signs]

    feasible, needs, edges = map(unproved, (best.peak.constraints, best.needs, best.edges))
    exceptional = [c for c in (*feasible, *edges, *(needs if _is_continuous(record) else ())) if is_random(c.gap)]
    conditions = [c.condition for c in (*feasible, *needs, *edges) if c not in exceptional]
    conditions += [condition for name in free_names(target) for condition in best.unique_if.get(name, ())]
    if record.is_observed:
        return tuple(conditions), (), ()
    conditions += _enough_draws([c for c in (*needs, *edges) if c in exceptional], best, record, argue)
    likely = [
        c.condition
        for c in edges
        if c in exceptional and (not _is_continuous(record) or best.peak.known.signs(c.gap) & s.NEGATIVE)
    ]
    note = say("Unless {}, the maximum is not attained, and the formula gives its limit.", listing(likely, " and "))
    defined = (substitute(c, best.values) for c in defined_where(target) if not record.domain.holds(c))
    generic = (*(c.condition for c in exceptional), *defined, *record.joint_conditions())
    return tuple(conditions), tuple(dict.fromkeys(generic)), (note,) if likely else ()


def _enough_draws(
    exceptional: list[Constraint], best: Maximisers, record: LikelihoodRecord, argue: Explanation
) -> Iterator[Boolean]:
    """A spread about k fitted parameters is always 0 unless there are more than k draws."""
    for constraint in exceptional if _is_continuous(record) else ():
        shares = [share for share in record.shares if share.label in free_names(constraint.gap)]
        fitted = [name for name in best.values if any(mentions(share.log_likelihood(), [name]) for share in shares)]
        enough = Ge(Add(*(share.size or 1 for share in shares)), len(fitted))
        if enough is S.false and is_zero(constraint.gap, record.domain):
            raise DoesNotExist("there are too few draws: the likelihood is unbounded", argue)
        if len(fitted) > 1 and enough not in (S.true, S.false):
            yield enough
