"""Whether a student's value is ours. Each form of answer has its rule for which parts must be equal."""

from dataclasses import dataclass
from itertools import permutations
from typing import Any, Literal

from sympy import Basic, Ne, S, Tuple, expand
from sympy.core.relational import Relational
from sympy.logic.boolalg import Boolean

from symest.course.tolerance import Tolerance
from symest.evaluate.checked import checked_verdict
from symest.model.context import Context
from symest.model.law import Law
from symest.model.quantities import is_random
from symest.proof import decide
from symest.results.records import Claim, Counterexample
from symest.results.steps import Text, say
from symest.results.table import Table

MAX_REORDERED = 4


@dataclass(frozen=True)
class Agreement:
    """The outcome of a comparison. The `counterexample` has the student's value on its left."""

    status: Literal["correct", "incorrect", "undecided"]
    message: Text = ""
    counterexample: Counterexample | None = None


def compare(given: Any, expected: Any, context: Context, tolerance: Tolerance | None = None) -> Agreement:
    """Correct if each part is proved equal or is within the tolerance; incorrect if one is shown to differ."""
    pairs = _pairs(given, expected)
    if pairs is None:
        # One law may go by two names, as Gamma(1, scale=2) and ChiSquared(2) do.
        laws = isinstance(expected, Law) and isinstance(given, Law)
        return Agreement("undecided" if laws else "incorrect", "the two are not of the same form")
    agreement = Agreement("correct")
    for left, right in pairs:
        part = _compare_parts(left, right, context, tolerance)
        if part.status == "incorrect":
            return part
        if agreement.status == "correct" and part != Agreement("correct"):
            agreement = part
    return agreement


def is_reordering(given: Any, expected: Any, context: Context, tolerance: Tolerance | None) -> bool:
    """Whether a tuple has the right values in some order."""
    if not isinstance(given, Tuple) or len(given) > MAX_REORDERED:
        return False
    orders = (Tuple(*order) for order in permutations(given))
    return any(compare(order, expected, context, tolerance).status == "correct" for order in orders)


def where_undefined(conditions: list[Boolean], context: Context) -> Agreement | None:
    """What is wrong with an answer that needs these conditions to have a value; None if the context grants them.

    A denominator that vanishes only at some values is for the teacher to judge.
    """
    doubt = None
    for condition in conditions:
        if condition is S.false:
            return Agreement("incorrect", "this has no value")
        if not isinstance(condition, Relational) or context.domain(condition).holds(condition):
            continue
        verdict = decide(Claim(condition.lhs, condition.rhs, condition.rel_op), context)
        is_false = verdict.status == "refuted"
        if is_false and not isinstance(condition, Ne):
            return Agreement("incorrect", say("this has a value only where {}, which need not hold", condition))
        if is_false or not (verdict or (isinstance(condition, Ne) and is_random(condition))):
            doubt = Agreement("undecided", say("this is the answer only where {}", condition))
    return doubt


def _compare_parts(left: Basic, right: Basic, context: Context, tolerance: Tolerance | None) -> Agreement:
    if left == right or (left.is_number and right.is_number and expand(left - right) == 0):
        return Agreement("correct")
    if tolerance and tolerance.admits(left, right):
        return Agreement("correct", "this is within the tolerance")
    if all(side.is_Rational or side in (S.Infinity, S.NegativeInfinity) for side in (left, right)):
        return Agreement("incorrect", "", Counterexample({}, left, right))
    verdict = checked_verdict(decide(Claim(left, right), context), context)
    if verdict.status == "refuted" or (verdict.status == "conditional" and verdict.counterexample):
        return Agreement("incorrect", "", verdict.counterexample or Counterexample({}, left, right))
    return Agreement("correct") if verdict else Agreement("undecided", verdict.reason)


def _pairs(given: Any, expected: Any) -> list[tuple[Basic, Basic]] | None:
    """What must be equal, part by part. None where the two have different forms.

    An interval is a Tuple of its ends. An answer of a new form, such as a test's decision, gets its case here.
    """
    if isinstance(given, Law | Table):
        return _pairs_of_laws(given, expected)
    if not isinstance(expected, Tuple) and not isinstance(given, Tuple):
        return [(given, expected)]
    if not isinstance(given, Tuple):
        return None
    if getattr(expected, "is_Matrix", False) and hasattr(expected, "tolist"):
        rows = expected.tolist()
        expected = Tuple(*(row[0] if len(row) == 1 else Tuple(*row) for row in rows))
    if not isinstance(expected, Tuple) or len(given) != len(expected):
        return None
    parts = list(map(_pairs, given, expected))
    return None if None in parts else [pair for part in parts for pair in part or ()]


def _pairs_of_laws(given: Law | Table, expected: Any) -> list[tuple[Basic, Basic]] | None:
    rows: list[Any] = [law if isinstance(law, Table) else law.outcomes() for law in (given, expected)]
    if all(rows):
        theirs, ours = map(Table.of, rows)
        return [(theirs.get(value, S.Zero), ours.get(value, S.Zero)) for value in {**theirs, **ours}]
    if isinstance(given, Table) or type(given) is not type(expected) or len(given.args) != len(expected.args):
        return None
    return list(zip(given.args, expected.args, strict=True))
