"""Values as strings that `sympify` reads back."""

import builtins
import keyword
from collections.abc import Mapping
from typing import Any

import sympy
from flint import fmpz
from sympy import Basic, Eq, Indexed, MatAdd, MatMul, MatrixBase, MatrixSymbol, Piecewise, Symbol, Tuple
from sympy.core.function import AppliedUndef
from sympy.core.relational import Relational
from sympy.logic.boolalg import And, Not, Or
from sympy.printing.str import StrPrinter

from symest.algebra.expr.binders import readable_indices
from symest.algebra.expr.conditions import Finite, Indicator, OnGrid, Whole
from symest.algebra.expr.values import Values
from symest.algebra.numeric.enclosures import Enclosed
from symest.errors import FAULTS
from symest.model.families.family import Family
from symest.results.unevaluated import Unevaluated, plain

_TAKEN = frozenset([*sympy.__all__, *vars(builtins), *keyword.kwlist])


def source_of(value: Any) -> str:
    if isinstance(value, Basic) and not isinstance(value, Mapping):
        value = readable_indices(plain(value) if value.has(Unevaluated) else value)
    return _SourcePrinter()._print(value)


def digits_of(integer: int) -> str:
    """`str` refuses more than 4,300 digits, and is quadratic."""
    return str(integer) if integer.bit_length() < 2000 else str(fmpz(integer))


def _name(name: str, kind: str) -> str:
    return name if name.isascii() and name.isidentifier() and name not in _TAKEN else f"{kind}({name!r})"


def _arguments(law: Family) -> list[Basic]:
    """A function that `sympify` does not know takes no keywords, so `rate=2` is written `Eq(rate, 2)`."""
    return [Eq(Symbol(key), value, evaluate=False) if key else value for key, value in law.written()]


class _SourcePrinter(StrPrinter):
    def _print(self, node: Any, **settings: Any) -> str:
        match node:
            case Basic(is_Rational=True):
                return digits_of(node.p) if node.q == 1 else f"{digits_of(node.p)}/{digits_of(node.q)}"
            case Enclosed():
                return node._sympystr(self)
            case Symbol():
                return _name(node.name, "Symbol")
            case Mapping():
                return "{" + ", ".join(f"{self._print(key)}: {self._print(part)}" for key, part in node.items()) + "}"
            case Indexed():
                return f"IndexedBase({node.base.label.name!r})[{self._listed(node.indices)}]"
            case MatrixSymbol():
                return f"MatrixSymbol({node.name!r}, {self._listed(node.shape)})"
            case MatrixBase():
                return f"Matrix([{', '.join(f'[{self._listed(row)}]' for row in node.tolist())}])"
            case MatMul() | MatAdd():
                # SymPy's own printer works the product out first.
                return ("*" if isinstance(node, MatMul) else " + ").join(self._factor(arg, node) for arg in node.args)
            case Values():
                return self._print(Tuple(*node))
        return self._condition(node) or self._call(node, **settings)

    def _condition(self, node: Any) -> str | None:
        match node:
            case Indicator():
                return f"Piecewise((1, {self._print(node.condition)}), (0, True))"
            case Whole():
                return f"Contains({self._print(node.args[0])}, Integers)"
            case OnGrid():
                value, start, step, stop = node.args
                return (
                    f"Contains({self._print((value - start) / step)}, Range({self._print((stop - start) // step + 1)}))"
                )
            case Finite():
                return f"Abs({self._print(node.args[0])}) < oo"
            case And() | Or() | Not():
                return f"{type(node).__name__}({self._listed(sorted(node.args, key=self._print))})"
            case Relational() if node.rel_op not in ("==", "!="):
                return f"{self._print(node.lhs)} {node.rel_op} {self._print(node.rhs)}"
        return None

    def _call(self, node: Any, **settings: Any) -> str:
        match node:
            case Piecewise():
                return f"Piecewise({self._listed(map(tuple, node.args))})"
            case Tuple() | tuple():
                return f"({self._listed(node)}{',' * (len(node) == 1)})"
            case Family():
                return f"{type(node).__name__}({self._listed(_arguments(node))})"
            case Basic() if isinstance(node, AppliedUndef) or type(node).__module__.startswith("symest."):
                return f"{_name(type(node).__name__, 'Function')}({self._listed(node.args)})"
        try:
            return super()._print(node, **settings)
        except FAULTS:
            return f"{type(node).__name__}({self._listed(node.args)})"

    def _factor(self, part: Basic, whole: Basic) -> str:
        bare = isinstance(whole, MatAdd) or (part.is_Matrix and not part.is_MatAdd and not part.is_MatMul)
        return self._print(part) if bare or part.is_Symbol or part.is_Pow else f"({self._print(part)})"

    def _listed(self, items: Any) -> str:
        return ", ".join(map(self._print, items))

    def _print_Identity(self, node: Basic) -> str:
        return f"Identity({self._listed(node.args)})"

    def _print_ZeroMatrix(self, node: Basic) -> str:
        return f"ZeroMatrix({self._listed(node.args)})"

    def _print_OneMatrix(self, node: Basic) -> str:
        return f"OneMatrix({self._listed(node.args)})"
