"""How a quantity is declared. Its notation, its Python names and its signature all follow from its class."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from inspect import Parameter, Signature
from typing import Any, ClassVar, Literal

from sympy import Basic, Dummy, Expr, Function, Symbol
from sympy.core.symbol import Str
from sympy.logic.boolalg import Boolean

from symest.algebra.expr import bases
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.foreign import in_our_terms
from symest.model.law import PrintedAsCall
from symest.model.sequences import Sequence
from symest.model.specialise import specialise
from symest.model.variables import Definition, Variable, names_within

ArgumentKind = Literal[
    "statistic",  # a function of the draws
    "event",  # a condition on the draws
    "constant",  # a formula with no draw in it
    "order",  # a whole number from 1 to MAX_ORDER
    "formula",  # any formula, which may hold other quantities
    "equation",  # A = B, kept as it is written
    "condition",  # a relation, or And, Or and Not of relations
    "unknown",  # the name of a constant
    "parameters",  # parameters, or functions of them
    "word",  # one of the argument's `choices`
]
MAX_ORDER = 100

# Every quantity that a user can ask for, by its name in the notation.
QUANTITIES: dict[str, type["Quantity"]] = {}


@dataclass
class Argument:
    """One argument of a quantity, declared as an attribute of its class, through which its value is then read.

    With `many` it takes one or more values. A `keyword` must be named in a call, as in `side=upper`.
    """

    kind: ArgumentKind
    default: Any = Parameter.empty
    many: bool = False
    keyword: bool = False
    choices: tuple[str, ...] = ()
    shown_as: str = ""  # its name in Python, where that is not the attribute's
    attribute: str = field(init=False)

    def __set_name__(self, owner: type, attribute: str) -> None:
        self.attribute = attribute

    def __get__(self, quantity: "Quantity | None", owner: type) -> Any:
        return self if quantity is None else quantity.value_of(self)

    @property
    def name(self) -> str:
        return self.shown_as or self.attribute

    @property
    def required(self) -> bool:
        return self.default is Parameter.empty

    def parameter(self) -> Parameter:
        """The argument as a parameter of a Python signature."""
        if self.many:
            return Parameter(self.name, Parameter.VAR_POSITIONAL)
        kind = Parameter.KEYWORD_ONLY if self.keyword else Parameter.POSITIONAL_OR_KEYWORD
        return Parameter(self.name, kind, default=self.default)

    def stored(self, value: Any) -> Basic:
        """A caller's value as an arg of an expression. A word may be in any letter case."""
        if isinstance(value, Sequence) and self.kind == "unknown" and value.term.is_Indexed:
            return value.term.base
        if isinstance(value, Sequence):
            raise InvalidQuestion(f"{self.name} must be one value, such as X.mean() or X[1], not a whole sample")
        if self.kind != "word":
            return in_our_terms(exact(value))
        for choice in self.choices:
            if choice.lower() == str(value).lower():
                return Str(choice)
        raise InvalidQuestion(f"{self.name} is one of {', '.join(self.choices)}, not {value!s:.40}")


class Quantity(PrintedAsCall, bases.Expr):
    """An unevaluated quantity: an ordinary SymPy expression, which `.doit()` evaluates.

    A subclass that gives a `function` is public. The notation knows it by `written`, which defaults to the name of
    the class; Python has the class, and a function of that name which computes it. A `standard` name is one that
    texts use too, so a problem cannot define it as a function of its own.
    """

    is_commutative = True
    is_number = False

    function: ClassVar[str] = ""
    written: ClassVar[str] = ""
    standard: ClassVar[bool] = False
    arguments: ClassVar[tuple[Argument, ...]] = ()
    # Whether the quantities in its args are left for its own method, in place of being worked out first.
    defers_inner: ClassVar[bool] = False
    __signature__: ClassVar[Signature]

    def __init_subclass__(cls, function: str = "", written: str = "", standard: bool = False) -> None:
        super().__init_subclass__()
        declared = {
            name: value
            for parent in reversed(cls.__mro__)
            for name, value in vars(parent).items()
            if isinstance(value, Argument)
        }
        cls.arguments = tuple(declared.values())
        cls.function, cls.written, cls.standard = function, written or cls.__name__, standard
        cls.__signature__ = Signature(sorted(cls.parameters(), key=lambda parameter: parameter.kind))
        if function:
            QUANTITIES[cls.written] = cls

    @classmethod
    def parameters(cls) -> list[Parameter]:
        """The parameters of the class's Python signature."""
        return [argument.parameter() for argument in cls.arguments]

    @classmethod
    def bound(cls, args: tuple[Any, ...], keywords: dict[str, Any]) -> dict[str, Any]:
        """The arguments of a call by name, with the defaults of those that it leaves out."""
        try:
            call = cls.__signature__.bind(*args, **keywords)
        except TypeError as error:
            raise TypeError(f"{cls.__name__}{cls.__signature__}: {error}") from None
        call.apply_defaults()
        return call.arguments

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        if keywords or len(args) != len(cls.arguments):
            args = tuple(cls.bound(args, keywords).values())
        return Expr.__new__(cls, *(argument.stored(arg) for argument, arg in zip(cls.arguments, args, strict=True)))

    def value_of(self, argument: Argument) -> Any:
        """The value that this quantity has for one of its arguments."""
        return next(arg for arg, own in zip(self.args, self.arguments, strict=False) if own is argument)

    def unknowns(self) -> frozenset[Symbol]:
        """The names that must stay symbolic while this is worked out, even where a value is given for them."""
        return frozenset()

    def is_statistic(self) -> bool:
        """Whether the value depends on the draws."""
        return any(map(is_random, self.args))

    @property
    def free_symbols(self) -> set[Basic]:
        """Its names, with the parameters and sizes of its samples, so that `diff` and `solve` see them."""
        return super().free_symbols | names_within(self)

    def _eval_subs(self, old: Basic, new: Basic) -> Basic | None:
        """A parameter is replaced in the laws too. Outside a quantity it is not, since there the draws are data."""
        return specialise(self, {old: new}) if type(old) in (Symbol, Dummy) else None

    def _xreplace(self, rule: Mapping[Basic, Basic]) -> tuple[Basic, bool]:
        # A simultaneous `subs` puts Dummies in, and takes them out again by `xreplace`.
        dummies = {name: rule[name] for name in names_within(self) if type(name) is Dummy and name in rule}
        if self in rule or not dummies:
            return super()._xreplace(rule)
        others = {key: value for key, value in rule.items() if key not in dummies}
        return specialise(self, dummies).xreplace(others), True

    def _pretty(self, printer: Any) -> Any:
        """As a call. SymPy's printer goes by class name, and would mistake our Limit for its own."""
        return printer._print(Function(type(self).__name__)(*self.args))

    def doit(self, **hints: Any) -> Any:
        """The value of the quantity."""
        from symest.evaluate.bare import value_of

        return value_of(self)


def is_event(expr: Any) -> bool:
    """Whether `expr` is a condition. A Symbol is a Boolean to SymPy, but not an event.

    >>> x = Symbol("x")
    >>> is_event(x > 0), is_event(x)
    (True, False)
    """
    return isinstance(expr, Boolean | bool) and not isinstance(expr, Symbol)


@lru_cache(maxsize=1 << 14)
def is_random(expr: Basic) -> bool:
    """Whether `expr` depends on the draws: X[1] and MLE(p) do, and E(X[1]) does not.

    >>> X = se.Random("X")
    >>> is_random(X + 1), is_random(se.Expectation(X))
    (True, False)
    """
    if isinstance(expr, Variable | Definition):
        return isinstance(expr, Variable) or is_random(expr.body)
    if isinstance(expr, Quantity):
        return expr.is_statistic()
    return any(map(is_random, expr.args))


@lru_cache(maxsize=1 << 14)
def has_quantity(expr: Basic) -> bool:
    """Whether `expr` holds a quantity, in itself or in the definition of one of its names.

    >>> has_quantity(1 + se.Expectation(se.Random("X")))
    True
    """
    if isinstance(expr, Definition):
        return has_quantity(expr.body)
    return isinstance(expr, Quantity) or any(map(has_quantity, expr.args))
