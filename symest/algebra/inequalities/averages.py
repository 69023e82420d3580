"""Sums and expectations alike: linear, and not negative on what is not negative. So each gives an inner product."""

from collections.abc import Iterator
from itertools import product

from sympy import Abs, Add, Dummy, Expr, Indexed, Mul, S, Sum, default_sort_key
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, substitute, sum_over
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.indices import Index
from symest.algebra.normal_form.ring import Ring

_BOUND = Dummy("i")


class InnerProductSpace:
    """A space with an inner product, whose values are made of the atoms of a ring."""

    def inner(self, ring: Ring, first: Expr, second: Expr) -> Form:
        raise NotImplementedError

    def written(self, first: Expr, second: Expr, weight: Expr) -> Expr:
        """The inner product as a reader would write it."""
        raise NotImplementedError

    def owns(self, atom: Expr) -> bool:
        """Whether the atom is an inner product."""
        raise NotImplementedError

    def candidates(self, ring: Ring, atoms: list[Expr]) -> list[Expr]:
        """Elements whose inner products may give these atoms."""
        raise NotImplementedError


class Average(InnerProductSpace):
    def term(self, atom: Expr) -> Expr | None:
        """What the atom is an average of, if it is one. A covariance counts as that of the product."""
        raise NotImplementedError

    def of(self, term: Expr) -> Expr:
        """The average, as written."""
        raise NotImplementedError

    def varies(self, expr: Expr) -> bool:
        """Whether `expr` is not a constant to this average."""
        raise NotImplementedError

    def signs(self, expr: Expr) -> list[Boolean]:
        """The signs of the averages in `expr` that a domain cannot see for itself."""
        return []

    def value(self, ring: Ring, term: Expr) -> Form:
        return ring.form(self.of(term))

    def inner(self, ring: Ring, first: Expr, second: Expr) -> Form:
        return self.value(ring, first * second)

    def written(self, first: Expr, second: Expr, weight: Expr) -> Expr:
        return self.of(weight * first * second)

    def owns(self, atom: Expr) -> bool:
        return self.term(atom) is not None

    def candidates(self, ring: Ring, atoms: list[Expr]) -> list[Expr]:
        """The square roots of the terms, and what those leave of the other terms."""
        terms = [term for atom in atoms if (term := self.term(atom)) is not None]
        absolute = {node.args[0]: node for term in terms for node in term.atoms(Abs)}
        roots = [root for term in terms if (root := _square_root(ring, term)) is not None]
        roots += [substitute(root, absolute) for root in roots if not root.has(Abs)]
        quotients = [term / root for term, root in product(terms, roots)]
        negative = {base for term in terms for base, power in term.as_powers_dict().items() if power.is_negative}
        plain = [q for q in quotients if all(p.is_positive or b in negative for b, p in q.as_powers_dict().items())]
        return list(dict.fromkeys([S.One, *sorted(roots, key=default_sort_key), *plain, *absolute.values()]))


def _square_root(ring: Ring, term: Expr) -> Expr | None:
    powers = term.as_powers_dict().items()
    real = all(power.is_even or ring.domain.is_nonnegative(base) for base, power in powers)
    return Mul(*(base ** (power / 2) for base, power in powers)) if real else None


class PartialSum(Average):
    """The sum over the range of `index`, less the term at each of the positions `without`."""

    def __init__(self, index: Index, without: tuple[Expr, ...] = ()) -> None:
        self.index, self.without = index, without

    def term(self, atom: Expr) -> Expr | None:
        if not isinstance(atom, Sum) or len(atom.args) != 2 or atom.args[1][1:] != (self.index.low, self.index.high):
            return None
        return substitute(atom.args[0], {atom.args[1][0]: self.index})

    def varies(self, expr: Expr) -> bool:
        return self.index in free_names(expr)

    def of(self, term: Expr) -> Expr:
        name, low, high = _BOUND, self.index.low, self.index.high
        total = sum_over(substitute(term, {self.index: name}), name, low, high) if term != 1 else high - low + 1
        return total - Add(*(substitute(term, {self.index: position}) for position in self.without))


def totals(ring: Ring, atoms: list[Expr]) -> Iterator[PartialSum]:
    """The finite sums among the atoms. Where a term also stands alone, the sum of the others too.

    >>> from sympy import Symbol
    >>> from symest.algebra.signs.domain import Domain
    >>> k = Symbol("k")
    >>> ring = Ring(Domain([n >= 1]))
    >>> [total.of(S.One) for total in totals(ring, [sum_over(p**k, k, 1, n)])]
    [n]
    """
    ranges = dict.fromkeys(atom.args[1][1:] for atom in atoms if isinstance(atom, Sum) and len(atom.args) == 2)
    places = dict.fromkeys(atom.indices[0] for atom in atoms if isinstance(atom, Indexed) and len(atom.indices) == 1)
    for low, high in ranges:
        if low.is_infinite or high.is_infinite or not ring.domain.is_nonnegative(high - low):
            continue
        index = Index.over(low, high, *atoms)
        yield PartialSum(index)
        inside = [k for k in places if ring.domain.is_integer(k) and ring.domain.holds((k >= low) & (k <= high))]
        if 0 < len(inside) <= 2 and (len(inside) == 1 or ring.domain.is_nonzero(inside[0] - inside[1])):
            yield PartialSum(index, tuple(inside))
