"""A caller's `assume=`, `data=` and `at=`, as a context and values."""

from collections.abc import Iterator, Mapping
from typing import Any

from sympy import Basic, Expr, Indexed, Integer, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import exact
from symest.algebra.expr.values import Values
from symest.errors import InvalidQuestion
from symest.model.context import Context, Fact
from symest.model.quantities import Estimation, is_event
from symest.model.sequences import Sequence
from symest.model.variables import Definition, Variable, label_of, unfold, variables_in


def setting_for(expr: Basic, assume: Any, data: Any, at: Any) -> tuple[Context, dict[Symbol, Expr]]:
    """`data` is a mapping from samples to their values, or just the values when there is one sample."""
    by_sample = isinstance(data, Mapping) and all(isinstance(key, Sequence | Symbol) for key in data)
    if data is not None and not by_sample:
        data = {_only_sample(expr): data}
    values: dict[Symbol, Expr] = {}
    columns: dict[str, Values] = {}
    for key, value in (*(at or {}).items(), *(data or {}).items()):
        if isinstance(key, Symbol) and not isinstance(key, Variable | Definition):
            _fix(values, key, exact(value))
            continue
        label, column = _label(key, expr), _column(value)
        if label.name in columns or sum(variable.name == label.name for variable in variables_in(expr)) > 1:
            raise InvalidQuestion(f"two sequences with data are both called {label.name}")
        columns[label.name] = column
        size = key.size if isinstance(key, Sequence | Variable | Definition) else None
        _fix(values, S.One if size is None else size, Integer(len(column)))
    return Context(tuple(_facts(assume)), columns), values


def _fix(values: dict[Symbol, Expr], name: Expr, value: Expr) -> None:
    fixed = values.setdefault(name, value) if isinstance(name, Symbol) else name
    if fixed != value:
        raise InvalidQuestion(f"there are {value} values where the size is {fixed}")


def _column(value: Any) -> Values:
    if isinstance(value, Mapping):
        return Values(item for item, count in value.items() for _ in range(count))
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str) or (hasattr(value, "__len__") and not len(value)):
        raise InvalidQuestion(f"data are a list of one or more numbers, not {value!r:.40}")
    return Values(value if hasattr(value, "__iter__") else [value])


def _only_sample(expr: Basic) -> Variable | Definition:
    samples = {label for node in expr.atoms(Estimation) for label in node.samples} or variables_in(expr)
    if len(samples) != 1:
        raise InvalidQuestion("say which sample the data belong to: data={X: [...]}")
    return next(iter(samples))


def _label(key: Any, expr: Basic) -> Symbol:
    term = key.general_term if isinstance(key, Sequence) else key
    label = label_of(term) if isinstance(term, Basic) else None
    responses = (name for node in expr.atoms(Estimation) for name in node.samples if isinstance(name, Definition))
    label = label or next((name for name in responses if name.body == term), None)
    if label is None:
        raise InvalidQuestion(f'data belong to a sample or a named sequence; name {key} with .named("Y")')
    return label


def _facts(assume: Any) -> Iterator[Fact]:
    for statement in assume if isinstance(assume, list | tuple | set) else () if assume is None else (assume,):
        if isinstance(statement, Fact):
            yield statement
        elif isinstance(statement, bool) or not is_event(statement):
            raise InvalidQuestion(f"an assumption is a condition such as n > 1 or Eq(a, b), not {statement!r}")
        else:
            yield given_that(statement)


def given_that(statement: Boolean, where: Boolean = S.true) -> Fact:
    """A fact for `assume=`. It holds for all values of its subscripts that satisfy `where`."""
    statement = exact(statement)
    sizes = free_names(Tuple(*(v.size for v in variables_in(statement) if v.size is not None)))
    subscripts = {k for term in unfold(statement).atoms(Indexed) for k in term.indices if k.is_Symbol}
    return Fact(statement, tuple(sorted((subscripts & free_names(statement)) - sizes, key=str)), where)
