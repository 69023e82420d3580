"""Following the argument of a text: whether each formula restricts, supposes, defines or claims."""

import re

from symest.documents.context import declarations
from symest.documents.context.knowledge import doubt
from symest.documents.judging import claims, hypotheses, naming
from symest.documents.judging.derivation import JUDGED, equation_at
from symest.documents.judging.hearing import Hearing
from symest.documents.judging.rulings import Ruling
from symest.documents.judging.solving import is_slope, sets_to_zero
from symest.documents.judging.trial import Equation
from symest.documents.trees import is_estimate, is_zero, key_of, moment_call, names_in, number

# Over an equals sign: equal in distribution, or a question.
_NOT_OF_VALUES = re.compile(r"\W*(\\\w+\W*)?([dD?]|law)\W*")


def hear(at: Hearing) -> dict[int, Ruling]:
    """The ruling on each step of the chain that deserves one, by its position."""
    chain, rulings, first = at.chain, {}, 0
    if declarations.range_of(chain) or not set(chain.relations) & set(JUDGED):
        return {}
    if at.voice.qualified and at.inline and at.lone:
        return {}
    if hypotheses.is_restriction(at):
        return hypotheses.restrict(at)
    while first < len(chain.relations) and not chain.clause.resumes and (opening := _opening(at, first)):
        rulings[first] = opening
        first += 1
        if opening.verdict != "assumed":
            break
    if first < len(chain.relations):
        rulings |= claims.rule(at, first)
    _remember(at, rulings)
    return rulings


def _opening(at: Hearing, position: int) -> Ruling | None:
    """The ruling on a step that is no ordinary claim."""
    equation, sign = equation_at(at.chain, position), at.chain.clause.signs[position]
    if equation is None or equation.relation != "=":
        return None
    if reason := at.court.attempt(sign.typed, "opening"):
        return Ruling("undecided", reason)
    if _NOT_OF_VALUES.fullmatch(sign.remark):
        return Ruling("undecided", "this is not an equation between values")
    if sign.relation == "=:":
        equation = Equation(equation.right, equation.left)
    if position == 0 and _is_set_up(at, equation):
        last = at.chain.tree(len(at.chain.relations))
        return at.suppose(Equation(last, equation.left) if is_zero(equation.left) and last else equation)
    if position == 0 and at.solving.is_linked(at.chain, at.voice, at.sentence) and (ruling := _as_row(at, equation)):
        return ruling
    return (
        naming.observation(at, equation)
        or naming.definition(at, equation, position)
        or hypotheses.hypothesis(at, equation, position)
    )


def _is_set_up(at: Hearing, equation: Equation) -> bool:
    """A derivative is set to zero, or a sample moment is matched."""
    if re.search(r"set|!", at.chain.clause.signs[0].remark) or (sets_to_zero(equation) and at.voice.solves):
        return True
    mean = declarations.is_simple(equation.left) and any(name.accents == ("bar",) for name in names_in(equation.left))
    matched = at.lone and at.voice.solves and mean
    return (matched or sets_to_zero(equation)) and not at.bench(ignoring=lambda e: e.provisional).proof(equation)


def _as_row(at: Hearing, equation: Equation) -> Ruling | None:
    """The ruling on an equation that is no identity, but comes from those before it."""
    head, entry = equation.left, declarations.definition(equation.left, equation.right)
    if is_slope(head) or (at.inline and at.voice.supposes) or (moment_call(head) and not at.chain.clause.after_arrow):
        return None
    if entry and (entry.kind == "function" or names_in(head)[0].letter not in at.solving.letters(at.knowledge)):
        return None
    if at.bench(ignoring=lambda entry: entry.provisional).proof(equation):
        return None
    ruling = at.solving.rule(at.chain, equation, at.background, at.voice)
    if ruling is None:
        return None
    faulty = ruling.verdict == "refuted" and not ruling.echo
    at.row(equation, "set up" if ruling.verdict == "assumed" else "faulty" if faulty else "derived")
    if entry and is_estimate(names_in(head)[0]):
        at.learn(entry)
    return ruling


def _remember(at: Hearing, rulings: dict[int, Ruling]) -> None:
    """Keep a derivative that may be set to zero, and note the name that an unreadable statement is about."""
    chain, resumed = at.chain, at.chain.clause.resumes
    head = at.court.parser.chain(resumed).tree(0) if resumed else chain.tree(0)
    last = chain.tree(len(chain.relations))
    if head and last and is_slope(head) and not is_zero(last) and set(chain.relations) == {"="}:
        at.row(Equation(last, number("0")), "slope")
    if 0 in rulings and rulings[0].verdict == "unreadable" and not resumed and not at.concludes:
        for side in filter(None, (chain.tree(0), chain.tree(1))):
            if at.lone or declarations.definition(side, number("0")):
                at.learn(*(doubt(key_of(name), "is in a statement that could not be read") for name in names_in(side)))
                break
