"""Pickling that brings an expression back exactly as it was written.

SymPy's own pickles call its constructors again, which turn Eq(a, a) into True and rearrange a Sum.
"""

import io
import pickle
from typing import Any

from sympy import Add, Basic, Function, Integral, Mul, Pow, Product, Sum
from sympy.core.relational import Relational

from symest.algebra.expr.binders import bind


def dumps(value: Any) -> bytes:
    stream = io.BytesIO()
    _Pickler(stream, pickle.HIGHEST_PROTOCOL).dump(value)
    return stream.getvalue()


class _Pickler(pickle.Pickler):
    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, Sum | Product | Integral):
            return bind, (type(value), *value.args)
        if isinstance(value, Add | Mul | Pow | Relational | Function) and not value.is_Matrix:
            return _as_written, (type(value), *value.args)
        return NotImplemented


def _as_written(kind: Any, *args: Basic) -> Basic:
    return kind._from_args(args) if kind in (Add, Mul) else kind(*args, evaluate=False)
