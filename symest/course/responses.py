"""A student's answer, read with the names of its problem by a reader that can open no file."""

import re
from dataclasses import dataclass
from typing import Any

from sympy import Basic, Indexed, IndexedBase, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, rewrite
from symest.course.variants import Choice, ProblemAsSet
from symest.errors import InputError
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import unfold
from symest.notation.statements.lines import at_commas, cut
from symest.notation.syntax.tokens import Token, tokenise
from symest.results.problem import Mistake, Problem, Request

MAX_LENGTH = 2000
_LAW_OF = "Z_{999} ~ "
_PLUS_OR_MINUS = re.compile(r"(.+?)(?:±|\\pm\b|\+/-)(.+)")
_BETWEEN = re.compile(r"([^<≤(]+)(?:<=?|≤|\\leq?\b)[^<≤]+(?:<=?|≤|\\leq?\b)([^<≤)]+)")
_INTERVAL = re.compile(r"(\s*)(?=\[|.*\]\s*$)[(\[]([^\[\]]*,[^\[\]]*)[)\]]\s*")
_DATE = re.compile(r"\d{4}-\d\d-\d\d( [\d:]+)?|\d\d?/\d\d?/20\d\d|\d\d?-[A-Z][a-z]{2}|[A-Z][a-z]{2}-\d\d")


class UnreadableAnswer(InputError):
    """The mistake is in the student's formula, and its position counts from the start of that."""


@dataclass(frozen=True)
class StudentAnswer:
    """A formula, a Tuple or a Law. `defined_where` has the domains of it as it was written.

    It is `named` where the student gave each of several values a name, as in a = 1, b = 2.
    """

    value: Any
    defined_where: tuple[Boolean, ...] = ()
    named: bool = False


def read_response(text: str, posed: ProblemAsSet, is_law: bool = False, is_number: bool = False) -> StudentAnswer:
    """The answer, read as one more line of the problem so that its names mean what they do there."""
    formula = _one_formula(text, is_number)
    tokens = tokenise(formula, tex=False)
    items = [tokens] if is_law else at_commas(tokens)
    for item in items:
        formula = _without_left_side(formula, item)
    named = len(items) > 1 and formula.count("=") < text.count("=")
    lead = _LAW_OF if is_law else "find "
    formula = _table_as_law(formula) if is_law else _interval_as_pair(formula)
    problem, line = _read_after(posed, lead, formula)
    if is_law:
        return StudentAnswer(specialise(problem.variables[-1].law, posed.choice))
    requests = [request for request in problem.requests if isinstance(request, Request) and request.line == line]
    parts = [_as_meant(request.subject, problem, line, posed.choice) for request in requests]
    where = (_as_meant(c, problem, line, posed.choice) for request in requests for c in request.defined_where)
    return StudentAnswer(parts[0] if len(parts) == 1 else Tuple(*parts), tuple(where), named)


def _one_formula(text: str, is_number: bool) -> str:
    """The text on one line, with the same positions. Anything but a formula is refused."""
    if len(text) > MAX_LENGTH:
        raise UnreadableAnswer(f"an answer may have at most {MAX_LENGTH:,} characters", 1, 1)
    formula = re.sub(r"\s|\$|\\[()[\]]", lambda found: " " * len(found[0]), text)
    if _DATE.fullmatch(formula.strip()):
        raise UnreadableAnswer("this is a date, which a spreadsheet may have made of a fraction", 1, 1, len(text))
    if is_number and re.fullmatch(r"\s*[-+−]?(0,\d+|\d+,(?!\d{3}\b)\d+)\s*", formula):
        return formula.replace(",", ".")
    if is_number and re.fullmatch(r"\s*[-+−]?\d+(,\d{3})+[.\d]*\s*", formula):
        raise UnreadableAnswer("the comma may be a decimal mark or a thousands mark", 1, formula.index(",") + 1)
    _, stray, _ = cut(tokenise(formula, tex=False), lambda token: token.is_a("GIVEN", ";") or token.is_word("at"))
    if stray or "#" in formula:
        start = stray.start if stray else formula.index("#")
        raise UnreadableAnswer("an answer is one formula, with nothing after it", 1, start + 1)
    return formula


def _without_left_side(formula: str, item: list[Token]) -> str:
    """The formula with blanks for all of this item but its last exact side: of T = 3/8 ≈ 0.38, only 3/8 is left."""
    side: list[Token] = []
    rest, exact = item, False
    while rest:
        side, sign, rest = cut(rest, lambda token: token.is_a("RELATION", "=", "~", "approx"))
        if sign is None or (exact and sign.text == "approx"):
            break
        exact = exact or sign.text == "="
    if not side or len(side) == len(item):
        return formula
    start, end = item[0].start, item[-1].end
    kept = formula[side[0].start : side[-1].end].rjust(side[-1].end - start).ljust(end - start)
    return formula[:start] + kept + formula[end:]


def _table_as_law(formula: str) -> str:
    """Mass(1: 1/4, 2: 3/4) for a table in braces; any other formula as it is."""
    return re.sub(r"^(\s*)\\?\{(.*?)\\?\}\s*$", r"\1Mass(\2)", formula)


def _interval_as_pair(formula: str) -> str:
    """(a, b) for an interval that is written [a, b], a < mu < b or m ± e; any other formula as it is."""
    if found := _PLUS_OR_MINUS.fullmatch(formula):
        return "({0}) - ({1}), ({0}) + ({1})".format(*found.groups())
    if found := _BETWEEN.fullmatch(formula):
        return f"{found[1]}, {found[2]}"
    found = _INTERVAL.fullmatch(formula)
    return f"{found[1]}({found[2]})" if found else formula


def _read_after(posed: ProblemAsSet, lead: str, formula: str) -> tuple[Problem, int]:
    """The problem with this last line, and the number of that line."""
    line = len(re.split(r"\r\n|\r|\n", posed.text)) + 1
    try:
        problem = posed.read(f"\n{lead}{formula}")
        added = [request for request in problem.requests if request.line == line]
        if error := next((request.error for request in added if isinstance(request, Mistake)), None):
            raise error
    except InputError as error:
        column = max(error.column - len(lead), 1) if error.column and error.line == line else None
        raise UnreadableAnswer(error.message, 1, column, error.length, error.hint) from None
    return problem, line


def _as_meant(formula: Any, problem: Problem, line: int, choice: Choice) -> Basic:
    """The formula with the values of the variant, and with X̄ where the student wrote x̄ for it."""
    asked = (request.mentioned for request in problem.requests if isinstance(request, Request) and request.line < line)
    own = {name.name for subject in asked for name in free_names(unfold(subject))}
    own |= {name.name for label in problem.variables if label.law is not None for name in free_names(label.law)}
    own |= {name.name for label in problem.definitions for name in (label, *free_names(label.body))}
    random = (*problem.variables, *filter(is_random, problem.definitions))
    samples = {label.name.lower(): label for label in random if label.name.lower() not in own}

    def capital(node: Basic) -> Basic:
        label = node.base.label if isinstance(node, Indexed) else node
        if type(label) is not Symbol or label.name not in samples:
            return node
        sample = samples[label.name]
        if isinstance(node, Indexed):
            return node if not sample.shape else IndexedBase(sample)[node.indices]
        return sample if not sample.shape else node

    return specialise(rewrite(formula, capital), choice)
