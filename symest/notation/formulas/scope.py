"""What a formula's names mean. A problem and a document each answer in their own way."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import Basic, Expr, S, Symbol

from symest.frozen import frozen
from symest.model.law import Law
from symest.model.sequences import Sequence
from symest.model.variables import at_subscripts
from symest.notation.syntax.tree import Name, Node, items_of, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder


@frozen
class Call:
    """name'^power(arguments | given). What follows a semicolon is given too."""

    name: Name
    primes: int
    power: Node | None
    arguments: tuple[Node, ...]
    given: tuple[Node, ...]
    node: Node


@frozen
class ReadingCaution:
    """Something that can be read, but may not be what was meant: free-index, shadowed-index or ambiguous."""

    code: str
    message: str
    node: Node


class Scope:
    """Every hook has a default. Where one may return None, that asks for the usual meaning."""

    # An author's habits are allowed: a sum takes in the terms after it that use its index, and an event may be a name.
    loose = False

    def special(self, node: Node, build: Builder) -> Basic | None:
        """First refusal on every node."""
        return None

    def name(self, name: Name, build: Builder) -> Basic | None:
        return None

    def sequence(self, name: Name) -> Sequence | None:
        """The sequence that has this stem, whatever the subscript."""
        return None

    def is_value(self, name: Name) -> bool:
        """Whether a bracket after this name is a factor, even if the name is E, P or B."""
        return False

    def call(self, call: Call, build: Builder) -> Basic | None:
        return None

    def target(self, estimator: Node, build: Builder) -> Basic:
        """What an estimator estimates, where Bias or MSE does not say."""
        raise mistake(estimator, "the target is missing", "give it as a second argument, as in Bias(T, theta)")

    def check_run(self, factors: tuple[Node, ...]) -> None:
        """May refuse factors that stand side by side."""

    def check_statistic(self, node: Node, value: Basic) -> None:
        """A chance to refuse the argument of E, Var, P and the like."""

    def limits(self, node: Node, index: Symbol | None, build: Builder) -> tuple[Symbol, Expr, Expr] | None:
        """The index and the range of a sum, a product or an integral that does not give them."""
        return None

    def writes_out(self, body: Node) -> bool:
        """Whether a sum of `body` has to be written term by term, as where p_i stands for p_1, p_2 and p_3."""
        return False

    def moving(self, value: Expr, variables: frozenset[Symbol], node: Node) -> Expr:
        """`value` with the names written out that move with the variables of the derivative `node`."""
        return value

    def repeats(self, node: Node, build: Builder) -> Expr:
        """How many equal terms the dots of `node` stand between."""
        raise mistake(node, "the number of terms cannot be told")

    def choose(self, node: Node, readings: tuple[Node, ...]) -> Node:
        """One reading of an ambiguous formula. The first is the commonest."""
        return readings[0]

    def samples(self, call: Call, target: Basic, build: Builder) -> tuple[Basic, ...]:
        """The samples that an estimator or a likelihood is formed from."""
        raise mistake(call.node, f"{call.name.letter} needs a sample with a stated law")

    def priors(self) -> dict[Symbol, Law]:
        return {}

    def size_near(self, body: Node, index: Symbol) -> Expr:
        """The size of the sequences that `index` runs through in `body`, or else n."""
        names = [name for node in body.walk() if node.kind == "subscript" and (name := name_of(node))]
        sizes = {size for name in names for size in self._sizes_along(name, index)}
        if len(sizes) > 1:
            raise mistake(body, f"{index} runs through sequences of different sizes", "write the limits")
        return S(sizes.pop()) if sizes else Symbol("n")

    def _sizes_along(self, name: Name, index: Symbol) -> Iterator[Expr]:
        """The size of each axis at which a term, or a dotted mean of an array, has `index`."""
        subscripts = items_of(name.subscript) if name.subscript else ()
        if not any(subscript.is_name(index.name) for subscript in subscripts):
            return
        is_mean = subscripts[1:] and name.accents == ("bar",)
        sequence = self.sequence(replace(name, accents=()) if is_mean else name)
        if sequence is not None and (len(subscripts) == 1) == (len(sequence.shape) == 1):
            letters = [S(int(part.text)) if part.text.isdigit() else Symbol(part.text) for part in subscripts]
            for letter, size in zip(letters, sequence.general_shape, strict=False):
                if letter.is_Symbol and letter.name == index.name:
                    yield at_subscripts(size, letters)
