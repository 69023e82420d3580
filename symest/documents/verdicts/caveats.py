"""Reasons not to accuse a step, although a counterexample was found."""

from collections.abc import Iterator, Sequence

from sympy import Rational

from symest.documents.context.conventions import readings_of_law
from symest.documents.context.knowledge import EVERYTHING, TextEntry, doubt
from symest.documents.context.usage import looks_like_parameter
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.trees import INDICES, is_mean, is_numbered, is_term, key_of, names_in, subscript_letters
from symest.notation import Name, Node
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.results.records import Counterexample

_FAMILIAR = frozenset(["n", "N", "e", "pi", "I", "oo", *INDICES])
_UNDEFINED = "is not defined by a formula"


def doubts_about(
    equation: WrittenStep, interpretation: Interpretation, chain: Sequence[Node], earlier: Sequence[WrittenStep]
) -> Iterator[TextEntry]:
    """What the text says, or may mean, about the names of a step, that the counterexample may not satisfy."""
    symbols, trace = interpretation.symbols, interpretation.trace(equation, *earlier)
    plain = [name for name in trace.names if not symbols.meaning(name) and not symbols.declared(name)]
    described = not any(map(symbols.declared, trace.names)) or any(
        symbols.is_random(n) and not n.accents for n in plain
    )
    for entry in (*symbols.doubts(trace.names), *(entry for entry in trace.entries if entry.kind == "doubt")):
        if entry.value == "function":
            yield from () if _is_any_function(entry, equation, interpretation) else [doubt(entry.subject, entry.detail)]
        elif entry.value != "moments" or (symbols.chance and described):
            yield entry
    yield from (
        doubt(EVERYTHING, f"the statement on line {entry.line} could not be used") for entry in interpretation.unread
    )
    for entry in trace.entries:
        if entry.conventional and "SS" in entry.subject:
            yield doubt(entry.subject, "is read in its usual sense", "faint")
        if entry.detail == "table" and sum(map(symbols.is_random, trace.names)) > 1:
            yield doubt(entry.subject, "is known only by its table, not by its tie to the other variables")
    for name in plain:
        if (law := symbols.law(name)) and not readings_of_law(law):
            yield doubt(key_of(name), f"has a law on line {law.line} that the checker does not know")
    undefined = [
        name for name in plain if not symbols.law(name) and name.spelling not in _FAMILIAR and name.letter != "I"
    ]
    yield from _by_the_right_side(undefined, equation, interpretation)
    yield from _by_their_looks(undefined, equation, interpretation)
    yield from () if earlier else _strangers(undefined, equation, interpretation, chain)


def _is_any_function(entry: TextEntry, equation: WrittenStep, interpretation: Interpretation) -> bool:
    """A function on both sides may be any function, unless it is a density that is summed or marginalised."""
    on_both = all(entry in interpretation.side(tree).trace.entries for tree in (equation.left, equation.right))
    nodes = [node for tree in interpretation.symbols.trees for node in tree.walk()]
    sums = [
        node for node in nodes if node.kind == "operator" and not INDICES & {n.text for n in node.children[0].walk()}
    ]
    totalled = any(node.kind == "integral" for node in nodes) or any(node.children[0].kind != "empty" for node in sums)
    return on_both and entry.subject not in ("p", "P") and not totalled


def _by_the_right_side(
    undefined: list[Name], equation: WrittenStep, interpretation: Interpretation
) -> Iterator[TextEntry]:
    """Arithmetic may put in values that no formula gave, and the C that ends a side may change from line to line."""
    right = equation.right
    arithmetic = not names_in(right) and (_decimal_places(right) or sum(n.kind == "number" for n in right.walk()) > 2)
    for name in undefined:
        if arithmetic and not interpretation.symbols.is_random(name):
            yield doubt(name.spelling, "seems to have a value that no formula gives")
        elif (
            name.spelling == "C"
            and right.kind == "add"
            and right.children[-1] == name.node
            and not interpretation.symbols.chance
        ):
            yield doubt("C", "may stand for any terms that are left out")


def _by_their_looks(
    undefined: list[Name], equation: WrittenStep, interpretation: Interpretation
) -> Iterator[TextEntry]:
    """An estimate beside the data, a residual or an acronym has a meaning even where the text does not give it."""
    symbols = interpretation.symbols
    data = [
        name for name in undefined if not name.accents and (is_term(name) or name.spelling in symbols.shapes.arrays)
    ]
    with_data = bool(data) or any(symbols.law(name) or is_mean(name) for name in symbols.names.values())
    sides = [interpretation.side(tree).trace.names for tree in (equation.left, equation.right)]
    for name in undefined:
        if is_mean(name) and (
            not name.subscript or (is_numbered(name) and subscript_letters(name) and not is_term(name))
        ):
            continue
        acronym = len(name.letter) > 1 and name.letter not in LETTER_NAMES
        residual = name.letter in ("e", "r") and is_term(name) and not symbols.is_random(name)
        labelled = bool(subscript_letters(name)) and not is_term(name) and name.stem not in symbols.sequences
        arbitrary = symbols.chance and not with_data and not is_term(name) and all(name in side for side in sides)
        if name.letter.lower().startswith("const"):
            yield doubt(name.spelling, "stands for terms that are left out")
        elif (
            key_of(name) in symbols.usage.conditioned
            and name.letter in ("S", "T")
            and not symbols.is_stated_random(name)
        ):
            yield doubt(name.spelling, "may be a statistic of the other variables", "faint")
        elif (
            acronym
            or residual
            or (labelled and not _is_spoken_of(name, interpretation))
            or (name.accents and not arbitrary)
        ):
            yield doubt(name.spelling, _UNDEFINED, "faint")


def _is_spoken_of(name: Name, interpretation: Interpretation) -> bool:
    return any(
        name.spelling in entry.mentions()
        for entry in interpretation.symbols.knowledge
        if entry.kind in ("law", "premise")
    )


def _strangers(
    undefined: list[Name], equation: WrittenStep, interpretation: Interpretation, chain: Sequence[Node]
) -> Iterator[TextEntry]:
    """A name that turns up from nowhere may be short for what it replaces."""
    before = chain[: chain.index(equation.right)] if equation.right in chain else ()
    met = [*interpretation.side(equation.left).trace.names, *(name for tree in before for name in names_in(tree))]
    known = {key_of(name).removesuffix("bar") for name in met}
    known |= {key for entry in interpretation.symbols.knowledge if entry.kind != "property" for key in entry.mentions()}
    known = {key.lower() for key in known | interpretation.symbols.knowledge.declared_parameters()}
    for name in undefined:
        if not {key_of(name).lower(), name.stem.lower().removesuffix("bar")} & known:
            firm = looks_like_parameter(name) and not interpretation.symbols.knowledge.about("nature", name)
            yield doubt(name.spelling, "appears here with no definition", "values" if firm else "faint")


def is_rounding(equation: WrittenStep, counterexample: Counterexample) -> bool:
    """Authors write = before a rounded decimal."""
    left, right = (_decimal_places(tree) for tree in (equation.left, equation.right))
    shown, value = right or left, counterexample.left
    if not shown or not (value.is_number and counterexample.right.is_number):
        return False
    needs_no_rounding = equation.right.kind == "number" and not left and (value * 10**shown).is_Integer
    allowance = Rational(1, 10**shown) * (max(1, abs(value).evalf(30)) if shown > 1 else Rational(1, 2))
    return not needs_no_rounding and bool(abs(value - counterexample.right).evalf(30) <= allowance)


def _decimal_places(tree: Node) -> int:
    return max((len(node.text.partition(".")[2]) for node in tree.walk() if node.kind == "number"), default=0)


def explained(entry: TextEntry) -> str:
    said = entry.detail if entry.subject.startswith(EVERYTHING) else f"{entry.subject} {entry.detail}"
    where = f" (line {entry.line})" if entry.line > 0 else ""
    return f"it is false in general, but may hold here: {said}{where}"
