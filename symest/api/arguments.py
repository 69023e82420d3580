"""A caller's `assume=`, `data=` and `at=`, as a context and values."""

from collections.abc import Iterator, Mapping
from typing import Any

from sympy import Basic, Expr, Indexed, IndexedBase, Integer, Product, S, Sum, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.exact import exact
from symest.algebra.expr.reductions import Reduction
from symest.algebra.expr.values import Rows, Values
from symest.errors import InvalidQuestion
from symest.model.context import Context, Fact
from symest.model.foreign import in_our_terms
from symest.model.quantities import Estimation, is_event
from symest.model.sequences import Sequence, lengths_of
from symest.model.variables import POSITIONS, Definition, Variable, label_of, names_within, unfold, variables_in


def setting_for(expr: Basic, assume: Any, data: Any, at: Any) -> tuple[Context, dict[Symbol, Expr]]:
    """The facts and data that a question is asked under, and the values of its constants."""
    facts = tuple(_facts(assume))
    about = Tuple(expr, *(fact.statement for fact in facts))
    if at is not None and not isinstance(at, Mapping):
        raise InvalidQuestion(f"at= is a mapping from names to values, such as {{n: 5}}, not {at!r:.40}")
    values: dict[Symbol, Expr] = {}
    columns: dict[str, Values] = {}
    summaries: dict[Expr, Expr] = {}
    for given, value in (*(at or {}).items(), *_by_sample(data, expr).items()):
        if _is_summary(given):
            summaries[given] = _number(given, value)
            continue
        key = _meant(given, about)
        if isinstance(key, Symbol) and not isinstance(key, Variable | Definition) and not _has_terms(key, about):
            _fix(values, key, _number(key, value))
            continue
        shape = key.general_shape if isinstance(key, Sequence) else getattr(key, "shape", ())
        label, column = _label(key, expr), _rows(value, len(shape))
        if label.name in columns or sum(variable.name == label.name for variable in variables_in(expr)) > 1:
            raise InvalidQuestion(f"two sequences with data are both called {label.name}")
        columns[label.name] = column
        if isinstance(key, Sequence | Variable | Definition):
            _fix_sizes(values, columns, shape or (S.One,), column)
    return Context(facts, columns, summaries), values


def _by_sample(data: Any, expr: Basic) -> Mapping[Any, Any]:
    """`data` as a mapping from samples, or their names, to their values."""
    if data is None:
        return {}
    if hasattr(data, "columns"):
        if len(data.columns) == 1:
            return {_only_sample(expr): data[data.columns[0]]}
        names = {name.name for name in names_within(expr)}
        if used := [name for name in data.columns if name in names]:
            return {name: data[name] for name in used}
        raise InvalidQuestion("no column of the data has the name of a sample; say which to use: data={X: table['x']}")
    if isinstance(data, Mapping) and all(isinstance(key, Sequence | Symbol | str) or _is_summary(key) for key in data):
        return data
    return {_only_sample(expr): data}


def _is_summary(key: Any) -> bool:
    """Whether it is a statistic of a whole sample, such as X.mean()."""
    return isinstance(key, Expr) and unfold(key).has(Sum, Product, Reduction)


def _meant(key: Any, about: Basic) -> Any:
    """The name in the question that a key of `at=` or `data=` stands for. A string or a symbol goes by its spelling."""
    key = in_our_terms(key) if isinstance(key, Basic) else key
    if not isinstance(key, str | Symbol) or isinstance(key, Variable | Definition):
        return key
    names = names_within(about)
    alike = [key] if key in names else [name for name in names if name.name == str(key)]
    if len(alike) != 1:
        many = "several things in the question are" if alike else "nothing in the question is"
        raise InvalidQuestion(f"{many} called {key}")
    return alike[0]


def _has_terms(name: Symbol, expr: Basic) -> bool:
    """Whether `name` labels a sequence of constants, in `expr` or in the laws and definitions of its names."""
    parts = [expr, *(part for each in names_within(expr) for part in getattr(each, "content", ()))]
    return any(base.label == name for part in parts for base in part.atoms(IndexedBase))


def _number(name: Symbol, value: Any) -> Expr:
    number = exact(value)
    if not isinstance(number, Expr):
        raise InvalidQuestion(f"{name} takes one value, not {value!r:.40}")
    return number


def _fix(values: dict[Symbol, Expr], name: Expr, value: Expr) -> None:
    fixed = values.setdefault(name, value) if isinstance(name, Symbol) else name
    if fixed != value:
        raise InvalidQuestion(f"there are {value} values where the size is {fixed}")


def _fix_sizes(values: dict[Symbol, Expr], columns: dict[str, Values], shape: tuple[Expr, ...], data: Values) -> None:
    """Give each size the length that the data have. Rows of sizes n[i] give the values of n."""
    for size, lengths in zip(shape, lengths_of(data), strict=True):
        if isinstance(size, Indexed) and size.indices == POSITIONS[:1] and len(shape) == 2:
            known = getattr(label_of(size), "values", None) or columns.setdefault(size.base.name, Values(lengths))
            if known != Values(lengths):
                raise InvalidQuestion(f"the rows have the lengths {Values(lengths)}, but {size.base} is {known}")
        else:
            for length in lengths:
                _fix(values, size, Integer(length))


def _rows(value: Any, depth: int) -> Values:
    """The values of a sequence, or those of an array with `depth` subscripts, row by row."""
    if depth < 2:
        return _column(value)
    rows = value.to_numpy() if hasattr(value, "to_numpy") else value
    if not hasattr(rows, "__len__") or not len(rows) or not all(hasattr(row, "__len__") for row in rows):
        raise InvalidQuestion("the data of an array are a list of rows")
    return Rows(_rows(row, depth - 1) for row in rows)


def _column(value: Any) -> Values:
    """A list, an array, a Series, one number, or a mapping from values to counts, as exact values."""
    if isinstance(value, Mapping):
        if not all(exact(count).is_Integer and count >= 0 for count in value.values()):
            raise InvalidQuestion("the counts of a frequency table must be whole numbers, and not negative")
        value = [item for item, count in value.items() for _ in range(int(count))]
    if getattr(value, "dtype", None) in ("float32", "float16") and getattr(value, "ndim", 0) > 0:
        # As Python floats these would gain digits that nobody typed.
        value = list(value.to_numpy() if hasattr(value, "to_numpy") else value)
    value = value.tolist() if hasattr(value, "tolist") else value
    if isinstance(value, str | set | frozenset) or (hasattr(value, "__len__") and not len(value)):
        raise InvalidQuestion(f"data are a list of one or more numbers, not {value!r:.40}")
    items = list(value) if hasattr(value, "__iter__") else [value]
    if all(type(item) is int for item in items):
        return Values(items)
    return Values(_datum(item, position) for position, item in enumerate(items, 1))


def _datum(item: Any, position: int) -> Expr:
    if isinstance(item, list) and len(item) == 1:
        (item,) = item
    try:
        datum = exact(int(item) if isinstance(item, bool) else item)
    except InvalidQuestion as error:
        raise InvalidQuestion(f"value {position} of the data: {error.message}") from None
    if not isinstance(datum, Expr) or datum.is_infinite:
        raise InvalidQuestion(f"value {position} of the data is {item!r:.40}, where one finite number is needed")
    return datum


def _only_sample(expr: Basic) -> Variable | Definition:
    samples = {label for node in expr.atoms(Estimation) for label in node.samples} or variables_in(expr)
    if len(samples) != 1:
        raise InvalidQuestion("say which sample the data belong to: data={X: [...]}")
    return next(iter(samples))


def _label(key: Any, expr: Basic) -> Symbol:
    term = key.general_term if isinstance(key, Sequence) else key
    label = key.label if isinstance(key, Sequence) else label_of(term) if isinstance(term, Basic) else None
    responses = (name for node in expr.atoms(Estimation) for name in node.samples if isinstance(name, Definition))
    label = label or next((name for name in responses if name.body == term), None)
    if label is None:
        raise InvalidQuestion(f'data belong to a sample or a named sequence; name {key} with .named("Y")')
    return label


def _facts(assume: Any) -> Iterator[Fact]:
    if assume is None:
        return
    for statement in assume if isinstance(assume, list | tuple | set) else (assume,):
        if isinstance(statement, Fact):
            yield statement
        elif isinstance(statement, bool) or not is_event(statement):
            raise InvalidQuestion(f"an assumption is a condition such as n > 1 or Eq(a, b), not {statement!r}")
        else:
            yield given_that(statement)


def given_that(statement: Boolean, where: Boolean = S.true) -> Fact:
    """A fact for `assume=`, which holds for all values of its subscripts that satisfy `where`.

    >>> from sympy import Ne
    >>> (i, j), X = symbols("i j"), se.Random("X", size=n)
    >>> uncorrelated = se.given_that(Eq(se.Covariance(X[i], X[j]), 0), where=Ne(i, j))
    >>> se.variance(X.mean(), assume=[uncorrelated, Eq(se.Variance(X[i]), sigma**2)])
    sigma**2/n
    """
    statement = in_our_terms(exact(statement))
    sizes = free_names(Tuple(*(size for v in variables_in(statement) for size in v.shape)))
    subscripts = {k for term in unfold(statement).atoms(Indexed) for k in term.indices if k.is_Symbol}
    return Fact(statement, tuple(sorted((subscripts & free_names(statement)) - sizes, key=str)), where)
