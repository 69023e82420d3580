"""Equations that give a name its meaning, or a sample its data."""

import re
from dataclasses import replace

from symest.documents.context import declarations, letters
from symest.documents.context.statements import (
    Declared,
    Distance,
    EarlierEquation,
    Formula,
    FunctionMeaning,
    Meaning,
    Nature,
    Premise,
    Shape,
    Size,
    StatedLaw,
    Unread,
)
from symest.documents.meaning.arrays import factors_of, shows_matrices
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import (
    called,
    has_dots,
    has_moment,
    is_estimate,
    is_mean,
    is_term,
    letter,
    listed_terms,
    moment_call,
    names_in,
    number,
    relation,
    subscript_letters,
)
from symest.documents.verdicts.chain import ChainChecker
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of, joined

# With these words, a likelihood may differ from the usual one on purpose.
_RESCALED = r"average|negative|loss|\bper\b|constant|proportional|single|one observation|kernel"
_WITH_DENSITY = r"\b(?:with|having) (?:an? |the )?(?:density|p\.?[dm]\.?f\.?)(?: function)?"
_OF_A_LAW = letters.DENSITIES | letters.LIKELIHOODS | letters.LOG_LIKELIHOODS


def observation(at: ChainContext, step: WrittenStep) -> StepResult | None:
    """The result on X_1 = 3 or X_1 = x_1, which gives the data and leaves X_1 random."""
    name = name_of(step.left)
    if not (name and at.inline and not name.accents and declarations.is_simple(step.right)):
        return None
    if at.role.defines and any(other.letter.isupper() for other in names_in(step.right)):
        return None  # "let Y = Y_i" names a variable
    numeric, nature = not names_in(step.right), at.knowledge.about(Nature, name)
    is_averaged = name.spelling in at.scopes.usage.alone
    random = name.letter.isupper() and (
        at.knowledge.about(StatedLaw, name) or (nature.random if nature else is_averaged)
    )
    stem, values = name.stem.lower(), _data(at, name)
    is_datum = numeric and name.subscript is not None and name.subscript.kind == "number" and len(name.letter) == 1
    if not random and not (is_datum and name.stem in at.scopes.usage.indexed | letters.DATA):
        return None
    if len(values) > 1 and list(values) == [str(k + 1) for k in range(len(values))]:
        listing = Node("group", (Node("list", tuple(values.values())),), "()")
        at.learn(Meaning(letter(stem), listing), Size(stem, number(str(len(values)))))
    elif numeric:
        at.learn(Unread(stem, "has an observed value"))
    return StepResult("assumed", "it gives the data")


def _data(at: ChainContext, name: Name) -> dict[str, Node]:
    """The numbers that the sentence gives to the terms of a sample, by their positions."""
    pairs = [chain.trees for chain in at.fellows if chain.relations == ["="] and len(chain.trees) == 2]
    terms = [(name_of(left), right) for left, right in pairs if not names_in(right)]
    return {term.subscript.text: value for term, value in terms if term and term.stem == name.stem and term.subscript}


def definition(at: ChainContext, step: WrittenStep, position: int) -> StepResult | None:
    """The result where a name with no meaning gets one. Another is redefined only if the text says so."""
    formula = declarations.definition(step.left, step.right)
    if formula is None or (isinstance(formula, FunctionMeaning) and not _is_function(step.left, at)):
        return None
    name, sign = formula.name, at.chain.clause.signs[position]
    if _relates_values(formula):
        return None
    if result := _without_formula(at, step, formula):
        return result
    marked = sign.relation != "=" or re.search("def|Delta|triangle", sign.remark) is not None
    announced = marked or (at.role.defines and at.role.governed) or at.role.mood == "if"
    announced = announced or (isinstance(formula, FunctionMeaning) and _is_given_as_density(at))
    if _has_meaning(at, formula) and not announced:
        return None
    circular, in_use = _reaches(at, step.right, name), _is_parameter_in_use(at, formula)
    if result := _as_usual(at, step, formula, position, circular or in_use):
        return result
    if circular or _is_slip_in_usual(at, step, formula, position):
        return None
    if in_use and not (at.role.supposes or marked or has_moment(step.right)):
        return None
    return _accept(at, step, formula)


def _is_given_as_density(at: ChainContext) -> bool:
    """Whether the words before the chain bring in a variable "with density" or "with pmf" this."""
    return at.says(rf"{_WITH_DENSITY} §{at.fellows.index(at.chain)}\b")


def value_at_point(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on the γ(1) = ... that opens a derivation, where the text has said nothing else of that function."""
    call = called(step.left)
    if call is None or moment_call(step.left) or call.primes or step.relation != "=" or at.lone or at.concludes:
        return None
    interpretation = at.checker().ladder.widest(step)
    if interpretation is None or call.name in names_in(step.right) or names_in(step.left.children[1]):
        return None
    said = (each for each in (*at.knowledge, *at.scopes.earlier) if not isinstance(each, EarlierEquation))
    is_known = any(call.name.spelling in each.mentions for each in said) or at.knowledge.get(EarlierEquation, step.left)
    if is_known or call.name.spelling not in interpretation.side(step.left).trace.unknown:
        return None
    return StepResult("assumed", f"it gives a value of {call.name.spelling}, which has no formula", result.claim)


def _relates_values(formula: Formula) -> bool:
    """Whether it is a claim about a function, such as p(x, y) = p(x) p(y) or H(X, Y) = H(X) + H(Y)."""
    name = formula.name
    if not isinstance(formula, FunctionMeaning):
        return False
    if name.letter in _OF_A_LAW:
        return _calls(formula.body, name.letter, name.accents)
    return any((call := called(node)) and call.name == name for node in formula.body.walk())


def _without_formula(at: ChainContext, step: WrittenStep, formula: Formula) -> StepResult | None:
    """The result on what has the form of a definition, but gives the name no formula for later steps."""
    name = formula.name
    if (listed := listed_terms(step.right)) and listed[0].stem == name.stem and formula.body.kind != "matrix":
        return StepResult("assumed", f"it lists the terms of {name.stem}")
    if name.spelling in at.scopes.usage.integrated and isinstance(formula, Meaning):
        return StepResult("assumed", "it changes the variable of an integral")
    if step.right.kind == "list":
        return StepResult("assumed", f"it lists the values of {name.spelling}")
    return None


def _calls(tree: Node, function: str, accents: tuple[str, ...]) -> bool:
    return any(
        (call := called(node)) and (call.name.letter, call.name.accents) == (function, accents) for node in tree.walk()
    )


def spelt_out(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result where a density or a likelihood with no formula is given one, in the middle of a chain.

    The head of the chain then stands for that formula.
    """
    interpretation = at.checker().ladder.widest(step, limit=Distance.PASSAGE)
    call = called(step.left)
    if interpretation is None or call is None or call.name.letter not in _OF_A_LAW or moment_call(step.left):
        return None
    left, right = (interpretation.side(side).trace for side in step.sides)
    if not left.unknown or right.unknown or right.opaque or has_moment(step.right) or at.concludes:
        return None
    if head := at.head and declarations.definition(at.head, step.right):
        at.learn(head)
    return StepResult("assumed", f"it gives the formula of {call.name.spelling}", result.claim)


def define(at: ChainContext, formula: Formula) -> None:
    """Learn a definition, with the law that it gives if it is a density."""
    at.learn(*declarations.meant_by(formula, at.fellows, at.text, at.scopes.topic))


def name_for_value(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on a chain's last step, if that gives its value a name which the text has not used before."""
    sign, formula = at.chain.clause.signs[-1], declarations.definition(step.right, step.left)
    if formula is None:
        return None
    name = formula.name
    marked = sign.relation != "=" or re.search(r"\bsay\b|def", sign.remark + at.text[-8:])
    is_new = at.run.first_lines.get(name.spelling, 0) >= at.line and not _has_meaning(at, formula)
    earlier = {other.letter for tree in at.chain.trees[:-1] for other in names_in(tree)}
    is_name = name.letter not in earlier and bool(earlier) and not letters.is_usually_constant(name.letter)
    if not marked and not (is_new and is_name and result.verdict == "undecided" and not at.concludes):
        return None
    at.learn(formula)
    return StepResult("assumed", f"it defines {name.spelling}")


def name_for_factor(at: ChainContext, step: WrittenStep) -> StepResult | None:
    """The result on a step like X (X'X)^{-1} X' y = H y, which names some factors with a capital that is new."""
    if step.relation != "=" or not shows_matrices(step.left) or step.right.kind != "juxtaposed":
        return None
    functions = _symbols(at, step.left).functions
    left, right = (factors_of(side, functions) for side in step.sides)
    place = next((k for k, (old, new) in enumerate(zip(left, right, strict=False)) if old != new), None)
    if place is None or len(left) <= len(right) or left[len(left) - len(right) + place + 1 :] != right[place + 1 :]:
        return None
    name, named = name_of(right[place]), joined("juxtaposed", left[place : len(left) - len(right) + place + 1])
    formula = declarations.definition(right[place], named)
    if name is None or formula is None or not name.letter[0].isupper() or name.letter == "I":
        return None
    if at.run.first_lines.get(name.spelling, 0) < at.line or _has_meaning(at, formula) or name in names_in(step.left):
        return None
    at.learn(formula)
    return StepResult("assumed", f"it defines {name.spelling}")


def names_for_factors(at: ChainContext, step: WrittenStep) -> StepResult | None:
    """The result on a step like [1 2] [x y]' = A u, in which names with no meaning stand for tables."""
    left, right = (items_of(side, "juxtaposed") for side in step.sides)
    if step.relation != "=" or len(left) != len(right) or not all(part.kind == "matrix" for part in left):
        return None
    formulas = [declarations.definition(name, table) for name, table in zip(right, left, strict=True)]
    new = [each for each in formulas if each and not _has_meaning(at, each)]
    if not all(isinstance(each, Meaning) for each in formulas) or not new or len(set(right)) < len(right):
        return None
    known = (each for each in formulas if each and each not in new)
    if not all(at.checker().is_proved(WrittenStep(each.head, each.body)) for each in known):
        return None
    at.learn(*new)
    return StepResult("assumed", f"it defines {' and '.join(each.name.spelling for each in new)}")


def kernel(at: ChainContext, step: WrittenStep, result: StepResult) -> StepResult | None:
    """The result on p(x) ∝ ..., if that is the first that the text says of the function."""
    call = called(step.left)
    interpretation = at.checker().ladder.widest(step, limit=Distance.PASSAGE)
    if call is None or interpretation is None or at.concludes or interpretation.side(step.left).trace.statements:
        return None
    if _calls(step.right, call.name.letter, call.name.accents):
        return None
    return StepResult("assumed", f"it gives {call.name.spelling} up to a constant factor", result.claim)


def _accept(at: ChainContext, step: WrittenStep, formula: Formula) -> StepResult:
    """Learn a definition. A value for a mean, or a name for a moment of each term, is a fact rather than a meaning."""
    name, others = formula.name, names_in(step.right)
    averaged = is_mean(name) and not is_term(name) and name.letter in at.scopes.usage.indexed
    averaged = averaged and all(other.letter.lower() != name.letter.lower() for other in others)
    # The law that an annotation gives keeps its own parameter, which only a fact can reach.
    is_declared = isinstance(formula, Meaning) and not others and name.spelling in at.knowledge.declared_parameters
    if (averaged or is_declared) and not at.concludes:
        at.learn(Premise(relation(step.left, "=", step.right)))
        return StepResult("assumed", "it states a hypothesis")
    of_each = [each for each in (name, *others) if is_term(each) or at.scopes.quantified & {*subscript_letters(each)}]
    if moment_call(step.right) and of_each and name not in of_each and isinstance(formula, Meaning):
        at.learn(Premise(relation(step.right, "=", step.left)))
    elif at.concludes and at.role.mood == "so" and not is_estimate(name) and not at.says("defin"):
        return StepResult("undecided", f"`{name.spelling}` has no definition in force")
    else:
        define(at, replace(formula, provisional=at.concludes and not at.role.defines))
    return StepResult("assumed", f"it defines {name.spelling}")


def _has_meaning(at: ChainContext, formula: Formula) -> bool:
    general = at.knowledge.meaning(formula.name) if isinstance(formula, Meaning) else None
    old = at.knowledge.get(type(formula), formula.key) or general
    if old and _lists_own_terms(old):
        return False
    return not old.provisional if old else at.knowledge.about(Declared, formula.name) is not None


def _lists_own_terms(formula: Formula) -> bool:
    """Whether a formula only lays out the entries of a vector, as y = (y_1, ..., y_n)' does."""
    is_dotted = any(has_dots(node) and node.kind in ("row", "list") for node in formula.body.walk())
    return is_dotted and {name.stem for name in names_in(formula.body)} == {formula.name.stem}


def _is_function(head: Node, at: ChainContext) -> bool:
    """Whether p(x) = ... defines a function, rather than speaking of a number p that multiplies x."""
    call = called(head)
    assert call is not None
    described = [each for kind in (Shape, Nature) if (each := at.knowledge.get(kind, call.name.spelling))]
    valued = any(map(at.is_near, described)) and call.name.letter not in ("Sigma", "sigma")
    is_moment = call.name.spelling in ("E", "P", "V", "D") or (call.name.letter == "P" and bool(call.given))
    return not is_moment and (bool(call.given or call.arguments[1:]) or not valued)


def _symbols(at: ChainContext, tree: Node) -> SymbolTable:
    return StepChecker([tree], at.background).ladder.interpretation(Distance.PASSAGE).symbols


def _reaches(at: ChainContext, body: Node, name: Name) -> bool:
    """Whether the nearby definitions of the names in `body` lead back to `name`."""
    if not any(map(at.knowledge.meaning, names_in(body))):
        return False
    meanings = _symbols(at, body).knowledge.every(Meaning)
    return any(name in names_in(each.body) for each in meanings if each.origin == "text")


def _is_parameter_in_use(at: ChainContext, formula: Formula) -> bool:
    """Whether a nearby equation, law or function has the name as a parameter, so that a formula for it is a claim."""
    name = formula.name
    if not isinstance(formula, Meaning) or name.accents or not letters.is_usually_constant(name.letter):
        return False
    if formula.is_number and not at.solving.rows:
        return False
    equations = [premise for premise in at.knowledge.every(Premise) if premise.is_equation]
    users = [*equations, *at.knowledge.every(StatedLaw), *at.knowledge.every(FunctionMeaning)]
    return any(name.spelling in each.mentions and at.is_near(each) for each in users)


def _has_usual_meaning(at: ChainContext, formula: Formula) -> bool:
    name = formula.name
    if isinstance(formula, FunctionMeaning):
        return name.letter in _OF_A_LAW | letters.GENERIC_DENSITIES or name.letter == letters.GENERATING_FUNCTION
    if is_mean(name):
        return True
    customary = name.subscript is not None or name.accents or name.letter in letters.SQUARED or len(name.letter) > 1
    symbols = _symbols(at, formula.head) if customary or at.knowledge.about(StatedLaw, name) else None
    return symbols is not None and bool(symbols.meaning(name) or symbols.law(name))


def _as_usual(at: ChainContext, step: WrittenStep, formula: Formula, position: int, bound: bool) -> StepResult | None:
    """The result where a mean, a density or a likelihood is spelt out as the laws or the customs already have it."""
    earlier = [each for each in at.scopes.earlier if type(each) is type(formula) and each.key == formula.key]
    if not (bound or earlier or _has_usual_meaning(at, formula)):
        return None
    checker = at.checker(position, lambda other: isinstance(other, Formula) and other.provisional)
    result = checker.proof(step)
    if result is None or result.verdict != "proved":
        return None
    at.learn(*result.settles)
    if not bound and not is_mean(formula.name) and not at.knowledge.about(StatedLaw, formula.name):
        at.learn(formula)
    return result


def _is_slip_in_usual(at: ChainContext, step: WrittenStep, formula: Formula, position: int) -> bool:
    """Whether a formula for a mean, a density or a likelihood is one slip away from the usual one."""
    name = formula.name
    usual = is_mean(name) and not name.subscript if isinstance(formula, Meaning) else name.letter in _OF_A_LAW
    if (
        not usual
        or position
        or at.says(_RESCALED if isinstance(formula, FunctionMeaning) else "weight|denot|defin|let")
    ):
        return False
    if isinstance(formula, FunctionMeaning) and not any(
        at.is_near(law, Distance.PARAGRAPH) for law in at.knowledge.every(StatedLaw)
    ):
        return False
    checker, after = at.checker(), at.chain.tree(2) if len(at.chain.relations) > 1 else None
    if after and checker.is_proved(WrittenStep(step.left, after)):
        return True
    first = replace(
        at.chain, clause=replace(at.chain.clause, signs=at.chain.clause.signs[:1]), parsed=at.chain.parsed[:2]
    )
    slip = ChainChecker(first, 0, checker, at.run).final_result(0)
    return slip.mend is not None and not slip.mend.new.startswith("-")
