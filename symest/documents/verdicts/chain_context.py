"""A chain of relations, with its sentence and the facts in force."""

import re
from collections.abc import Callable, Sequence
from dataclasses import field, replace

from symest.documents.chains import Chain
from symest.documents.context import letters
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.sentence_role import SentenceRole
from symest.documents.context.statements import Distance, Formula, FunctionMeaning, Statement, Unread
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.meaning.resolution import Background
from symest.documents.trees import called, names_in
from symest.documents.verdicts.run import CheckRun, step_at
from symest.documents.verdicts.solving import EquationRow, Origin, Solving
from symest.documents.verdicts.step import StepChecker
from symest.documents.verdicts.step_result import StepResult
from symest.frozen import frozen
from symest.notation import Node
from symest.notation.syntax.tree import bare
from symest.proof.proportion import UNNAMED_CONSTANTS
from symest.results.records import Claim


def background_of(scopes: FactScopes, solving: Solving, line: int) -> Background:
    later = tuple(each for each in scopes.forthcoming if each.line > line)
    # In 0 = f'(x) = ..., the last side is set to zero, which must not then prove the step that arrives at it.
    supposed = tuple(each for each in solving.premises(scopes.here.sentence) if each.line != line)
    return Background(scopes.knowledge, scopes.usage, scopes.here, tuple(scopes.earlier), later, supposed)


@frozen
class ChainContext:
    """`text` has the words of the chain's sentence, and `fellows` all its formulas.

    A chain that `concludes` is what a theorem or an exercise sets out to show, so it is never taken on trust.
    """

    chain: Chain
    role: SentenceRole
    text: str
    fellows: Sequence[Chain]
    line: int
    concludes: bool
    run: CheckRun
    scopes: FactScopes
    solving: Solving
    _checkers: dict[tuple[int, Knowledge], StepChecker] = field(default_factory=dict)

    @property
    def lone(self) -> bool:
        return len(self.chain.relations) == 1 and not self.chain.clause.resumes

    @property
    def inline(self) -> bool:
        return self.chain.clause.display is None or self.chain.clause.aside

    @property
    def knowledge(self) -> Knowledge:
        return self.scopes.knowledge

    @property
    def background(self) -> Background:
        return background_of(self.scopes, self.solving, self.line)

    @property
    def head(self) -> Node | None:
        """The first side of the derivation, which may have begun in an earlier display."""
        clause = self.chain.clause
        while clause.resumes:
            clause = clause.resumes
        return self.run.chain(clause).tree(0)

    def says(self, pattern: str) -> bool:
        return re.search(pattern, self.text) is not None

    def is_near(self, statement: Statement, distance: Distance = Distance.PASSAGE) -> bool:
        return statement.source.distance(self.scopes.here) <= distance

    def checker(self, first: int = 0, ignoring: Callable[[Statement], bool] | None = None) -> StepChecker:
        """The checker of the sides from `first` on, with the facts that are now in force."""
        knowledge = self.knowledge
        if ignoring and any(map(ignoring, knowledge)):
            knowledge = knowledge.without(ignoring)
        if (first, knowledge) not in self._checkers:
            trees = [tree for tree in self.chain.parsed[first:] if isinstance(tree, Node)]
            background = replace(self.background, knowledge=knowledge)
            variables = self.variables if self._has_unnamed_constant() else frozenset()
            self._checkers[first, knowledge] = StepChecker(trees, background, (), variables, self.run.cache)
        return self._checkers[first, knowledge]

    def _has_unnamed_constant(self) -> bool:
        terms = (term for tree in self.chain.trees for term in tree.children)
        return "propto" in self.chain.relations or any(term.is_name(*UNNAMED_CONSTANTS) for term in terms)

    @property
    def variables(self) -> frozenset[str]:
        """What proportional sides move with: as the words say, the first side's arguments, or the one parameter."""
        said = re.search(r"function of §(\d+)", self.text)
        call = called(self.head) if self.head else None
        call = called(bare(call.arguments[0])) if call and call.name.letter in ("log", "ln") else call
        trees = self.fellows[int(said[1])].trees if said else call.arguments if call else ()
        if trees:
            return frozenset(name.spelling for tree in trees for name in names_in(tree))
        parameters = {name.spelling for tree in self.chain.trees for name in names_in(tree)} & letters.TARGETS
        return frozenset(parameters if len(parameters) == 1 else ())

    def as_claim(self, position: int) -> Claim | None:
        """The two sides of a step, for the report, where they can be built."""
        step = step_at(self.chain, position)
        interpretation = step and self.checker().ladder.at(step, Distance.STEP)
        return interpretation.claim(step) if step and interpretation else None

    def learn(self, *statements: Statement) -> None:
        for statement in statements:
            # "For t > 0, f(t) = ..." gives the domain of a lasting definition.
            of_function = isinstance(statement, FunctionMeaning) and not self.says(r"\b(if|when|case)\b")
            lasting = of_function or isinstance(statement, Unread)
            is_passing = self.role.mood == "if" or (self.chain.clause.is_label and not isinstance(statement, Formula))
            self.scopes.learn(statement, self.line, for_sentence=is_passing and not lasting)

    def row(self, step: WrittenStep, origin: Origin) -> None:
        if not self.chain.clause.is_label:
            self.solving.add(EquationRow(step, self.line, self.chain.clause.display, self.scopes.here.sentence, origin))

    def suppose(self, step: WrittenStep) -> StepResult:
        self.row(step, "set up")
        return StepResult("assumed", "it sets up an equation to solve")
