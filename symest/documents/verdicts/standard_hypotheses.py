"""The hypotheses that an author may have in mind without stating them, the weakest first."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from itertools import pairwise

from symest.documents.context import letters
from symest.documents.context.statements import Formula, Premise, Property, Shape, StatedLaw, Statement
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.meaning.samples import may_factorise
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import (
    free_index_letters,
    is_mean,
    is_term,
    key_of,
    letter,
    names_in,
    relation,
    rewritten,
    squared_name,
    subscript_parts,
    subscripted,
    template,
    unsubscripted,
)
from symest.frozen import frozen
from symest.notation import Name, Node, name_of


@frozen
class Hypothesis:
    """Statements to add. `words` say them, unless the facts that are made of them are to be listed."""

    statements: tuple[Statement, ...] = ()
    words: str = ""


def hypotheses_for(step: WrittenStep, interpretation: Interpretation, background: Background) -> Iterator[Hypothesis]:
    symbols = interpretation.symbols
    yield from _no_longer_in_force(symbols, background)
    if may_factorise(symbols.formulas):
        yield Hypothesis((Property("independent", source=background.here),), "the observations are independent")
    random = [name for name in symbols.names.values() if symbols.is_random(name) and not symbols.meaning(name)]
    indices = list(dict.fromkeys(index for side in step.sides for index in free_index_letters(side)))
    if random and len(indices) == 2:
        yield Hypothesis((Premise(relation(letter(indices[0]), "!=", letter(indices[1]))),))
    yield from _usual_moments(step, random, symbols)
    yield from _projections(step, interpretation)


def _projections(step: WrittenStep, interpretation: Interpretation) -> Iterator[Hypothesis]:
    """That a matrix which is multiplied by itself is idempotent; and then that it is symmetric too."""
    nodes, shapes = [node for side in step.sides for node in side.walk()], interpretation.scope.shapes
    runs = (node.children for node in nodes if node.kind == "juxtaposed")
    repeated = [name for run in runs for a, b in pairwise(run) if a == b and (name := name_of(a))]
    squared = [name for node in nodes if (name := squared_name(node)) and name.spelling in shapes]
    for name in dict.fromkeys(each for each in (*repeated, *squared) if each.letter[0].isupper()):
        idempotent, symmetric = (Property(word, (name.node,)) for word in ("idempotent", "symmetric"))
        yield Hypothesis((idempotent,), f"{name.spelling} is idempotent")
        yield Hypothesis((idempotent, symmetric), f"{name.spelling} is symmetric and idempotent")


def with_symmetric_arrays(step: WrittenStep) -> Iterator[tuple[WrittenStep, str]]:
    """The step as it reads if an array w_ij is symmetric, with that hypothesis in words."""
    pairs = (name for side in step.sides for name in names_in(side) if len(subscript_parts(name)) == 2)
    for stem in dict.fromkeys(name.stem for name in pairs if is_term(name)):
        sides = (rewritten(side, partial(_symmetric_part, stem)) for side in step.sides)
        yield replace(step, left=next(sides), right=next(sides)), f"{stem} is symmetric in its subscripts"


def _symmetric_part(stem: str, node: Node) -> Node | None:
    name = name_of(node)
    if name is None or name.stem != stem or len(parts := subscript_parts(name)) != 2:
        return node if name else None
    return template(r"{\frac{a + b}{2}}", a=node, b=subscripted(unsubscripted(name), Node("list", parts[::-1])))


def _usual_moments(step: WrittenStep, random: list[Name], symbols: SymbolTable) -> Iterator[Hypothesis]:
    """That an unexplained mu or sigma is the mean or the deviation of one of the `random` names."""
    said = {
        key for each in symbols.knowledge if isinstance(each, StatedLaw | Premise | Formula) for key in each.mentions
    }
    written = {name.spelling for side in step.sides for name in names_in(side)}
    moments = [formula for text, formula in letters.USUAL_MOMENTS.items() if text in written - said]
    for name in random:
        if moments and not is_mean(name) and not symbols.law(name) and name.spelling not in letters.USUAL_MOMENTS:
            yield Hypothesis(tuple(Premise(template(formula, X=name.node)) for formula in moments))


def _no_longer_in_force(symbols: SymbolTable, background: Background) -> Iterator[Hypothesis]:
    """What the last sentence that spoke of these names supposed, and then all that its part did."""
    if symbols.variables and not symbols.chance:
        return
    keys = {key for name in symbols.names.values() for key in (name.spelling, key_of(name))} - {letters.SIZE}
    facts = [each for each in background.earlier if not (isinstance(each, Formula) and each.provisional)]
    facts = [each for each in facts if not isinstance(each, Shape)]
    bearing = [each for each in facts if each.mentions & keys or (symbols.chance and not each.trees)]
    if not bearing:
        return
    last = bearing[-1]
    of_part = tuple(each for each in facts if each.source.part == last.source.part)
    of_sentence = tuple(each for each in of_part if each.source.sentence == last.source.sentence)
    for statements in dict.fromkeys([of_sentence, of_part]):
        yield Hypothesis(statements, f"what line {last.line} supposes is still in force")
