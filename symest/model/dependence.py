"""What is independent of what. Every method asks here, and `reference` alone keeps a version of its own.

Each draw is a function of some independent sources: its own, and those of the variables that its law mentions. Things
that share no source are independent. Variables whose dependence is not stated all share one source, which a fact of
independence may divide.
"""

from collections.abc import Callable, Hashable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple, TypeVar

from sympy import Basic, Dummy, Expr, Indexed, IndexedBase, S, Tuple

from symest.algebra.expr.binders import BINDERS, free_names, nodes_of, outermost, substitute
from symest.algebra.expr.reductions import Reduction
from symest.model.context import Fact, Identical, Independent, Occurs
from symest.model.quantities import has_quantity
from symest.model.variables import (
    POSITIONS,
    Definition,
    Shaped,
    Variable,
    at_subscripts,
    draws_in,
    is_whole_sequence,
    label_of,
    stated_law,
    subscripts_of,
    unfold,
    variable_of,
    variables_in,
    with_ancestors,
)

Item = TypeVar("Item")
_ANY = Dummy("any")


class DrawFamily(NamedTuple):
    """The draws of `owner` whose subscripts begin with `subscripts`. One that is None may have any value."""

    owner: Hashable
    subscripts: tuple[Expr | None, ...] = ()

    def may_meet(self, other: "DrawFamily") -> bool:
        """Whether the two may have a draw in common."""
        pairs = zip(self.subscripts, other.subscripts, strict=False)
        return self.owner == other.owner and not any(map(_surely_differ, pairs))


UNSTATED = DrawFamily("the variables whose dependence is not stated")


def _surely_differ(pair: tuple[Expr | None, Expr | None]) -> bool:
    first, second = pair
    return first is not None and second is not None and (gap := first - second).is_Number and gap != 0


@lru_cache(maxsize=1 << 10)
def is_plain(expr: Basic) -> bool:
    """Whether `expr` has no array of draws or of responses, no component of a joint law, and no conditional law.

    A method that does not know these structures is offered only plain questions.

    >>> Q = se.Sample("Q", se.Uniform(0, 1))
    >>> is_plain(Q**2), is_plain(se.Sample("Y", se.Bernoulli(Q)))
    (True, False)
    """
    responses = (label for label in nodes_of(expr, Definition) if variables_in(label))
    return all(variable.is_plain for variable in variables_in(expr)) and all(len(r.shape) <= 1 for r in responses)


def has_joint_law(expr: Basic) -> bool:
    """Whether the declarations alone fix the joint law of the draws in an unfolded `expr`.

    >>> has_joint_law(se.Sample("X", se.Poisson(mu), n).sum()), has_joint_law(se.Random("X"))
    (True, False)
    """
    variables = with_ancestors(variables_in(expr))
    if all(variable.has_stated_dependence for variable in variables):
        return True
    alone = len(variables) == len(draws_in(expr)) == 1 and not expr.has(*BINDERS)
    return alone and all(variable.law is not None for variable in variables)


def has_independent_draws(expr: Basic) -> bool:
    """Whether all the different draws of the variables in `expr` are mutually independent, by their declarations.

    >>> urn = se.Population([1, 2, 3])
    >>> [has_independent_draws(se.Sample("X", urn, 2, replace).sum()) for replace in (True, False)]
    [True, False]
    """
    return all(v.independent and v.replace_draws and not stated_law(v).joint for v in variables_in(expr))


def is_exchangeable(variable: Variable, axis: int = 0) -> bool:
    """Whether reordering one axis of a variable, and of no other, keeps the joint law of all its draws.

    >>> is_exchangeable(variable_of(se.Sample("X", se.Population([1, 2, 3]), 2, replace=False)[1]))
    True
    """
    law = variable.joint_law
    if law is None or law.joint or not variable.has_stated_dependence:
        return False
    return POSITIONS[axis] not in free_names(Tuple(law, *variable.shape))


def connected(items: Iterable[Item], keys: Callable[[Item], Iterable[Hashable]]) -> list[list[Item]]:
    """The items in as many groups as can be, so that no two groups share a key.

    >>> connected(["ab", "cd", "be"], set)
    [['cd'], ['ab', 'be']]
    """
    groups: list[tuple[set[Hashable], list[Item]]] = []
    for item in items:
        shared, members = set(keys(item)), [item]
        for group in [group for group in groups if group[0] & shared]:
            groups.remove(group)
            shared, members = shared | group[0], group[1] + members
        groups.append((shared, members))
    return [members for _, members in groups]


class Dependence:
    """The independence that follows from the declarations and these facts. It may miss some, but claims none falsely.

    Expressions are unfolded. A variable's bare label stands for all its draws.

    >>> Q = se.Sample("Q", se.Uniform(0, 1))
    >>> Y = se.Sample("Y", se.Bernoulli(Q), size=n)
    >>> Dependence().independent(Y[1], Y[2]), Dependence().independent(Y[1], Y[2], given=[Q])
    (None, frozenset())
    """

    def __init__(self, facts: Iterable[Fact] = ()) -> None:
        facts = tuple(facts)
        self.stated = [(fact, _members(fact)) for fact in facts if isinstance(fact.statement, Independent)]
        self._identical = [(fact, _members(fact)) for fact in facts if isinstance(fact.statement, Identical)]
        self._unconditional = [pair for pair in self.stated if not pair[0].indices and pair[0].where is S.true]

    def independent(self, first: Basic, second: Basic, given: Iterable[Basic] = ()) -> frozenset[Fact] | None:
        """The facts by which the two are independent given these statistics, which may be none; or else None."""
        given = [part if isinstance(part, Indexed) else label_of(part) or part for part in given]
        for uses, members in self._readings():
            reading = _Reading(members, frozenset(filter(_is_draws, given)))
            reached, links = reading.sources(first), [reading.sources_behind(part) for part in given]
            # To be given a statistic links all that it depends on.
            while near := [link for link in links if _meet(link, reached)]:
                reached, links = reached.union(*near), [link for link in links if link not in near]
            if not _meet(reached, reading.sources(second)):
                return uses
        return None

    def keep_their_laws(self, expr: Basic, given: Iterable[Variable]) -> bool:
        """Whether the draws in `expr`, given whole variables, have their declared laws with those held constant."""
        reading = _Reading((), frozenset(given))
        sources = reading.sources(expr)
        return not any(_meet(sources, reading.sources_behind(variable)) for variable in reading.known)

    def blocks(
        self, items: Iterable[Item], statistic: Callable[[Item], Basic], by_draw: bool = False
    ) -> tuple[list[list[Item]], frozenset[Fact]]:
        """The items in groups whose statistics are mutually independent, and the facts that this rests on.

        It parts whole variables. With `by_draw` it parts draws too, where the caller knows that any two subscripts
        which are written differently do differ, and that no sum binds one.
        """
        items = list(items)
        for uses, members in self._readings():
            reading = _Reading(members, frozenset())
            sources = [reading.sources(statistic(item)) for item in items]
            everything = frozenset().union(*sources)
            if uses and UNSTATED in everything:
                continue
            depths = _depths(everything) if by_draw else {}
            keys = [{(owner, subscripts[: depths.get(owner, 0)]) for owner, subscripts in each} for each in sources]
            groups = connected(range(len(items)), keys.__getitem__)
            if len(groups) != 1:
                return [[items[k] for k in group] for group in groups], uses
        return [items], frozenset()

    def independent_draws(self, variable: Variable) -> frozenset[Fact] | None:
        """The facts by which the draws of one variable are mutually independent, which may be none; or else None."""
        if has_independent_draws(variable):
            return frozenset()
        return next((frozenset([fact]) for fact, members in self._unconditional if members == (variable,)), None)

    def first_alike(self, draw: Expr) -> tuple[Expr, Fact] | None:
        """The first of the draws that a fact says have the law of `draw`, with that fact."""
        for fact, members in self._identical:
            if fact.indices or None in members or _stated_source(draw, members) is None:
                continue
            if not is_whole_sequence(members[0]):
                return members[0], fact
            if len(members) == 1:
                return variable_of(draw).draw(*(S.One for _ in subscripts_of(draw))), fact
        return None

    def _readings(self) -> Iterator[tuple[frozenset[Fact], "Members"]]:
        """First with no fact, and then with each. Two facts together say no more than each does alone."""
        yield frozenset(), ()
        for fact, members in self._unconditional:
            yield frozenset([fact]), members


# What a fact is about: variables, whole samples and draws. None is an argument that is none of these.
Members = tuple[Expr | None, ...]


class _Reading(NamedTuple):
    """The sources of things, where the `members` are mutually independent and the draws in `known` are constants."""

    members: Members
    known: frozenset[Basic]

    def sources(self, expr: Basic) -> frozenset[DrawFamily]:
        return frozenset().union(*map(self._of_draw, _draws_anywhere(expr)))

    def sources_behind(self, given: Basic) -> frozenset[DrawFamily]:
        """The sources of something that is itself known."""
        return self._replace(known=self.known - {given}).sources(given)

    def _of_draw(self, draw: Expr) -> frozenset[DrawFamily]:
        variable, written = variable_of(draw), subscripts_of(draw)
        if variable in self.known or draw in self.known:
            return frozenset()
        subscripts = tuple(None if k.has(_ANY, *POSITIONS) or variables_in(k) else k for k in written)
        if not variable.has_stated_dependence:
            own = _stated_source(variable if None in subscripts else draw, self.members) or UNSTATED
        elif stated_law(variable).joint:
            own = DrawFamily(variable.block)
        else:
            own = DrawFamily(variable.block, subscripts if variable.replace_draws else subscripts[:-1])
        if not variable.parents:
            return frozenset([own])
        # One draw does not depend on how many there are, but the whole sample does.
        parameters = Tuple(*filter(None, [variable.joint_law]), *(() if written else variable.shape))
        return self.sources(at_subscripts(parameters, written)) | {own}


def _meet(first: Iterable[DrawFamily], second: Iterable[DrawFamily]) -> bool:
    return any(_may_meet(one, other) for one in first for other in second)


def _may_meet(one: DrawFamily, other: DrawFamily) -> bool:
    """A fact about some variables says nothing of how they depend on one that it leaves out."""
    if UNSTATED in (one, other):
        return all(source == UNSTATED or isinstance(source.owner, _Member) for source in (one, other))
    return one.may_meet(other)


def _depths(sources: Iterable[DrawFamily]) -> dict[Hashable, int]:
    """For each owner, how many subscripts are known in all its sources."""
    depths: dict[Hashable, int] = {}
    for owner, subscripts in sources:
        known = [*subscripts, None].index(None)
        depths[owner] = min(depths.get(owner, known), known)
    return depths


@lru_cache(maxsize=1 << 12)
def _draws_anywhere(expr: Basic) -> frozenset[Expr]:
    """The draws in `expr`, also those in subscripts and behind the names of whole sequences. A bound index is _ANY."""
    label = label_of(expr)
    if isinstance(expr, BINDERS):
        body, (index, *ends) = outermost(expr)
        rest = expr.args[2:] if isinstance(expr, Reduction) else ()
        inside = (substitute(draw, {index: _ANY}) for draw in _draws_anywhere(body))
        return frozenset(inside) | _draws_anywhere(Tuple(*ends, *rest))
    if isinstance(label, Definition):
        return frozenset(variables_in(expr))
    own = [expr] if isinstance(label, Variable) else []
    inner = subscripts_of(expr) if own else expr.args if variables_in(expr) else ()
    return frozenset(own).union(*map(_draws_anywhere, inner))


def _is_draws(expr: Basic) -> bool:
    return isinstance(label_of(expr), Variable)


class _Member(NamedTuple):
    """The owner of a source that a fact of independence names."""

    member: Expr


def _stated_source(draw: Expr, members: Members) -> DrawFamily | None:
    """Which of the things that a fact names a draw belongs to. A sample alone stands for each of its draws."""
    label = label_of(draw)
    if label in members:
        return DrawFamily(_Member(label), subscripts_of(draw) if len(members) == 1 else ())
    return DrawFamily(_Member(draw)) if draw in members else None


def _members(fact: Fact) -> Members:
    return tuple(_member(arg, isinstance(fact.statement, Identical)) for arg in fact.statement.args)


def _member(arg: Basic, same_law: bool) -> Expr | None:
    """The variable, sample or draw of which `arg` is a one-to-one linear function.

    With `same_law`, the function must be the same for all the things that the fact compares.
    """
    arg = arg.args[0] if isinstance(arg, Occurs) and not same_law else arg
    label, whole = label_of(arg), is_whole_sequence(arg)
    if isinstance(label, Variable):
        return arg if isinstance(arg, Indexed) else label
    if not isinstance(arg, Expr):
        return None
    positions = label.positions if isinstance(label, Shaped) and whole else ()
    term = unfold(IndexedBase(label)[positions] if positions else arg)
    draws = draws_in(term)
    if len(draws) != 1 or term.has(*BINDERS) or has_quantity(term):
        return None
    (draw,) = draws
    shift, rest = term.as_independent(draw, as_Add=True)
    scale, rest = rest.as_independent(draw, as_Add=False)
    if rest != draw or not scale.is_number or (same_law and not (whole and free_names(shift).isdisjoint(positions))):
        return None
    if not whole:
        return draw
    return label_of(draw) if subscripts_of(draw) == positions else None
