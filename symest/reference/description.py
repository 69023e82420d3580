"""An instance as the values that a reader needs to check it."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import product
from typing import Any

from sympy import Basic, Expr, ImmutableMatrix, IndexedBase, MatrixSymbol, S, Symbol, Tuple

from symest.algebra.matrices.nodes import Entry
from symest.model.families import Mass
from symest.model.populations import JointTable
from symest.model.quantities import Quantity, is_random
from symest.model.variables import Variable, label_of, variables_in
from symest.model.vectors import VectorMoments
from symest.reference.constants import Position
from symest.reference.instance import Instance
from symest.reference.joint import Draw
from symest.reference.quantities import over_outcomes
from symest.reference.setting import is_chosen
from symest.reference.sources import noise_in

MAX_SOURCES = 5


def describe(instance: Instance) -> dict[Basic, Basic]:
    setting = instance.setting
    terms: dict[Any, dict[Position, Expr]] = defaultdict(dict)
    for name in (*setting.sizes, *setting.names):
        terms[name][()] = instance.value(name)
    for (label, position), value in (*instance.constants.values.items(), *instance.seen.items()):
        if isinstance(label, Symbol):
            terms[label][position] = value
    values = {key: value for label, known in terms.items() for key, value in _gathered(instance, label, known)}
    values.update({Symbol(name.name): function for name, function in instance.constants.functions.items()})
    if setting.everything.has(Quantity):
        for key, law in _laws(instance):
            values[Tuple(key) if key in values else key] = law
    return values


def _gathered(instance: Instance, label: Symbol, known: dict[Position, Expr]) -> Iterator[tuple[Basic, Basic]]:
    """A whole sequence or matrix where every term has a value, and otherwise the terms one by one."""
    matrix = _matrix(instance, label)
    if instance.constants.is_symmetric(label):
        known = {**known, **{position[::-1]: value for position, value in known.items()}}
    lengths = [max(position[axis] for position in known) for axis in range(min(map(len, known)))]
    shape = lengths if any(map(is_random, instance.setting.shapes.get(label, ()))) else instance.shape(label) or lengths
    positions = list(product(*(range(1, length + 1) for length in shape)))
    if set(positions) != known.keys():
        yield from ((_term(instance, (label, position)), value) for position, value in sorted(known.items()))
    elif not lengths:
        yield label, known[()]
    elif matrix is None and len(lengths) == 1:
        yield label, Tuple(*(known[position] for position in positions))
    else:
        entries = [known[position] for position in positions]
        yield matrix or label, ImmutableMatrix(lengths[0], len(entries) // lengths[0], entries)


def _dependent_draws(instance: Instance) -> list[tuple[set[Any], list[Draw]]]:
    """The draws in groups that share no source, each with its sources."""
    groups: list[tuple[set[Any], list[Draw]]] = []
    for draw in list(instance.laws.draws):
        sources = {symbol.source for symbol in noise_in(instance.laws.draw(*draw))}
        joined = [group for group in groups if group[0] & sources]
        merged = sources.union(*(group[0] for group in joined)), [*(d for group in joined for d in group[1]), draw]
        groups = [*(group for group in groups if group not in joined), merged]
    return groups


def _was_chosen(instance: Instance, draws: list[Draw]) -> bool:
    """Whether the instance had to choose the law of these draws, and the claim mentions one of them."""
    variable, mentioned = draws[0][0], variables_in(instance.setting.about)
    if instance.laws.joint.is_constant(variable) or not any(label in mentioned for label, _ in draws):
        return False
    return is_chosen(variable) or (not variable.has_stated_dependence and len(draws) > 1)


def _laws(instance: Instance) -> Iterator[tuple[Basic, Basic]]:
    """The laws that were left open, for each group of draws that depend on each other."""
    shown: set[Variable] = set()
    for sources, draws in _dependent_draws(instance):
        variable = draws[0][0]
        if not _was_chosen(instance, draws):
            continue
        if len(sources) > MAX_SOURCES or not all(source.finite for source in sources):
            if len(sources) == 1:
                yield from ((_term(instance, draw), _term(instance, draws[0])) for draw in draws[1:])
            continue
        rows = _rows(instance, draws)
        if len(draws) > 1:
            yield Tuple(*(_term(instance, draw) for draw in draws)), JointTable(list(rows), list(rows.values()))
        elif variable not in shown:
            alike = variable.iid and not isinstance(variable.law, VectorMoments)
            shown |= {variable} if alike else set()
            yield variable if alike else _term(instance, draws[0]), Mass({x[0]: p for x, p in rows.items()})


def _rows(instance: Instance, draws: list[Draw]) -> dict[Tuple, Expr]:
    rows: dict[Tuple, Expr] = defaultdict(lambda: S.Zero)
    instance.work = 0
    for p, values in over_outcomes(instance.root, lambda at: Tuple(*(at.settled(at.draw(*draw)) for draw in draws))):
        rows[values] += p
    return dict(sorted(rows.items(), key=lambda row: row[0].sort_key()))


def _term(instance: Instance, draw: tuple[Symbol, Position]) -> Basic:
    label, position = draw
    matrix = _matrix(instance, label)
    if matrix is not None and position:
        return Entry(matrix, *map(S, (*position, 1)[:2]))
    return IndexedBase(label)[position] if position else label


def _matrix(instance: Instance, label: Symbol) -> MatrixSymbol | None:
    return next((p for p in instance.setting.parts if isinstance(p, MatrixSymbol) and label_of(p) == label), None)
