"""The hypotheses that an author may have in mind without stating them, the weakest first."""

from collections.abc import Iterator
from dataclasses import dataclass

from symest.documents.context import letters
from symest.documents.context.statements import Formula, Premise, Property, Shape, StatedLaw, Statement
from symest.documents.meaning.interpretation import Interpretation, WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.meaning.samples import may_factorise
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import free_index_letters, is_mean, key_of, letter, names_in, relation, template
from symest.notation import Name


@dataclass(frozen=True)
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
