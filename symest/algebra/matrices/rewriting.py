"""Relations between words as rewriting rules, and the further rules that follow from their overlaps."""

from collections.abc import Callable, Iterable, Iterator
from heapq import heappop, heappush
from itertools import count
from typing import NamedTuple

from sympy import Expr, Ne
from sympy.logic.boolalg import Boolean

from symest.algebra.matrices.words import Polynomial, Term, Word, order
from symest.algebra.normal_form.forms import Form, Undefined
from symest.algebra.normal_form.ring import Ring
from symest.errors import TooLarge

# Completion need not end, so it stops after this many overlaps, and keeps no rule with more terms than this.
MAX_OVERLAPS = 150
MAX_RULE_TERMS = 12
MAX_OVERLAP_LETTERS = 20  # rules such as ABA = BAB lead to ever longer words, which no formula has
MAX_WORDS = 20_000


class RewritingRule(NamedTuple):
    """What a word may be replaced by, and the scalars that were divided by to find that."""

    replacement: Polynomial
    needs: tuple[Boolean, ...]


class MatrixRules:
    def __init__(self, ring: Ring, scalars_out: Callable[[Word], Term]) -> None:
        """`scalars_out` takes the 1 x 1 runs out of a word."""
        self.ring, self._scalars_out = ring, scalars_out
        self.rules: dict[Word, RewritingRule] = {}
        self.needed: dict[Boolean, None] = {}
        self.version = 0
        self._lengths: list[int] = []
        self._completed: set[Word] = set()

    def step(self, word: Word) -> list[Term] | None:
        """The word after one rewriting, if a rule applies."""
        for length in self._lengths:
            for start in range(len(word) - length + 1):
                if rule := self.rules.get(word[start : start + length]):
                    self.needed.update(dict.fromkeys(rule.needs))
                    return [(word[:start] + new + word[start + length :], c) for new, c in rule.replacement]
        return None

    def reduce(self, rows: Expr, columns: Expr, terms: Iterable[Term]) -> Polynomial:
        done: list[Term] = []
        pending = Polynomial.of(rows, columns, terms)
        while pending:
            if len(pending) + len(done) > MAX_WORDS:
                raise TooLarge(f"the matrix algebra needs more than {MAX_WORDS:,} terms")
            later: list[Term] = []
            for word, coefficient in pending:
                rest, scalar = self._scalars_out(word)
                coefficient = coefficient if rest is word else coefficient * scalar
                rewritten = self.step(rest)
                if rewritten is None:
                    done.append((rest, coefficient))
                else:
                    later += [(new, c * coefficient) for new, c in rewritten]
            pending = pending.alike(later)
        return pending.alike(done)

    def add(self, zero: Polynomial, needs: tuple[Boolean, ...] = (), may_divide: bool = False) -> None:
        """Take `zero` to be 0. With `may_divide`, a rule may need its leading coefficient not to be 0."""
        outer, self.needed = self.needed, dict.fromkeys(needs)
        zero = self.reduce(zero.rows, zero.columns, zero)
        needs, self.needed = tuple(self.needed), outer
        if not zero:
            return
        word = zero.leading
        divisor = self._nonzero(zero.terms[word])
        if not word and not divisor and not needs:
            raise Undefined("no matrices satisfy the facts and have the inverses that are written")
        if not word or not (may_divide or set(divisor) <= set(needs)):
            return
        replacement = zero.alike((other, -c / zero.terms[word]) for other, c in zero if other != word)
        displaced = {old: self.rules.pop(old) for old in list(self.rules) if _contains(old, word)}
        self.rules[word] = RewritingRule(replacement, (*needs, *divisor))
        self.version += 1
        self._lengths = sorted({len(word) for word in self.rules})
        for old, rule in displaced.items():
            self.add(rule.replacement.alike([(old, self.ring.number(-1)), *rule.replacement]), rule.needs, may_divide)

    def complete(self) -> None:
        """Where two rules rewrite one word, their results are equal. The lightest such words come first."""
        queue: list[tuple[tuple[int, list[str]], int, Word, Word, int]] = []
        ticket = count()
        for _ in range(MAX_OVERLAPS):
            for word in [word for word in self.rules if word not in self._completed]:
                self._completed.add(word)
                for first, second, shared in self._overlaps(word):
                    heappush(queue, (order(first + second[shared:]), next(ticket), first, second, shared))
            if not queue:
                return
            *_, first, second, shared = heappop(queue)
            if first in self.rules and second in self.rules:
                self._resolve(first, second, shared)

    def _overlaps(self, word: Word) -> Iterator[tuple[Word, Word, int]]:
        for other in [other for other in self.rules if other in self._completed]:
            for first, second in dict.fromkeys([(word, other), (other, word)]):
                for shared in range(1, min(len(first), len(second))):
                    if first[-shared:] == second[:shared] and len(first + second[shared:]) <= MAX_OVERLAP_LETTERS:
                        yield first, second, shared

    def _resolve(self, first: Word, second: Word, shared: int) -> None:
        one, other = self.rules[first], self.rules[second]
        terms = [(word + second[shared:], c) for word, c in one.replacement]
        terms += [(first[:-shared] + word, -c) for word, c in other.replacement]
        outer, self.needed = self.needed, dict.fromkeys((*one.needs, *other.needs))
        zero = self.reduce(first[0].rows, second[-1].columns, terms)
        needs, self.needed = tuple(self.needed), outer
        if len(zero) <= MAX_RULE_TERMS:
            self.add(zero, needs)

    def _nonzero(self, scalar: Form) -> tuple[Boolean, ...]:
        """What it takes for a coefficient not to be 0."""
        factors = (self.ring.expr(factor) for factor, _ in scalar.numerator.factors()[1])
        return tuple(Ne(factor, 0, evaluate=False) for factor in factors if not self.ring.domain.is_nonzero(factor))


def _contains(word: Word, part: Word) -> bool:
    return any(word[start : start + len(part)] == part for start in range(len(word) - len(part) + 1))
