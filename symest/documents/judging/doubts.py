"""Reasons not to accuse a step, although a counterexample was found."""

from collections.abc import Iterator, Sequence

from sympy import Rational

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import EVERYTHING, Entry, doubt
from symest.documents.context.usage import looks_like_parameter
from symest.documents.judging.trial import Equation, Trial
from symest.documents.trees import INDICES, is_numbered, is_term, key_of, names_in, subscript_letters
from symest.model.records import Counterexample
from symest.model.steps import Text
from symest.notation import Name, Node

_SIZES = frozenset(["n", "N", "e", "pi", "I", "oo", *INDICES])


def doubts_about(
    equation: Equation, trial: Trial, chain: Sequence[Node], earlier: Sequence[Equation], later: Sequence[Entry]
) -> Iterator[Entry]:
    """What the text says, or may mean, about the names of a step, that the counterexample may not satisfy."""
    cast, trace = trial.cast, trial.trace(equation)
    for row in earlier:
        trace.absorb(trial.trace(row))
    sides = [trial.side(tree).trace for tree in (equation.left, equation.right)]
    all_declared = any(map(cast.declared, trace.names)) and all(
        cast.declared(name) or cast.meaning(name) or name.accents or not cast.is_random(name) for name in trace.names
    )
    regression = [
        entry for entry in trace.entries if entry.value == "convention" and not entry.detail and "SS" in entry.subject
    ]
    yield from (doubt(entry.subject, "is read in its usual sense", "faint") for entry in regression)
    for entry in [*cast.doubts(trace.names), *(entry for entry in trace.entries if entry.kind == "doubt")]:
        if entry.value == "function":
            if (
                not all(entry in side.entries for side in sides)
                or entry.subject in "pP"
                or any(
                    n.kind in ("integral", "derivative") or n.text == "sum" and "x" in repr(n.children[0])
                    for tree in chain
                    for n in tree.walk()
                )
                and entry.subject in "fF"
            ):
                yield doubt(entry.subject, entry.detail)
        elif entry.value != "moments" or (cast.chance and not all_declared):
            yield entry
    yield from (doubt(EVERYTHING, f"the statement on line {entry.line} could not be used") for entry in trial.unread)
    keys = {key_of(name) for name in trace.names}
    yield from (
        doubt(key, f"is defined only later, on line {e.line}", "faint")
        for e in later
        if (key := e.subject.removesuffix("_#")) in keys
    )
    tables = [entry.subject for entry in trace.entries if entry.detail == "table"]
    if tables and sum(map(cast.is_random, trace.names)) > 1:
        yield doubt(tables[0], "is known only by its table, not by its tie to the other variables")
    laws = {key_of(name): law for name in trace.names if (law := cast.law(name)) and not readings_of_law(law)}
    yield from (
        doubt(key, f"has a law on line {law.line} that the checker does not know", "faint") for key, law in laws.items()
    )
    undefined = [
        name for name in trace.names if not cast.meaning(name) and not cast.declared(name) and not cast.law(name)
    ]
    yield from _by_their_looks(undefined, equation, trial)
    if not earlier:
        yield from _strangers(undefined, equation, trial, chain)


def _by_their_looks(undefined: list[Name], equation: Equation, trial: Trial) -> Iterator[Entry]:
    """An estimate beside the data, a residual or an acronym has a meaning even where the text does not give it."""
    cast = trial.cast
    with_data = any((is_term(name) or name.spelling in cast.shapes.arrays) and not name.accents for name in undefined)
    with_data |= any(cast.law(name) or name.accents == ("bar",) for name in cast.names.values())
    for name in undefined:
        if name.accents[-1:] == ("bar",) and (
            not name.subscript or (is_numbered(name) and subscript_letters(name) and not is_term(name))
        ):
            continue
        acronym = len(name.letter) > 1 and name.letter not in _GREEK and name.letter != "oo"
        residual = name.letter in ("e", "r") and is_term(name) and not cast.is_random(name)
        labelled = (
            name.subscript is not None
            and not is_term(name)
            and name.subscript.kind != "number"
            and name.stem not in cast.sequences
            and name.letter != "I"
        )
        if name.letter.lower().startswith("const"):
            yield doubt(name.spelling, "stands for terms that are left out")
        elif name.accents and not all(name in trial.side(tree).trace.names for tree in (equation.left, equation.right)):
            yield doubt(name.spelling, "is not defined by a formula", "faint")
        elif acronym or residual or labelled or (name.accents and (with_data or is_term(name) or not cast.chance)):
            yield doubt(name.spelling, "is not defined by a formula", "faint")


def _strangers(undefined: list[Name], equation: Equation, trial: Trial, chain: Sequence[Node]) -> Iterator[Entry]:
    """A name that turns up from nowhere may be short for what it replaces."""
    cast = trial.cast
    before = chain[: list(chain).index(equation.right)] if equation.right in chain else [equation.left]
    known = {key_of(name).removesuffix("bar").lower() for tree in before for name in names_in(tree)}
    known |= {key_of(name).lower() for name in trial.side(equation.left).trace.names}
    for entry in cast.knowledge:
        if entry.kind in ("law", "premise", "size", "shape", "meaning", "function", "target"):
            known |= {key.lower() for key in entry.mentions()}
        elif entry.kind == "declared" and entry.subject:
            known |= {symbol.name.lower() for symbol in _declared_symbols(entry)}
    for name in undefined:
        if (
            name.spelling not in _SIZES
            and name.letter != "I"
            and not {key_of(name).lower(), name.stem.lower().removesuffix("bar")} & known
        ):
            stated = cast.knowledge.about("nature", name)
            yield doubt(
                name.spelling,
                "appears here with no definition",
                "faint" if stated or not looks_like_parameter(name) else "values",
            )


def _declared_symbols(entry: Entry) -> set:
    from sympy import Symbol

    from symest.model.variables import label_of

    label = label_of(getattr(entry.value, "term", entry.value))
    law = getattr(label, "law", None)
    return law.atoms(Symbol) if law is not None else set()


def is_rounding(equation: Equation, counterexample: Counterexample | None) -> bool:
    """Authors write = before a rounded decimal."""
    places = [
        len(node.text.partition(".")[2])
        for tree in (equation.left, equation.right)
        for node in tree.walk()
        if node.kind == "number"
    ]
    if (
        counterexample is None
        or not any(places)
        or not (counterexample.left.is_number and counterexample.right.is_number)
    ):
        return False
    gap, size = abs(counterexample.left - counterexample.right).evalf(30), abs(counterexample.left).evalf(30)
    shown = max(
        (len(node.text.partition(".")[2]) for node in equation.right.walk() if node.kind == "number"), default=0
    ) or max(places)
    exact = (
        counterexample.left.is_Rational
        and (counterexample.left * 10**shown).is_Integer
        and equation.right.kind == "number"
    )
    return not exact and bool(gap <= Rational(1, 10**shown) * (max(1, size) if shown > 1 else Rational(1, 2)))


def explained(entry: Entry) -> Text:
    said = entry.detail if entry.subject.startswith(EVERYTHING) else f"{entry.subject} {entry.detail}"
    where = f" (line {entry.line})" if entry.line > 0 else ""
    return f"it is false in general, but may hold here: {said}{where}"


from symest.notation.syntax.spelling import LETTER_NAMES as _GREEK  # noqa: E402
