"""Pickling that brings an expression back exactly as it was written, and a record with its steps.

SymPy's own pickles call its constructors again, which turn Eq(a, a) into True and rearrange a Sum.
"""

import io
import pickle
from functools import cache, partial
from inspect import getfullargspec
from typing import Any, Self

from sympy import Add, Basic, Function, Integral, Mul, Pow, Product, Sum
from sympy.core.relational import Relational

from symest.algebra.expr.binders import bind
from symest.algebra.expr.sympy_internals import with_args_in_order
from symest.model.families.family import Family


class Explained:
    """A record whose `steps` come from its `explain` when they are first read.

    An explanation cannot leave its process, so `pickle` has the steps worked out first, and keeps those.
    """

    def read_steps(self) -> None:
        """Work out the steps, if that is still to be done."""
        getattr(self, "steps")  # noqa: B009

    def __copy__(self) -> Self:
        """A copy with its steps read. Without this, `copy` would go through a pickle."""
        self.read_steps()
        other = object.__new__(type(self))
        vars(other).update(vars(self))
        return other

    def __reduce__(self) -> tuple[Any, ...]:
        self.read_steps()
        return pickle.loads, (dumps(self),)


def dumps(value: Any) -> bytes:
    """The pickle of `value`. Its records keep only the steps that have been read, so that it is quick to make.

    >>> str(pickle.loads(dumps(Eq(n, n, evaluate=False))))
    'Eq(n, n)'
    """
    stream = io.BytesIO()
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Explained):
            state = dict(value.__dict__)
            if "explain" in state:
                state["explain"] = partial(tuple, state.get("steps", ()))
            state.pop("derivation", None)
            return object.__new__, (type(value),), state
        if not isinstance(value, Basic) or not value.args:
            return NotImplemented
        if isinstance(value, Family):
            return Basic.__new__, (type(value), *value.args)  # its parameters have been checked
        if isinstance(value, (Sum, Product, Integral)):
            return bind, (type(value), *value.args)
        if isinstance(value, (Add, Mul, Pow, Relational, Function)) and not value.is_Matrix:
            return _as_written, (type(value), *value.args)
        return NotImplemented


def _as_written(kind: Any, *args: Basic) -> Basic:
    if kind in (Add, Mul):
        return with_args_in_order(kind, args)
    # A function with a constructor of its own, such as betainc_regularized, may not take `evaluate`.
    return Function.__new__(kind, *args, evaluate=False) if _is_special(kind) else kind(*args, evaluate=False)


@cache
def _is_special(kind: type) -> bool:
    return issubclass(kind, Function) and getfullargspec(kind.__new__).varkw is None
