"""Following the argument of a text: whether each formula restricts, supposes, defines or claims."""

import re
from collections.abc import Sequence

from symest.documents.context import declarations, letters
from symest.documents.context.sentence_role import calls_wrong
from symest.documents.context.statements import EarlierEquation, Formula, FunctionMeaning, Statement, Unread
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import called, has_moment, is_estimate, is_zero, key_of, moment_call, names_in, number
from symest.documents.verdicts import claims, hypotheses, inequalities, naming
from symest.documents.verdicts.chain import JUDGED
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.run import has_slope, step_at
from symest.documents.verdicts.solving import sets_to_zero
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Node, name_of

# Over an equals sign: equal in distribution, or a question.
_NOT_OF_VALUES = re.compile(r"\W*(\\\w+\W*)?([dD?]|law)\W*")


_TESTED = re.compile(r"\s*(?:\\\w+\{)?H\}?_\{?[01aA]\}?\s*(?::|\\colon)")


def hear(at: ChainContext) -> dict[int, StepResult]:
    """The result on each step of the chain that deserves one, by its position."""
    chain, results, first = at.chain, {}, 0
    is_conditional_law = "~" in chain.relations and any(tree.kind == "given" for tree in chain.trees[:1])
    if declarations.range_of(chain) or is_conditional_law or not set(chain.relations) & set(JUDGED):
        return {}
    if at.role.qualified and at.inline and at.lone:
        return {}
    if _is_not_asserted(at):
        at.learn(*(Unread(key_of(name), "is in a formula that is not asserted") for name in names_in(chain.trees[0])))
        unasserted = StepResult("undecided", "the text does not assert this")
        return {} if at.inline else dict.fromkeys(range(len(chain.relations)), unasserted)
    if whole := inequalities.from_inequality_before(at) or hypotheses.common_value(at):
        return whole
    if hypotheses.is_restriction(at):
        return hypotheses.restrict(at)
    while first < len(chain.relations) and not chain.clause.resumes and (opening := _opening(at, first)):
        results[first] = opening
        first += 1
        if opening.verdict != "assumed":
            break
    if first < len(chain.relations):
        results |= claims.rule(at, first)
    if inequalities.is_solved_next(at):
        condition = StepResult("assumed", "it states a condition")
        results = {k: condition if each.counterexample else each for k, each in results.items()}
    if not chain.clause.is_label:
        _remember(at, results)
        _keep_equation(at, results)
    return results


def _is_not_asserted(at: ChainContext) -> bool:
    """Whether the chain is a hypothesis to be tested, stands under a negation, or is one of two alternatives."""
    if not at.chain.trees:
        return False
    number = at.fellows.index(at.chain)
    alternative = at.inline and at.lone and at.says(rf"§{number} ,? ?or §|§\d+ ,? ?or §{number}\b")
    step = step_at(at.chain, 0)
    denied = at.role.mood == "deny" and at.inline and not (step and at.checker().is_proved(step))
    return alternative or denied or _TESTED.match(at.chain.clause.sides[0].text) is not None


def _is_provisional(statement: Statement) -> bool:
    return isinstance(statement, Formula) and statement.provisional


def _opening(at: ChainContext, position: int) -> StepResult | None:
    """The result on a step that is no ordinary claim."""
    equation, sign = step_at(at.chain, position), at.chain.clause.signs[position]
    if equation is None or equation.relation != "=":
        return None
    if reason := at.run.attempt(sign.typed, "opening"):
        return StepResult("undecided", reason)
    if _NOT_OF_VALUES.fullmatch(sign.remark):
        return StepResult("undecided", "this is not an equation between values")
    if sign.relation == "=:":
        equation = WrittenStep(equation.right, equation.left)
    if position == 0 and _is_set_up(at, equation):
        last = at.chain.tree(len(at.chain.relations))
        return at.suppose(WrittenStep(last, equation.left) if is_zero(equation.left) and last else equation)
    if (
        position == 0
        and at.solving.is_linked(at.chain, at.role, at.scopes.here.sentence)
        and (result := _as_row(at, equation))
    ):
        return result
    return (
        naming.observation(at, equation)
        or naming.definition(at, equation, position)
        or hypotheses.hypothesis(at, equation, position)
    )


def _is_set_up(at: ChainContext, equation: WrittenStep) -> bool:
    """A derivative is set to zero, or a sample moment is matched."""
    if re.search(r"set|!", at.chain.clause.signs[0].remark) or (sets_to_zero(equation) and at.role.solves):
        return True
    mean = declarations.is_simple(equation.left) and any(name.accents == ("bar",) for name in names_in(equation.left))
    matched = at.lone and at.role.solves and mean
    return (matched or sets_to_zero(equation)) and not at.checker(ignoring=_is_provisional).is_proved(equation)


def _as_row(at: ChainContext, equation: WrittenStep) -> StepResult | None:
    """The result on an equation that is no identity, but comes from those before it."""
    head, entry = equation.left, declarations.definition(equation.left, equation.right)
    if not any(map(names_in, equation.sides)) or not _may_be_row(at, head, entry):
        return None
    if at.checker(ignoring=_is_provisional).is_proved(equation) and (entry is None or at.knowledge.meaning(entry.name)):
        return None
    result = at.solving.rule(at.chain, equation, at.background, at.role)
    if result is None:
        return None
    faulty = result.verdict == "refuted" and not result.echo
    at.row(equation, "set up" if result.verdict == "assumed" else "faulty" if faulty else "derived")
    if entry and is_estimate(names_in(head)[0]):
        at.learn(entry)
    return result


def _may_be_row(at: ChainContext, head: Node, entry: Formula | None) -> bool:
    """Whether an equation with this left side may be a row. `entry` is what it would otherwise define."""
    is_value = (call := called(head)) is not None and bool(at.knowledge.functions(call.name))
    if is_value or has_slope(head) or (at.inline and at.role.supposes):
        return False
    if moment_call(head) and not at.chain.clause.after_arrow:
        return False
    if entry is None:
        return True
    return not isinstance(entry, FunctionMeaning) and names_in(head)[0].letter in at.solving.letters(at.knowledge)


def _remember(at: ChainContext, results: dict[int, StepResult]) -> None:
    """Keep a derivative that may be set to zero, and note the name that an unreadable statement is about."""
    chain, resumed, head = at.chain, at.chain.clause.resumes, at.head
    last = chain.tree(len(chain.relations))
    if head and last:
        _keep_last_side(at, head, last, [each.verdict for each in results.values()])
    if 0 in results and results[0].verdict == "unreadable" and not resumed and not at.concludes:
        for side in filter(None, (chain.tree(0), chain.tree(1))):
            if at.lone or declarations.definition(side, number("0")):
                at.learn(*(Unread(key_of(name), "is in a statement that could not be read") for name in names_in(side)))
                break


def _keep_last_side(at: ChainContext, head: Node, last: Node, verdicts: Sequence[str]) -> None:
    if has_slope(head) and not is_zero(last) and set(at.chain.relations) == {"="}:
        at.row(WrittenStep(last, number("0")), "slope")
    if set(verdicts) == {"proved"} and not at.chain.clause.resumes:
        _keep_solution(at, head, last)
    if verdicts[1:] and verdicts[0] == "assumed" and set(verdicts) <= {"assumed", "proved"}:
        _keep_last_formula(at, head, last, "proved" in verdicts)


def _keep_last_formula(at: ChainContext, head: Node, value: Node, is_worked: bool) -> None:
    """Let the formula that ends a definition take the place of a first one that is not understood."""
    formula = declarations.definition(head, value) if set(at.chain.relations) <= {"=", ":="} else None
    old = at.knowledge.get(type(formula), formula.key) if formula else None
    if not (formula and old and old.line == at.line) or name_of(old.body) or moment_call(old.body):
        return
    if not is_worked or (_has_open_density(old.body, at) and not _has_open_density(value, at)):
        at.learn(formula)


def _has_open_density(tree: Node, at: ChainContext) -> bool:
    calls = filter(None, map(called, tree.walk()))
    return any(call.name.letter in letters.DENSITIES and not at.knowledge.functions(call.name) for call in calls)


def _keep_solution(at: ChainContext, head: Node, value: Node) -> None:
    """Let the formula that was proved for a name take the place of a far definition, or of that of a minimiser."""
    formula = declarations.definition(head, value) if set(at.chain.relations) == {"="} else None
    old = at.knowledge.get(type(formula), formula.key) if formula else None
    if formula is None or old is None:
        return
    is_restated = at.lone and not at.concludes and not at.is_near(old) and bool(names_in(value))
    if is_restated or any(node.text in ("argmin", "argmax") for node in old.body.walk()):
        at.learn(formula)


def _keep_equation(at: ChainContext, results: dict[int, StepResult]) -> None:
    """Keep the two ends of a chain of equations, for later steps to use."""
    left, right = at.head, at.chain.tree(len(at.chain.relations))
    if left is None or right is None or not results:
        return
    if declarations.is_simple(left) and not names_in(left):
        left, right = right, left
    before = at.knowledge.get(EarlierEquation, left)
    derived = all(each.verdict in ("proved", "assumed") for each in results.values())
    if at.chain.clause.resumes:
        derived = derived and before is not None and before.derived
    is_usable = _is_asserted_outright(at, results) and not (at.chain.clause.resumes and before is None)
    if is_usable and names_in(left) and left not in right.walk() and (derived or _gives_unknown(at, left, right)):
        at.learn(EarlierEquation(left, right, derived))
    elif before:
        at.scopes.forget([before])


def _is_asserted_outright(at: ChainContext, results: dict[int, StepResult]) -> bool:
    """Whether the chain is neither to be shown, nor to be solved, nor true only under some hypothesis."""
    role, signs = at.role, at.chain.clause.signs
    if at.concludes or role.qualified or role.solves or role.needs or calls_wrong(at.text) or at.chain.clause.cut:
        return False
    if at.says(r"\b(?:if|when|whenever|under|case|provided|unless)\b") and role.mood != "if":
        return False
    if any(sign.comparison != "=" or _NOT_OF_VALUES.fullmatch(sign.remark) for sign in signs):
        return False
    is_row = any(row.line == at.line and row.origin != "slope" for row in at.solving.rows)
    return not is_row and not any(each.verdict in ("refuted", "conditional") for each in results.values())


def _gives_unknown(at: ChainContext, left: Node, right: Node) -> bool:
    """Whether an unproved equation gives a value that nothing else fixes, and so is no identity that may be false."""
    if not (called(left) or declarations.is_simple(left) or left.kind in ("derivative", "opaque")):
        return False
    if has_moment(right) and set(names_in(left)) <= set(names_in(right)):
        return False
    return not at.checker().is_fixed(WrittenStep(left, right))
