"""How a result is stated: a formula with its decimal, a table, a law, a counterexample."""

from collections.abc import Iterable, Iterator
from decimal import MAX_EMAX, MIN_EMIN, Context, Decimal
from itertools import pairwise, starmap
from typing import Any

from sympy import Add, Basic, Expr, Ge, Mul, Ne, Pow, Rational, Symbol, Tuple, erf, erfc, exp, log

from symest.algebra.expr.binders import rebuild
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.numbers import decimal_of, rounded
from symest.model.families import Family
from symest.model.law import Law
from symest.model.populations import JointTable, MassTable
from symest.model.quantities import Distribution, Limit, Posterior, is_random
from symest.render.document.blocks import Block, EquationChain, EquationLine, Listing
from symest.render.document.testing import tabled
from symest.render.document.working import is_unwieldy, role_of
from symest.render.formula.boxes import DOTS, Box, Fence, Glyph, Level, Prose, Row, Sign, call, joined
from symest.render.formula.conventions import current
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.conditions import conjuncts, related
from symest.render.formula.layout.core import decimal_box
from symest.render.formula.layout.estimators import in_plain_words
from symest.render.formula.phrases import Phrase, phrase_of
from symest.results.arithmetic import figure, relation_to
from symest.results.records import Counterexample
from symest.results.steps import Words, listing, say
from symest.results.table import Table
from symest.results.testing import Compound
from symest.results.unevaluated import Factors, Terms

MAX_ROWS = 120
_LONGEST_LOGARITHM = 1000
_LONGEST_PLAIN_DENOMINATOR = 12
_LONGEST_IN_A_TABLE = 10**5
MAX_SPELT = 4
_LONGEST = 10**60  # a table gives a probability with a longer denominator as a decimal


def stated(subject: Any, value: Any, decimal: str | None, reason: Phrase, role: Any = "claim") -> Block:
    if isinstance(value, Table):
        return distribution_table(value, subject, reason)
    if isinstance(value, Compound):
        return tabled(value, reason)
    if isinstance(value, MassTable) and isinstance(subject, Posterior) and len(value.values) <= MAX_ROWS:
        is_exact = not all(chance.is_number for chance in value.weights) or all(
            chance.is_Rational and chance.q < _LONGEST_IN_A_TABLE for chance in value.weights
        )
        chances = value.weights if is_exact else (rounded(chance, 5) for chance in value.weights)
        rows = ((subject.target, "posterior probability"), *zip(value.values, chances, strict=True))
        return Listing(tuple(tuple(map(phrase_of, row)) for row in rows), True, reason)
    if isinstance(value, Law):
        return EquationChain((_law_of(subject, value, reason),))
    parts = list(value) if isinstance(value, Tuple) else [value]
    box = lay_out(_about_its_centre(value) if len(parts) == 2 and hasattr(subject, "level") else value)
    left = None if lay_out(subject) == box else lay_out(subject)
    if (words := in_plain_words(subject)) is not None:
        left, role = words, "supposition"
    equals = "≈" if words is not None and subject.written == "Series" else "="
    is_plain = (part.is_Integer or isinstance(part, Enclosed) or (part.is_Atom and part.is_infinite) for part in parts)
    if decimal and not all(is_plain):
        # The steps of a test give its chances to five digits.
        is_a_chance = words is not None and subject.written in ("PValue", "Power")
        sign, digits = _in_decimals(parts, decimal, 5 if is_a_chance else 6)
        is_rewritten = role == "supposition" and current().is_worked and _hides_its_source(value)
        if left is not None and (is_unwieldy(value) or is_rewritten or (words is not None and not _is_rational(parts))):
            return EquationChain((EquationLine(left, sign, digits, reason, "supposition"),))
        box = box if digits == box else related(box, sign, digits)
    return EquationChain(
        (EquationLine(left, equals, box, reason, role_of(role, subject, value) if left else "supposition"),)
    )


def _about_its_centre(interval: Tuple) -> Tuple:
    """Ends c - m and c + m in that order, with the quantile first in m. Any other interval as it is."""
    low, high = (set(Add.make_args(end)) for end in interval)
    centre, margin = Add(*(low & high)), Add(*(high - low))
    if centre == 0 or not margin.is_Mul or low - high != {-margin} or margin.is_number:
        return interval
    quantiles = [factor for factor in margin.args if factor.is_Function and not is_random(factor)]
    shown = Factors(*quantiles, margin / Mul(*quantiles)) if quantiles and len(quantiles) < len(margin.args) else margin
    return Tuple(Terms(centre, -shown), Terms(centre, shown))


def right_answer(value: Any) -> Phrase:
    """The sentence that tells a student the answer. Numbers have their decimals, alone if they are long."""
    if isinstance(value, str):
        return phrase_of(f"The answer is: {value}.")
    parts = list(value) if isinstance(value, Tuple) else [value]
    decimals = [decimal_of(part) if isinstance(part, Expr) and part.is_number else None for part in parts]
    if not decimals or not all(decimals) or all(part.is_Integer for part in parts):
        return phrase_of("The answer is ", value, ".")
    box, (sign, digits) = lay_out(value), _in_decimals(parts, ", ".join(map(str, decimals)), 6)
    if is_unwieldy(value) or digits == box or (len(parts) > 1 and not _is_rational(parts)):
        return phrase_of("The answer is ", "about " if sign == "≈" else "", digits, ".")
    return phrase_of("The answer is ", related(box, sign, digits), ".")


def _hides_its_source(value: Basic) -> bool:
    """Whether a number is no longer in the form that gave it, as an odd χ² tail is once it is put in terms of Φ."""
    is_a_tail = value.is_Add and len(value.args) > 1 and value.has(erf, erfc) and value.has(exp)
    roots = {
        power.base for power in value.atoms(Pow) if power.base.is_Integer and power.exp.is_Rational and power.exp.q > 2
    }
    return is_a_tail or len(roots) > 1 or _has_scattered_logarithms(value)


def _has_scattered_logarithms(value: Basic) -> bool:
    """Whether a number holds the logarithms of data as those of their primes, in which a reader would not know them."""
    numbers = [node.args[0] for node in value.atoms(log)]
    return len(numbers) > 1 or any(
        number.is_Rational and number.p * number.q > _LONGEST_LOGARITHM for number in numbers
    )


def _is_rational(parts: list[Basic]) -> bool:
    return all(part.is_Rational or part.is_infinite for part in parts)


def _law_of(subject: Any, law: Law, reason: Phrase) -> EquationLine:
    """The line that gives a statistic's law, or the law that it tends to."""
    if isinstance(subject, Limit) and isinstance(subject.subject, Distribution):
        how = reason or phrase_of(say("in distribution, as {} grows", subject.variable))
        return EquationLine(_distributed(subject.subject), "→", lay_out(law), how, "supposition")
    if isinstance(law, Family) and all(arg.is_Rational for arg in law.args) and any(map(_needs_a_decimal, law.args)):
        about = lay_out(rebuild(law, (figure(arg) for arg in law.args)))
        reason = phrase_of(reason, "; " if reason else "", "that is about ", about)
    return EquationLine(_distributed(subject), "∼", lay_out(law), reason, "supposition")


def _needs_a_decimal(number: Rational) -> bool:
    return number.q > _LONGEST_PLAIN_DENOMINATOR and relation_to(number) != "="


def statistic_of(subject: Any) -> Basic | None:
    """The statistic whose unconditional distribution is asked for."""
    return subject.statistic if isinstance(subject, Distribution) and subject.given is None else None


def _distributed(subject: Any) -> Box:
    if isinstance(subject, Posterior):
        return related(lay_out(subject.target), "|", Prose("data"))
    if not isinstance(subject, Distribution):
        return lay_out(subject)
    statistic, given = lay_out(subject.statistic), subject.given
    if given is None:
        return statistic
    return related(statistic, "|", joined(map(lay_out, given if isinstance(given, Tuple) else [given])))


def _in_decimals(parts: list[Basic], decimal: str, digits: int) -> tuple[str, Box]:
    """So many digits, or up to ten where they are the number itself."""
    numbers = [Decimal(part.replace("oo", "Infinity")) for part in decimal.strip("(,)").split(", ")]
    is_exact = all(
        number.is_infinite() or _is_exactly(number, part) for number, part in zip(numbers, parts, strict=True)
    )
    context = Context(prec=10 if is_exact else digits + _shared_digits(numbers), Emin=MIN_EMIN, Emax=MAX_EMAX)
    pairs = zip(numbers, parts, strict=True)
    box = joined(
        lay_out(part) if number.is_infinite() else decimal_box(str(context.plus(number))) for number, part in pairs
    )
    return "=" if is_exact else "≈", Fence(box) if len(parts) > 1 else box


def _shared_digits(numbers: list[Decimal]) -> int:
    """How many more digits the two ends of a narrow interval need, so that three of its width are shown."""
    if len(numbers) != 2 or not all(number.is_finite() for number in numbers) or numbers[0] == numbers[1]:
        return 0
    return min(max(numbers[1].adjusted() - (numbers[1] - numbers[0]).adjusted() - 3, 0), 14)


def _is_exactly(number: Decimal, value: Basic) -> bool:
    short = len(number.as_tuple().digits) <= 10 and abs(number.adjusted()) < 30
    return short and value.is_Rational and number.as_integer_ratio() == (value.p, value.q)


def distribution_table(table: Table, subject: Any = None, caption: Phrase = ()) -> Listing:
    headings: tuple[Any, ...] = ("value", "probability")
    if (statistic := statistic_of(subject)) is not None:
        letter = Glyph("u" if Symbol("t") in subject.atoms(Symbol) else "t")
        headings = (letter, call("P", related(lay_out(statistic), "=", letter)))
    rows = [(DOTS, DOTS) if k is None else (table.value(k), _probability(table, k)) for k in _shown_rows(table)]
    if len(table) > MAX_ROWS:
        caption = phrase_of(caption, "; " if caption else "", f"the ends and the likeliest of {len(table):,} values")
    across = len(table) <= 12 and all(isinstance(p, Rational) and p.q < 10**8 for _, p in rows)
    cells = [tuple(map(phrase_of, row)) for row in (headings, *rows)]
    return Listing(tuple(zip(*cells, strict=True)) if across else tuple(cells), not across, caption)


def _shown_rows(table: Table) -> Iterator[int | None]:
    """The positions of the rows to show. None stands for those that are left out."""
    count = len(table)
    if count <= MAX_ROWS:
        yield from range(count)
        return
    peak = max(range(count), key=table.weights.__getitem__) if all(type(w) is int for w in table.weights) else 0
    rows = sorted({*range(4), *range(max(peak - 6, 0), min(peak + 7, count)), *range(count - 4, count)})
    for before, row in pairwise([-1, *rows]):
        yield from (None, row) if row > before + 1 else (row,)


def _probability(table: Table, row: int) -> Any:
    probability = table.probability(row)
    if not probability.is_Rational or probability.q < _LONGEST:
        return probability
    return Row((Glyph("≈"), Sign(" "), decimal_box(str(decimal_of(probability, 6)))), Level.RELATION)


def counterexample_in_words(
    counterexample: Counterexample, sides: tuple[str, str] = ("the left side", "the right side")
) -> Words:
    values = {name: value for name, value in counterexample.values.items() if name not in counterexample.incidental}
    settings = listing(starmap(_setting, values.items()))
    outcome = say("{} is {} and {} is {}", sides[0], counterexample.left, sides[1], counterexample.right)
    return say("with {}, {}", settings, outcome) if values else outcome


def _setting(name: Basic, value: Basic) -> Words:
    if isinstance(value, JointTable) and len(name) == 1:
        value = MassTable([row[0] for row in value.values], list(value.weights))
    name = name[0] if isinstance(name, Tuple) and len(name) == 1 else name
    if not isinstance(value, MassTable | JointTable) or len(value.values) > MAX_SPELT:
        return say("{} ~ {}" if isinstance(value, Law) else "{} = {}", name, value)
    if len(value.values) == 1:
        return say("{} always {}", name, value.values[0])
    if len(set(value.weights)) == 1:
        return say("{} equally likely to be {}", name, listing(value.values, " or "))
    return say("{} equal to {} with the probabilities {}", name, listing(value.values, " or "), listing(value.weights))


def all_of(conditions: Iterable[Any]) -> Box:
    return joined(dict.fromkeys(conjuncts(conditions)), Prose(" and "))


def proviso(conditions: tuple[Basic, ...]) -> Phrase:
    return phrase_of("provided that ", all_of(_with_bounds_raised(conditions))) if conditions else ()


def _with_bounds_raised(conditions: tuple[Basic, ...]) -> list[Basic]:
    """n ≥ 4 in place of n ≥ 2, n ≠ 2 and n ≠ 3, for a whole number n."""
    kept = list(conditions)
    for bound in conditions:
        if isinstance(bound, Ge) and bound.lhs in current().whole and (least := bound.rhs).is_Integer:
            while (excluded := Ne(bound.lhs, least, evaluate=False)) in kept:
                kept.remove(excluded)
                least += 1
            kept[kept.index(bound)] = Ge(bound.lhs, least, evaluate=False)
    return kept
