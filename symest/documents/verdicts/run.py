"""What the results on one document share."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from symest.documents.chains import Chain, ChainParser
from symest.documents.context.bare_expectations import with_expectations_called
from symest.documents.context.indices import (
    with_bar_outermost,
    with_indices_marked,
    with_last_term_marked,
    with_order_called,
    with_potential_outcome_named,
    without_word_all,
)
from symest.documents.context.statements import Premise
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.reading.clauses import Clause
from symest.documents.reading.files import Manuscript
from symest.documents.reading.located import Located
from symest.documents.trees import called, rewritten
from symest.errors import InputError
from symest.notation import Node
from symest.results.findings import Place


@dataclass
class CheckRun:
    """`lost` has the reason for each task that must not be tried again, and `indices` the text's own index letters.

    `lengths` has the letters of each sequence and its length. With `bare_expectations`, EX is E(X).
    `first_lines` has the line on which each name is first used, and `null_hypothesis` what was last tested.
    `cache(key, compute)` may give what an earlier run computed.
    """

    manuscript: Manuscript
    parser: ChainParser
    lost: Mapping[object, str] = field(default_factory=dict)
    begin: Callable[[object], None] = lambda key: None
    cache: Callable[[str, Callable[[], Any]], Any] | None = None
    indices: frozenset[str] = frozenset()
    lengths: frozenset[tuple[str, str]] = frozenset()
    bare_expectations: bool = False
    first_lines: dict[str, int] = field(default_factory=dict)
    null_hypothesis: list[Premise] = field(default_factory=list)

    def attempt(self, sign: Located, task: str) -> str | None:
        """Start the clock for a task. The answer is the reason, if it is to be left out."""
        key = sign.origins[0], task
        if key not in self.lost:
            self.begin(key)
        return self.lost.get(key)

    def chain(self, clause: Clause) -> Chain:
        return Chain(clause, tuple(map(self._marked, self.parser.chain(clause).parsed)))

    def parse(self, text: str) -> Node | InputError:
        return self._marked(self.parser.parse(text))

    def _marked(self, tree: Node | InputError) -> Node | InputError:
        if not isinstance(tree, Node):
            return tree
        if self.bare_expectations:
            tree = rewritten(tree, with_expectations_called)
        for rule in (with_bar_outermost, with_order_called, with_potential_outcome_named, without_word_all):
            tree = rewritten(tree, rule)
        tree = with_indices_marked(tree, self.indices)
        return rewritten(tree, partial(with_last_term_marked, lengths=self.lengths)) if self.lengths else tree

    def place_of(self, side: Located, error: InputError) -> Place:
        start = min((error.column or 1) - 1, len(side) - 1)
        return self.manuscript.sources.span(side[start : start + error.length])


def step_at(chain: Chain, position: int) -> WrittenStep | None:
    """The step at the sign in this position, unless a side could not be parsed."""
    left, right = chain.tree(position), chain.tree(position + 1)
    return WrittenStep(left, right, chain.clause.signs[position].comparison) if left and right else None


def has_slope(tree: Node) -> bool:
    """Whether the tree is a multiple of a first derivative, or a bare sign of one."""
    if tree.kind in ("negative", "juxtaposed", "product"):
        return has_slope(tree.children[-1])
    return is_slope(tree) or (tree.kind == "opaque" and "partial" in tree.text)


def is_slope(tree: Node) -> bool:
    """A first derivative or a gradient."""
    if tree.kind == "evaluated":
        return is_slope(tree.children[0])
    call = called(tree)
    return len(tree.children) == 2 if tree.kind == "derivative" else call is not None and call.primes == 1
