"""The steps of a solution, as blocks."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import groupby, pairwise, zip_longest
from typing import Any

from sympy import Basic, Expr, Integral, Pow, Rational, Sum, Tuple, erf, erfc, log

from symest.algebra.expr.binders import has_nodes, nodes_of
from symest.algebra.numeric.distributions import StandardCDF, StandardQuantile
from symest.algebra.numeric.enclosures import Enclosed
from symest.algebra.numeric.numbers import rounded
from symest.algebra.present.tidy import length
from symest.render.document.blocks import Block, EquationChain, EquationLine, Listing, Paragraph
from symest.render.formula.boxes import Box, Digits, Fraction, Prose, without_minus
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.conditions import SIGNS, related
from symest.render.formula.layout.estimators import NAMED, has_a_plain_name, in_plain_words, of_parameter
from symest.render.formula.phrases import phrase_of, sentence
from symest.render.formula.text import text_of, written
from symest.results.steps import Equation, Remark, Step, Tabulation

# The numerator times the denominator, of a fraction that stands alone and of one within an irrational number.
_LONGEST_FRACTION = 10**14
_LONGEST_COEFFICIENT = 10**10
_LONGEST_FORMULA = 26
_LONGEST_POINT = 200  # the denominator of a point at which a table is read
_LONGEST_LINE = 900
_LONGEST_ARITHMETIC = 45
_LONGEST_REPEATED_REASON = 32
_LARGEST_RADICAND = 100
MAX_RECALLED = 2
_LONGEST_TERM = 10**12


def worked(steps: Iterable[Step]) -> Iterator[Block]:
    last: Box | None = None
    run: Any
    for kind, run in groupby(steps, type):
        if kind is Equation:
            lines = list(_with_likewise(_without_restatements(list(_lines(run, last)))))
            last = lines[-1].right if lines else last
            yield from _recalling(_run_on(lines))
        else:
            yield from (_remark(step) if kind is Remark else tabulated(step) for step in run)


def _remark(remark: Remark) -> Paragraph:
    """The remark as a sentence. One that breaks off after a word leads into the next line."""
    text = phrase_of(remark.text)
    leads_on = (
        bool(text)
        and isinstance(text[-1], str)
        and text[-1].endswith((" is", " are", " gives", " that", " so", "Write"))
    )
    return Paragraph(sentence(text, "" if leads_on else "."), role="remark")


def _lines(equations: Iterable[Equation], last: Box | None) -> Iterator[EquationLine]:
    """The lines of a chain, without one that reads as the one before."""
    unwritten, is_named = True, False
    for equation in _without_long_arithmetic([part for whole in equations for part in _by_parameter(whole)]):
        if equation.left is not None:
            words = in_plain_words(equation.left)
            last, unwritten, is_named = words or lay_out(equation.left), True, words is not None
        line = EquationLine(
            last if unwritten else None,
            SIGNS[equation.relation],
            lay_out(equation.right),
            phrase_of(equation.reason),
            role_of("supposition" if is_named else equation.role, equation.left, equation.right),
        )
        if line.sign == "=" and is_named and getattr(equation.left, "written", "") == "Series":
            line = replace(line, sign="≈")
        if line.sign == "=" and is_unwieldy(equation.right):
            line = replace(line, sign="≈", right=lay_out(_rounded(equation.right)), role="supposition")
        elif length(equation.right) > _LONGEST_LINE:
            line = replace(line, right=Prose("a formula that is too long to print here"), role="supposition")
        if line.right != last or line.sign != "=":
            yield line
            last, unwritten = line.right, False


def _without_restatements(lines: list[EquationLine]) -> list[EquationLine]:
    """The lines, less any that stands alone and reads just as an earlier one of them does."""
    kept: list[EquationLine] = []
    for line, following in zip_longest(lines, lines[1:]):
        stands_alone = line.left is not None and (following is None or following.left is not None)
        if not stands_alone or all((line.left, line.sign, line.right) != (k.left, k.sign, k.right) for k in kept):
            kept.append(line)
    return kept


def _with_likewise(lines: list[EquationLine]) -> Iterator[EquationLine]:
    """The lines, with no long reason given twice running."""
    yield from lines[:1]
    for before, line in pairwise(lines):
        is_repeated = line.reason == before.reason
        is_long = len(text_of(line.reason)) > _LONGEST_REPEATED_REASON
        yield replace(line, reason=("likewise",)) if is_repeated and is_long else line


def _by_parameter(equation: Equation) -> list[Equation]:
    """One line for each parameter, where a list of estimators equals a list of formulas."""
    left, right = equation.left, equation.right
    if not (isinstance(left, NAMED) and isinstance(left.target, Tuple) and isinstance(right, Tuple)):
        return [equation]
    if equation.role != "claim" or len(right) != len(left.target):
        return [equation]
    parts = zip(left.target, right, strict=True)
    return [replace(equation, left=of_parameter(left, target), right=value) for target, value in parts]


def _without_long_arithmetic(equations: list[Equation]) -> Iterator[Equation]:
    """The lines, less any in the middle of a chain whose numbers are too long to read. The next takes its place."""
    skipped: Equation | None = None
    for equation, following in zip_longest(equations, equations[1:]):
        if skipped is not None:
            equation = replace(equation, left=skipped.left, reason=skipped.reason or equation.reason)
        goes_on = following is not None and following.left is None and equation.relation == "="
        is_long = any(max(abs(number.p), number.q) > _LONGEST_TERM for number in nodes_of(equation.right, Rational))
        skipped = equation if goes_on and is_long and equation.role != "definition" else None
        if skipped is None:
            yield equation


def is_unwieldy(value: Basic) -> bool:
    """Whether this is a number, or a list of numbers, whose exact form tells a reader less than its decimal does."""
    parts = value.args if isinstance(value, Tuple) else [value]
    if has_nodes(value, Integral, Sum) or not all(isinstance(part, Expr) and part.is_number for part in parts):
        return False
    numbers = value.atoms(Rational)
    if all(part.is_Rational for part in parts):
        return any(number.q > 1 and abs(number.p) * number.q > _LONGEST_FRACTION for number in numbers)
    if any(point.args[0].has(Pow, log) for point in value.atoms(StandardCDF)):
        return True
    if any(
        x.is_Rational and x.q > _LONGEST_POINT and 10**8 % x.q for x in (p.args[0] for p in value.atoms(StandardCDF))
    ):
        return True
    roots = (root for point in value.atoms(erf, erfc) for root in point.atoms(Pow) if root.base.is_Integer)
    if any(root.base > _LARGEST_RADICAND for root in roots):
        return True
    if any(part.has(Enclosed) and part.is_Add for part in parts):
        return True
    if (isinstance(value, Tuple) and value.has(StandardQuantile)) or length(value) > _LONGEST_FORMULA * len(parts):
        return True
    return any(number.q > 1 and abs(number.p) * number.q > _LONGEST_COEFFICIENT for number in numbers)


def _rounded(value: Basic) -> Basic:
    return Tuple(*map(rounded, value)) if isinstance(value, Tuple) else rounded(value)


def role_of(role: Any, *sides: Any) -> Any:
    """The role of a line with these sides. A checker cannot read the digits of a root, or a bare L(θ)."""
    formulas = [side for side in sides if isinstance(side, Basic)]
    is_unreadable = any(has_nodes(side, Enclosed) or has_a_plain_name(side) for side in formulas)
    return "supposition" if is_unreadable else role


def _run_on(lines: list[EquationLine]) -> list[EquationLine]:
    """The lines, with plain arithmetic kept on one of them: 26/16 = 13/8."""
    kept = lines[:1]
    for before, line in pairwise(lines):
        if (
            line.left is None
            and not (line.reason or before.reason)
            and line.role == before.role
            and (_is_number(before.right) or _is_short_arithmetic(kept[-1]))
            and _is_number(line.right)
        ):
            kept[-1] = replace(kept[-1], right=related(kept[-1].right, line.sign, line.right))
        else:
            kept.append(line)
    return kept


def _is_short_arithmetic(line: EquationLine) -> bool:
    return line.role == "supposition" and line.sign in "=≈" and len(written(line.right)) <= _LONGEST_ARITHMETIC


def _is_number(box: Box) -> bool:
    box = without_minus(box) or box
    parts = (box.top, box.bottom) if isinstance(box, Fraction) else (box,)
    return all(isinstance(part, Digits) and len(part.digits) < 16 for part in parts)


def _recalling(lines: list[EquationLine]) -> Iterator[Block]:
    """The displays of the lines, with a sentence for each long run of those that only recall earlier ones."""
    shown: list[EquationLine] = []
    for is_recalled, pairs in groupby(zip_longest(lines, lines[1:]), lambda pair: _is_recalled(*pair)):
        run = [line for line, _ in pairs]
        if not is_recalled or len(run) <= MAX_RECALLED:
            shown += run
            continue
        yield from _chains(shown)
        shown = []
        recalled = (part for line in run if line.left for part in (", ", related(line.left, line.sign, line.right)))
        yield Paragraph(phrase_of("As above", *recalled, "."), role="remark")
    yield from _chains(shown)


def _is_recalled(line: EquationLine, following: EquationLine | None) -> bool:
    stands_alone = line.left is not None and (following is None or following.left is not None)
    is_notation = line.reason == ("as above",) or (line.reason == ("found above",) and line.role == "supposition")
    return stands_alone and is_notation


def _chains(lines: list[EquationLine]) -> Iterator[EquationChain]:
    """The displays of some chains. Those of one line each are aligned together, and a longer one stands alone."""
    groups: list[list[EquationLine]] = []
    for line in lines:
        if line.left is not None or not groups:
            groups.append([])
        groups[-1].append(line)
    for single, run in groupby(groups, lambda group: len(group) == 1):
        chains = list(run)
        yield from (
            [EquationChain(tuple(line for (line,) in chains))]
            if single
            else (EquationChain(tuple(chain)) for chain in chains)
        )


def tabulated(table: Tabulation) -> Listing:
    if table.headings_across:
        rows = [table.headings, *table.rows]
    else:
        rows = [(heading, *row) for heading, row in zip(table.headings, table.rows, strict=True)]
    return Listing(tuple(tuple(map(phrase_of, row)) for row in rows), table.headings_across, phrase_of(table.reason))
