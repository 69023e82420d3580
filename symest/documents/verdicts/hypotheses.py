"""Equations and inequalities that a text lays down rather than derives."""

from symest.documents.context import declarations
from symest.documents.context.knowledge import EVERYTHING, premise
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import INDICES, called, is_mean, is_zero, moment_call, names_in, relation
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.errors import SymestError
from symest.evaluate import evaluate
from symest.model.quantities import Quantity
from symest.notation import Call, Node
from symest.notation.syntax.tree import bare


def is_restriction(at: ChainContext) -> bool:
    chain = at.chain
    if not set(chain.relations) <= set(declarations.ORDERS) or chain.clause.resumes:
        return False
    simple = all(map(declarations.is_simple, chain.trees))
    is_range = at.inline and at.says(
        rf"\b(for|on|where|with|over)( all| each| every| any)? §{at.fellows.index(chain)}\b"
    )
    return is_range or (simple and (at.inline or at.role.mood != "so")) or at.role.lays_down


def restrict(at: ChainContext) -> dict[int, StepResult]:
    """A condition on indices, such as i != j, or on the argument of a density is for its own sentence."""
    trees = at.chain.trees
    of_indices = any(tree.is_name(*INDICES) for tree in trees) and not any(map(is_zero, trees))
    of_support = at.says("densit|mass function|pdf|pmf") and any(tree.is_name(*"stuxyz") for tree in trees)
    passing = of_indices or of_support
    for entry in () if at.concludes and at.role.mood == "so" else declarations.bounds(at.chain):
        if names_in(entry.trees[0]):
            at.scopes.learn(entry, at.line, for_sentence=at.role.mood == "if" or passing, lapses=not passing)
    assumed = StepResult("assumed", "it states a restriction")
    return {} if at.inline else dict.fromkeys(range(len(at.chain.relations)), assumed)


def hypothesis(at: ChainContext, equation: WrittenStep, position: int) -> StepResult | None:
    """An equation is laid down by the words before it, or by being about a moment that nothing else fixes."""
    role, middle = at.role, at.chain.parsed[position + 1 : -1]
    short = all(isinstance(tree, Node) and (declarations.is_simple(tree) or moment_call(tree)) for tree in middle)
    call = None if any(map(moment_call, equation.right.walk())) else _moment(equation.left)
    laid_down, to_solve = short and role.lays_down and not _follows_derivation(at), at.lone and role.solves
    to_solve &= not at.solving.awaits_consequence(at.chain)
    if at.concludes or role.mood == "ask" or not (call or laid_down or to_solve):
        return None
    checker = at.checker(position)
    if checker.proof(equation):
        return None
    fixed = is_fixed(checker, equation.left)
    symbols = checker.interpretation.symbols
    primitive = not any(map(symbols.meaning, names_in(equation.left)))
    open_moment = (
        call and not fixed and (laid_down or (short and role.mood == "let") or (primitive and _is_basic(call)))
    )
    described = any(
        doubt.line and not doubt.subject.startswith(EVERYTHING) for doubt in symbols.doubts(names_in(equation.left))
    )
    open_moment = open_moment and (laid_down or at.lone or not described)
    if to_solve and not open_moment:
        return at.suppose(equation)
    if open_moment or (laid_down and (role.supposes or not (fixed or at.says("since|because|using")))):
        law = declarations.mass_law(equation.left, equation.right, at.fellows)
        at.learn(premise(relation(equation.left, "=", equation.right), *_index_conditions(at)))
        at.learn(*[law] if law and not at.knowledge.get("law", law.subject) else ())
        return StepResult("assumed", "it states a hypothesis")
    return None


def _follows_derivation(at: ChainContext) -> bool:
    """Whether an earlier chain of the same display works something out."""
    display, earlier = at.chain.clause.display, at.fellows[: at.fellows.index(at.chain)]
    return not at.inline and any(chain.clause.display == display and chain.relations[1:] for chain in earlier)


def is_fixed(checker: StepChecker, tree: Node) -> bool:
    """Whether what is known already gives the value of a moment."""
    if not any(map(moment_call, tree.walk())):
        return False
    try:
        return not evaluate(checker.interpretation.side(tree).value, checker.interpretation.context).value.has(Quantity)
    except SymestError:
        return False


def _moment(tree: Node) -> Call | None:
    tree = tree.children[0] if tree.kind == "power" else tree
    call = called(tree)
    return moment_call(tree) or (call if call and call.name.spelling in ("V", "D") else None)


def _is_basic(call: Call) -> bool:
    """A moment of names, their deviations or their products, rather than of a sum."""
    bases = [bare(part.children[0]) for part in call.arguments if part.kind == "power"]
    if deviations := [base for base in bases if base.kind == "add"]:
        return all(len(base.children) == 2 and all(map(declarations.is_simple, base.children)) for base in deviations)
    kinds = {node.kind for part in call.arguments for node in part.walk()}
    means = any(is_mean(name) for part in call.arguments for name in names_in(part))
    return not means and not kinds & {"add", "operator", "fraction"}


def _index_conditions(at: ChainContext) -> list[Node]:
    pairs = [chain for chain in at.fellows if len(chain.trees) == 2 and chain.relations[0] in declarations.ORDERS]
    pairs = [chain for chain in pairs if all(tree.is_name(*INDICES, "s", "t") for tree in chain.trees)]
    return [relation(chain.trees[0], chain.relations[0], chain.trees[1]) for chain in pairs[:1]]
