"""Equations and inequalities that a text lays down rather than derives."""

from symest.documents.context import declarations, letters
from symest.documents.context.statements import Distance, Premise, StatedLaw, Unread
from symest.documents.meaning.arrays import shows_matrices
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import (
    called,
    free_index_letters,
    has_moment,
    is_estimate,
    is_in_words,
    is_mean,
    is_zero,
    key_of,
    moment_call,
    names_in,
    parameter_name,
    relation,
    template,
)
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.recursions import recursion, recursion_of
from symest.documents.verdicts.run import has_slope
from symest.documents.verdicts.step_result import StepResult
from symest.notation import Call, Name, Node
from symest.notation.syntax.tree import bare, items_of

# So many numbers in a side make it a calculation from a table or a density, and no mere value.
MIN_WORKING = 3
_GIVES_REASON = r"since|because|\bus(?:ing|e[sd]?)\b|\b(?:from|by|as) §|facts? that"
_HAS_MOMENTS = r"\b(?:has|have|with) (?:\w+ ){0,2}(?:mean|variance|expectation)"


def is_restriction(at: ChainContext) -> bool:
    """Whether a chain of inequalities only says where its names lie."""
    chain = at.chain
    if not set(chain.relations) <= set(declarations.ORDERS) or chain.clause.resumes:
        return False
    simple = all(map(declarations.is_simple, chain.trees))
    number = at.fellows.index(chain)
    is_range = at.inline and at.says(rf"\b(for|on|where|with|over)( all| each| every| any)? §{number}\b")
    return is_range or _is_domain(at) or (simple and (at.inline or at.role.mood != "so")) or at.role.lays_down


def _is_domain(at: ChainContext) -> bool:
    """Whether the chain stands just after an equation in its display, and bounds a name of that equation."""
    number = at.fellows.index(at.chain)
    before = at.fellows[number - 1]
    if not number or "=" not in before.relations or at.chain.clause.after_arrow or not at.chain.clause.shares_row:
        return False
    bounded = (tree.children[0] if tree.is_group("abs") else tree for tree in at.chain.trees)
    written = {name.node for tree in before.trees for name in names_in(tree)} - set(before.trees)
    return at.says(rf"§{number - 1} ?,? ?§{number}\b") and not written.isdisjoint(bounded)


def restrict(at: ChainContext) -> dict[int, StepResult]:
    """Learn the bounds. A condition on indices, or on the argument of a function, is for its own sentence."""
    trees = at.chain.trees
    fellows = [tree for chain in at.fellows if chain is not at.chain for tree in chain.trees]
    indices = letters.INDICES.union(*map(free_index_letters, fellows))
    of_indices = any(tree.is_name(*indices) for tree in trees) and not any(map(is_zero, trees))
    of_times = at.chain.relations == ["!="] and all(tree.is_name(*letters.POSITIONS) for tree in trees)
    arguments = {call.arguments[0] for tree in fellows if (call := called(tree)) and not moment_call(tree)}
    passing = at.role.mood == "if" or of_indices or of_times or not arguments.isdisjoint(trees)
    if at.role.mood not in ("deny", "ask") and not (at.concludes and at.role.mood == "so"):
        for premise in declarations.bounds(at.chain):
            if names_in(premise.relation):
                at.scopes.learn(premise, at.line, for_sentence=passing)
    assumed = StepResult("assumed", "it states a restriction")
    return {} if at.inline else dict.fromkeys(range(len(at.chain.relations)), assumed)


def common_value(at: ChainContext) -> dict[int, StepResult] | None:
    """The results on such a chain as "where U'U = UU' = I", which gives several formulas one plain value."""
    if not (at.inline and at.role.lays_down and at.chain.relations == ["=", "="] and len(at.chain.trees) == 3):
        return None
    *formulas, value = at.chain.trees
    if at.concludes or any(map(declarations.is_simple, formulas)) or not (value.kind == "number" or value.is_name("I")):
        return None
    steps = [WrittenStep(formula, value) for formula in formulas]
    if any(not names_in(step.left) or has_moment(step.left) or at.checker().is_proved(step) for step in steps):
        return None
    if at.checker().is_proved(WrittenStep(formulas[0], formulas[1])):
        return None
    return {position: _learn(at, step, "it states a hypothesis") for position, step in enumerate(steps)}


def hypothesis(at: ChainContext, step: WrittenStep, position: int) -> StepResult | None:
    """The result on an equation that the words lay down, or that gives a moment which nothing else fixes."""
    role, short = at.role, _is_short(at, position)
    call = None if has_moment(step.right) else _moment(step.left)
    is_working = position > 0 and not _moment(step.left) and not any(map(declarations.is_simple, step.sides))
    laid_down = short and role.lays_down and not (is_working or _follows_derivation(at))
    to_solve = _is_to_solve(at, step)
    if at.concludes or (at.chain.clause.is_label and _is_plain_algebra(step.left)):
        return None
    is_new = is_in_words(step.left) and not position and not at.knowledge.get(Premise, (step.left, ()))
    is_explained = not any(node.kind == "opaque" and not is_in_words(node) for node in step.right.walk())
    if is_new or (step.left.kind == "opaque" and is_explained and at.lone and role.mood != "so"):
        return _learn(at, step, "it says what the left side means")
    if not position and (given := _as_recursion(at, step)):
        return given
    if not (call or laid_down or to_solve) or not any(map(names_in, step.sides)):
        return None
    return None if at.checker(position).is_proved(step) else _unproved(at, step, position, call, laid_down)


def _as_recursion(at: ChainContext, step: WrittenStep) -> StepResult | None:
    """The result on an equation that gives a series by a recursion. One that may be a rival to another ends both."""
    found = recursion(*step.sides)
    if found is None or at.role.mood in ("deny", "ask") or at.role.solves:
        return None
    meaning, (_, old) = at.knowledge.meaning(found.head), recursion_of(found.head, at.knowledge) or (None, None)
    if (meaning and at.is_near(meaning)) or at.checker().rule(step).verdict == "proved":
        return None
    is_derived = at.role.mood == "so" or at.chain.clause.after_arrow
    if not is_derived and (old is None or not at.is_near(old) or (at.lone and at.inline)):
        return _learn(at, step, "it gives a series by a recursion")
    at.scopes.forget([old] if old and at.lone else [])
    return None


def _unproved(
    at: ChainContext, step: WrittenStep, position: int, call: Call | None, laid_down: bool
) -> StepResult | None:
    """The result on what may be a hypothesis, since it does not follow. `call` is the moment that it gives."""
    role, short, fixed = at.role, _is_short(at, position), at.checker(position).is_fixed(step)
    if call and not fixed and (laid_down or (short and role.mood == "let") or _introduces(at, call, step)):
        return _learn(at, step, "it states a hypothesis" if short else "it puts in a law that no formula has given")
    if _is_to_solve(at, step):
        return at.suppose(step)
    is_reason = at.says(_GIVES_REASON) and not any(map(declarations.is_simple, step.sides))
    if laid_down and (role.supposes or not (fixed or is_reason)):
        return _learn(at, step, "it states a hypothesis")
    return None


def _is_plain_algebra(part: Node) -> bool:
    """Whether a brace holds a formula in plain names, whose value is worked out and not supposed."""
    kinds = {node.kind for node in part.walk()}
    if "call" in kinds or parameter_name(part) or any(map(is_estimate, names_in(part))):
        return False
    return "add" in kinds or not ("operator" in kinds or shows_matrices(part))


def _is_short(at: ChainContext, position: int) -> bool:
    """Whether the chain has no working between this sign and its last side."""
    middle = at.chain.parsed[position + 1 : -1]
    return all(isinstance(tree, Node) and (declarations.is_simple(tree) or moment_call(tree)) for tree in middle)


def _is_to_solve(at: ChainContext, step: WrittenStep) -> bool:
    call = called(step.left)
    is_claim = has_slope(step.left) or (call and at.knowledge.functions(call.name) and names_in(step.right))
    return at.lone and at.role.solves and not at.solving.awaits_consequence(at.chain) and not is_claim


def _learn(at: ChainContext, step: WrittenStep, reason: str) -> StepResult:
    law = declarations.mass_law(step.left, step.right, at.fellows)
    old = at.knowledge.get(StatedLaw, law.subject) if law else None
    if law and not (old and at.is_near(old)):
        at.learn(law)
    at.learn(Premise(_mean_in_variance(step) or relation(step.left, "=", step.right), _index_conditions(at)))
    return StepResult("assumed", reason)


def _mean_in_variance(step: WrittenStep) -> Node | None:
    """E(X) = m, which is all that Var(X) = E[(X - m)^2] says."""
    variance, mean = map(moment_call, step.sides)
    square = (
        bare(mean.arguments[0])
        if variance and mean and (variance.name.letter, mean.name.letter) == ("Var", "E")
        else None
    )
    if not (variance and mean and square) or variance.given or mean.given or square.kind != "power":
        return None
    terms = items_of(bare(square.children[0]), "add")
    if (
        square.children[1].text != "2"
        or len(terms) != 2
        or terms[0] != variance.arguments[0]
        or terms[1].kind != "negative"
    ):
        return None
    return template("E(X) = m", X=terms[0], m=terms[1].children[0])


def _introduces(at: ChainContext, call: Call, step: WrittenStep) -> bool:
    """Whether the equation is the first to give a moment of plain names, rather than drawing a conclusion about it.

    After "then" or "so" it does that only by writing out the values and the probabilities of one variable.
    """
    names = [name for part in call.arguments for name in names_in(part)]
    meanings = filter(None, map(at.knowledge.meaning, names))
    said = filter(None, (at.knowledge.get(Unread, (key_of(name), True)) for name in names))
    if not _is_basic(call) or any(map(at.is_near, (*meanings, *said))):
        return False
    if set(names) & set(names_in(step.right)) - _bounds(call):
        return False
    numbers = [node for node in step.right.walk() if node.kind == "number"]
    if len(numbers) >= MIN_WORKING and len({name.stem for name in names}) == 1 and not at.lone:
        return True
    unread = (at.knowledge.get(Unread, (key_of(name), False)) for name in names)
    described = any(each and at.is_near(each, Distance.PARAGRAPH) for each in unread)
    may_follow = described and not at.inline and names_in(step.right) and not at.says(_HAS_MOMENTS)
    return at.role.mood != "so" and not may_follow


def _bounds(call: Call) -> set[Name]:
    """The names that an event compares with: the k of P(X = k)."""
    relations = (node for part in call.arguments for node in part.walk() if node.kind == "relation")
    return {name for node in relations for name in names_in(node.children[-1])}


def _follows_derivation(at: ChainContext) -> bool:
    """Whether an earlier chain of the same display works something out."""
    display, earlier = at.chain.clause.display, at.fellows[: at.fellows.index(at.chain)]
    return not at.inline and any(chain.clause.display == display and chain.relations[1:] for chain in earlier)


def _moment(tree: Node) -> Call | None:
    tree = tree.children[0] if tree.kind == "power" else tree
    call = called(tree)
    return moment_call(tree) or (call if call and call.name.spelling in ("V", "D") else None)


def _is_basic(call: Call) -> bool:
    """Whether it is a moment of names, their deviations or their products, rather than of a sum."""
    bases = [bare(part.children[0]) for part in call.arguments if part.kind == "power"]
    if deviations := [base for base in bases if base.kind == "add"]:
        return all(len(base.children) == 2 and all(map(declarations.is_simple, base.children)) for base in deviations)
    kinds = {node.kind for part in call.arguments for node in part.walk()}
    means = any(is_mean(name) for part in call.arguments for name in names_in(part))
    return not means and not kinds & {"add", "operator", "fraction"}


def _index_conditions(at: ChainContext) -> tuple[Node, ...]:
    """The i != j that the sentence has beside the chain."""
    indices = {*letters.INDICES, "s", "t"}.union(*map(free_index_letters, at.chain.trees))
    pairs = [chain for chain in at.fellows if len(chain.trees) == 2 and chain.relations[0] in declarations.ORDERS]
    pairs = [chain for chain in pairs if all(tree.is_name(*indices) for tree in chain.trees)]
    return tuple(relation(chain.trees[0], chain.relations[0], chain.trees[1]) for chain in pairs[:1])
