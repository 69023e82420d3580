"""How each name of a step was read, and what kept the step from being decided."""

from collections.abc import Iterator

from symest.documents.context import letters
from symest.documents.context.statements import Shape
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.trees import is_mean, is_term, key_of, names_in
from symest.errors import InputError
from symest.model.variables import unfold
from symest.notation import Name
from symest.results.findings import NameReading
from symest.results.steps import Words, say

MAX_QUOTED, MAX_SHOWN = 40, 80


def name_readings(step: WrittenStep, interpretation: Interpretation) -> tuple[NameReading, ...]:
    names = dict.fromkeys(name for side in step.sides for name in names_in(side))
    return tuple(dict.fromkeys(reading for name in names for reading in _readings(name, interpretation)))


def _readings(name: Name, interpretation: Interpretation) -> Iterator[NameReading]:
    symbols, spelling = interpretation.symbols, name.spelling
    if shape := interpretation.scope.shapes.get(symbols.shapes.terms.key(name)):
        rows, columns = map(interpretation.scope.dimension, shape)
        stated = symbols.knowledge.get(Shape, key_of(name))
        reading = say("a vector of length {}", rows) if columns == 1 else say("a matrix, {} × {}", rows, columns)
        yield NameReading(spelling, reading, *_evidence(stated.line if stated else None))
    if meaning := symbols.meaning(name):
        evidence = ("convention", None) if meaning.is_customary else ("stated", meaning.line)
        yield NameReading(spelling, _definition(name, interpretation), *evidence)
    elif functions := symbols.knowledge.functions(name):
        yield NameReading(spelling, "a function with a formula", "stated", functions[0].line)
    elif declared := symbols.declared(name):
        yield NameReading(spelling, "as the annotation declares it", "stated", declared.line)
    elif law := symbols.law(name):
        yield NameReading(spelling, "random, with a stated law", "stated", law.line)
    elif not shape or symbols.chance:
        yield _plain_reading(name, interpretation)


def _definition(name: Name, interpretation: Interpretation) -> Words:
    """The formula that a name stands for, if it is short."""
    try:
        value = unfold(interpretation.side(name.node).value)
    except InputError:
        return say("defined by a formula")
    return say("defined as {}", value) if len(str(value)) <= MAX_SHOWN else say("defined by a formula")


def _plain_reading(name: Name, interpretation: Interpretation) -> NameReading:
    symbols, spelling, role = interpretation.symbols, name.spelling, interpretation.symbols.role(name)
    if spelling in symbols.numbers:
        return NameReading(spelling, f"the number {spelling}", "convention")
    if is_mean(name) and not is_term(name):
        return NameReading(spelling, "the mean of its terms", "convention")
    if role and symbols.chance and (role.random or role.evidence):
        reading = "constant" if not role.random else "random" if role.evidence else "random, as nothing says otherwise"
        return NameReading(spelling, reading, role.evidence or "usage", role.line)
    if name.letter in letters.POSITIVE or spelling == letters.SIZE:
        return NameReading(spelling, "any positive number", "convention")
    return NameReading(spelling, "a term of any sequence" if is_term(name) else "any value", "usage")


def _evidence(line: int | None) -> tuple:
    return ("usage", None) if line is None else ("stated", line)


def obstacle(step: WrittenStep, interpretation: Interpretation, foreign: list[Name]) -> tuple[str, str] | None:
    """The likeliest cause of a step's being open, and what would settle it. `foreign` names are on one side only."""
    trace = interpretation.trace(step)
    macros = [name.letter for side in step.sides for name in names_in(side) if name.letter.startswith("\\")]
    if macros:
        return f"`{macros[0]}` is undefined", "give its definition with --preamble"
    sides = [interpretation.side(tree).trace.opaque for tree in step.sides]
    for part in (part for part in trace.opaque if not all(part in side for side in sides)):
        quoted = f"`{part.text[:MAX_QUOTED]}` is not understood" if part.kind == "opaque" and part.text else ""
        return quoted or trace.opaque[part], ""
    for spelling, why in trace.unknown.items():
        return f"`{spelling}` {why}", "state it in a `symest:` comment"
    for name in foreign:
        return f"`{name.spelling}` has no definition in force", "state it in a `symest:` comment"
    return None
