"""Unevaluated quantities as a caller holds them: with the parameters of their laws in SymPy's sight.

A draw keeps its law out of its args, so `has` does not find p in E(X) for a Bernoulli(p) draw. `solve`, `integrate` and
`limit` would then take E(X) for a constant, and be wrong.
"""

from collections.abc import Mapping
from typing import Any

from sympy import Basic, Symbol, default_sort_key

from symest.algebra.expr.binders import rebuild
from symest.algebra.expr.exact import Wrapper
from symest.algebra.expr.values import Label
from symest.errors import Undecided
from symest.model.quantities import Quantity, has_quantity
from symest.model.specialise import specialise
from symest.model.variables import names_within, variables_in


class WithParameters(Wrapper):
    """A quantity, followed in the args by its constants, with those of its laws and sizes."""

    is_commutative = True
    is_number = False
    is_Function = True  # `solve` takes any other node for a constant

    def __new__(cls, quantity: Basic, *names: Basic) -> Any:
        """The `names` are found anew, so that SymPy may rebuild this from any args."""
        if not isinstance(quantity, Quantity) or not (constants := _constants(quantity)):
            return quantity
        return Wrapper.__new__(cls, quantity, *constants)

    def __getattr__(self, name: str) -> Any:
        """The quantity's own attributes, such as `statistic`."""
        if name.startswith("_"):
            raise AttributeError(name)
        return getattr(self.args[0], name)

    def doit(self, **hints: Any) -> Any:
        return with_parameters(self.args[0].doit())

    def _eval_subs(self, old: Basic, new: Basic) -> Basic:
        """`solve` puts a constant in place of each part that it cannot invert, so the bare quantity is kept."""
        return self if old == self.args[0] else WithParameters(self.args[0]._subs(old, new))

    def _xreplace(self, rule: Mapping[Basic, Basic]) -> tuple[Basic, bool]:
        if self in rule:
            return rule[self], True
        names = {name: rule[name] for name in self.free_symbols if name in rule and not isinstance(name, Label)}
        replaced = specialise(self.args[0], names) if names else self.args[0].xreplace(rule)
        return (self, False) if replaced == self.args[0] else (WithParameters(replaced), True)

    def _refuse(self, *args: Any, **keywords: Any) -> Any:
        raise Undecided(f"SymPy cannot expand {self} before it is worked out: call .doit() first, or use se.limit")

    _eval_as_leading_term = _eval_nseries = _refuse

    def sort_key(self, order: Any = None) -> Any:
        return self.args[0].sort_key(order)

    def _printed(self, printer: Any) -> Any:
        return printer._print(self.args[0])

    _sympystr = _sympyrepr = _latex = _pretty = _printed


def _constants(quantity: Quantity) -> list[Symbol]:
    return sorted((name for name in names_within(quantity) if not isinstance(name, Label)), key=default_sort_key)


def with_parameters(found: Any) -> Any:
    """A value, with the parameters of each quantity that is left in it in SymPy's sight.

    >>> se.expectation(abs(se.Sample("X", se.Moments(mu, sigma**2)))).has(sigma)
    True
    """
    if not isinstance(found, Basic) or not variables_in(found) or not has_quantity(found):
        return found
    if isinstance(found, Quantity):
        return WithParameters(found)
    return found if getattr(found, "is_Matrix", False) else rebuild(found, map(with_parameters, found.args))


class Twin(type):
    """The type of a quantity's public class, whose one base is the engine's class for it."""

    def __call__(cls, *args: Any, **keywords: Any) -> Any:
        return WithParameters(cls.__bases__[0](*args, **keywords))

    def __instancecheck__(cls, instance: Any) -> bool:
        return isinstance(instance.args[0] if isinstance(instance, WithParameters) else instance, cls.__bases__[0])


def twin(kind: type[Quantity]) -> type:
    """The public class of a quantity, such as `Expectation` beside the function `expectation`."""
    return Twin(kind.__name__, (kind,), {"__doc__": kind.__doc__, "__module__": "symest"})
