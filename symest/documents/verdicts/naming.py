"""Equations that give a name its meaning, or a sample its data."""

import re
from dataclasses import replace

from symest.documents.context import declarations
from symest.documents.context.knowledge import TextEntry, doubt, premise
from symest.documents.context.usage import looks_like_parameter
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.symbol_table import DENSITIES, LIKELIHOODS
from symest.documents.trees import (
    called,
    is_estimate,
    is_mean,
    is_term,
    letter,
    listed_terms,
    moment_call,
    names_in,
    number,
    relation,
)
from symest.documents.verdicts.chain import ChainChecker
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Name, Node, name_of

# With these words, a likelihood may differ from the usual one on purpose.
_RESCALED = r"average|negative|loss|\bper\b|constant|proportional|single|one observation|kernel"


def observation(at: ChainContext, equation: WrittenStep) -> StepResult | None:
    """X_1 = 3 or X_1 = x_1 gives the data, and leaves X_1 random."""
    name = name_of(equation.left)
    if not (name and at.inline and name.stem in tuple("XYZxyz") and declarations.is_simple(equation.right)):
        return None
    numeric = not names_in(equation.right)
    random = name.letter.isupper() and (at.knowledge.about("law", name) or at.knowledge.about("nature", name))
    if not random and not (numeric and name.subscript and name.subscript.kind == "number"):
        return None
    stem, values = name.stem.lower(), _data(at, name)
    if len(values) > 1 and list(values) == [str(k + 1) for k in range(len(values))]:
        listing = Node("group", (Node("list", tuple(values.values())),), "()")
        at.learn(
            TextEntry("meaning", stem, (letter(stem), listing)), TextEntry("size", stem, (number(str(len(values))),))
        )
    elif numeric:
        at.learn(doubt(stem, "has an observed value"))
    return StepResult("assumed", "it gives the data")


def _data(at: ChainContext, name: Name) -> dict[str, Node]:
    """The numbers that the sentence gives to the terms of a sample, by their positions."""
    pairs = [chain.trees for chain in at.fellows if chain.relations == ["="] and len(chain.trees) == 2]
    terms = [(name_of(left), right) for left, right in pairs if not names_in(right)]
    return {term.subscript.text: value for term, value in terms if term and term.stem == name.stem and term.subscript}


def definition(at: ChainContext, equation: WrittenStep, position: int) -> StepResult | None:
    """A name that has no meaning yet gets one. One that has a meaning is redefined only when the text says so."""
    entry = declarations.definition(equation.left, equation.right)
    if entry is None or (entry.kind == "function" and not _is_function(equation.left, at)):
        return None
    name, sign = names_in(equation.left)[0], at.chain.clause.signs[position]
    if (listed := listed_terms(equation.right)) and listed[0].stem == name.stem:
        return StepResult("assumed", f"it lists the terms of {name.stem}")
    if name.spelling in at.scopes.usage.integrated and entry.kind == "meaning":
        return StepResult("assumed", "it changes the variable of an integral")
    old = _present(at, entry, name)
    marked = sign.relation != "=" or re.search("def|Delta|triangle", sign.remark) is not None
    announced = marked or (at.role.defines and at.role.governed) or at.role.mood == "if"
    if old and not old.provisional and not announced:
        return None
    checker = at.checker(position, lambda other: other is old and other.provisional)
    circular, in_use = _reaches(at, equation.right, name), _is_parameter_in_use(at, entry, name)
    if (circular or in_use or _has_usual_meaning(entry, name, checker)) and (
        result := _as_usual(at, equation, checker, entry)
    ):
        return result
    usual = entry.kind == "function" and position == 0 and not at.lone and _has_usual_meaning(entry, name, checker)
    if usual and (after := at.chain.tree(2)) and checker.proof(WrittenStep(equation.left, after)):
        return None  # the next line is the usual meaning, so this one is a slip
    of_moments = any(map(moment_call, equation.right.walk()))
    if circular or (in_use and not (at.role.supposes or marked or of_moments)):
        return None
    return _accept(at, equation, entry, name)


def define(at: ChainContext, entry: TextEntry) -> None:
    at.learn(entry)
    if entry.kind == "function":
        at.learn(*declarations.density_law(entry, at.fellows, at.text, at.scopes.topic))


def _accept(at: ChainContext, equation: WrittenStep, entry: TextEntry, name: Name) -> StepResult:
    """A value for a mean, or a name for a moment of each term, is a fact rather than a meaning."""
    others = names_in(equation.right)
    averaged = is_mean(name) and name.letter in at.scopes.usage.indexed
    if averaged and not at.concludes and all(other.letter.lower() != name.letter.lower() for other in others):
        at.learn(premise(relation(equation.left, "=", equation.right)))
        return StepResult("assumed", "it states a hypothesis")
    if moment_call(equation.right) and any(map(is_term, others)) and not is_term(name):
        at.learn(premise(relation(equation.right, "=", equation.left)))
    elif at.concludes and at.role.mood == "so" and not is_estimate(name) and not at.says("defin"):
        return StepResult("undecided", f"{name.spelling} is not defined by a formula before this")
    else:
        define(at, replace(entry, provisional=at.concludes and not at.role.defines))
    return StepResult("assumed", f"it defines {name.spelling}")


def _present(at: ChainContext, entry: TextEntry, name: Name) -> TextEntry | None:
    general = at.knowledge.meaning(name) if entry.kind == "meaning" else None
    return at.knowledge.get(entry.kind, entry.subject) or general or at.knowledge.about("declared", name)


def _is_function(head: Node, at: ChainContext) -> bool:
    """p(x) = ... defines a function, unless p is a number that multiplies x."""
    call = called(head)
    assert call is not None
    described = any(at.knowledge.get(kind, call.name.spelling) for kind in ("shape", "nature"))
    valued = described and call.name.letter not in ("Sigma", "sigma")
    return bool(call.given or call.arguments[1:]) or not (valued or call.name.letter in ("E", "P", "V", "D"))


def _reaches(at: ChainContext, body: Node, name: Name) -> bool:
    """Whether the definitions of the names in `body` lead back to `name`."""
    if not any(map(at.knowledge.meaning, names_in(body))):
        return False
    entries = StepChecker([body], at.background).interpretation.symbols.entries.values()
    bodies = [e.trees[1] for e in entries if e.kind == "meaning" and e.detail != "residual" and not e.conventional]
    return any(name.spelling == inner.spelling for tree in bodies for inner in names_in(tree))


def _is_parameter_in_use(at: ChainContext, entry: TextEntry, name: Name) -> bool:
    equations = [other for other in at.knowledge.every("premise") if other.trees[0].text == "="]
    users = [*equations, *at.knowledge.every("law"), *at.knowledge.every("function")]
    plain = entry.kind == "meaning" and looks_like_parameter(name) and bool(names_in(entry.trees[1]) or at.solving.rows)
    return plain and any(name.spelling in e.mentions() for e in users)


def _has_usual_meaning(entry: TextEntry, name: Name, checker: StepChecker) -> bool:
    if entry.kind == "function":
        return name.letter in (*DENSITIES, *LIKELIHOODS)
    return is_mean(name) or bool(
        checker.interpretation.symbols.meaning(name) or checker.interpretation.symbols.law(name)
    )


def _is_worth_keeping(entry: TextEntry, checker: StepChecker) -> bool:
    """Once the text has spelled out a convention, a later formula for that name is a claim."""
    usual = checker.interpretation.symbols.meaning(names_in(entry.trees[0])[0])
    return entry.kind == "function" or (usual is not None and usual.conventional)


def _as_usual(at: ChainContext, equation: WrittenStep, checker: StepChecker, entry: TextEntry) -> StepResult | None:
    """A mean, a density or a likelihood has a meaning before the text spells it out.

    One slip away from it is a slip.
    """
    result = checker.rule(equation) if entry.kind == "function" else checker.proof(equation)
    if result and result.verdict == "proved":
        at.learn(*result.settles, *[entry] * _is_worth_keeping(entry, checker))
        return result
    if not result or result.verdict != "refuted" or result.doubts or at.says(_RESCALED):
        return None
    if equation.left != at.chain.tree(0):
        return None
    slip = ChainChecker(at.chain, 0, checker, at.run, None).final_result(0)
    return slip if slip.mend and not slip.mend.new.startswith("-") else None
