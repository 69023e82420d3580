"""What the named families share: construction, parameter spaces, and moments from other kinds of moment."""

from collections.abc import Callable
from functools import cache, lru_cache
from inspect import Parameter, Signature, signature
from math import comb
from typing import Any, ClassVar, Self

from flint import fmpz
from sympy import Add, Basic, Expr, Ge, Indexed, Le, Mul, Ne, Product, S, Sum, Tuple, log
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.exact import exact
from symest.algebra.expr.sympy_internals import raised
from symest.errors import InvalidQuestion
from symest.model.law import Law

Conditions = tuple[Boolean, ...]

# Most families inherit their constructor.
_signature = cache(signature)


class Family(Law):
    """A law with a name. Its constructor is the user's; `of` takes the args as they are stored."""

    # One name for each arg, as messages call it.
    parameters: ClassVar[tuple[str, ...]] = ()
    # The parameter space in words.
    needs: ClassVar[str] = ""
    __signature__: ClassVar[Signature]

    def __init_subclass__(cls, **options: Any) -> None:
        """Give `help` and editors the family's own arguments."""
        super().__init_subclass__(**options)
        if "named" in _signature(cls.__new__).parameters:
            arguments = [Parameter(name, Parameter.POSITIONAL_OR_KEYWORD) for name in cls.parameters]
            if cls.__new__ is not Family.__new__:
                arguments.append(Parameter("noncentrality", Parameter.KEYWORD_ONLY, default=None))
        else:
            # `unnamed` is there only so that surplus arguments get a message that names the keywords.
            _, *own = _signature(cls.__new__).parameters.values()
            arguments = [each.replace(annotation=each.empty) for each in own if each.name != "unnamed"]
        cls.__signature__ = Signature(arguments)

    def __new__(cls, *values: Any, **named: Any) -> Self:
        rest = cls.parameters[len(values) :]
        if len(values) > len(cls.parameters) or set(named) != set(rest):
            raise InvalidQuestion(f"write {cls.__name__}({', '.join(cls.parameters)})")
        return cls.of(*values, *(named[name] for name in rest))

    @classmethod
    def of(cls, *args: Any) -> Self:
        law = Basic.__new__(cls, *map(parameter, args))
        law._check()
        return law

    def _check(self) -> None:
        if not all(isinstance(arg, Expr) and not arg.is_Matrix for arg in self.args):
            raise InvalidQuestion(f"the parameters of {type(self).__name__} must be numbers or formulas")
        if any(arg.is_number and not arg.is_real and not arg.has(Sum, Product) for arg in self.args):
            raise InvalidQuestion(f"the parameters of {self} must be real and finite")
        if S.false in self.space():
            raise InvalidQuestion(f"{self} is impossible: it needs {self.needs}")

    @property
    def family_name(self) -> str:
        """The name by which the notation knows it."""
        return type(self).__name__

    @property
    def func(self) -> Callable[..., Self]:
        return type(self).of

    def __reduce_ex__(self, protocol: Any) -> tuple[Any, ...]:
        return type(self).of, self.args

    def space(self) -> Conditions:
        """The parameter space, with the conditions that are plainly true left in."""
        return ()

    def conditions(self) -> Conditions:
        return tuple(dict.fromkeys(condition for condition in self.space() if condition is not S.true))

    def centre(self) -> Expr | None:
        """The point about which the law is symmetric, if there is one."""
        return None

    def written(self) -> tuple[tuple[str, Basic], ...]:
        """The arguments as the notation writes them, each after its keyword or the empty string."""
        return tuple(("", arg) for arg in self.args)

    def _sympystr(self, printer: Any) -> str:
        parts = (f"{key}={printer._print(arg)}" if key else printer._print(arg) for key, arg in self.written())
        return f"{self.family_name}({', '.join(parts)})"

    def _latex(self, printer: Any) -> str:
        parts = ((rf"\text{{{key}}} = " if key else "") + printer._print(arg) for key, arg in self.written())
        return rf"\operatorname{{{self.family_name}}}\left({', '.join(parts)}\right)"


class HasNoncentralForm(Family):
    """A family whose constructor also takes a `noncentrality`, and then gives the noncentral law."""

    def __new__(cls, *values: Any, noncentrality: Any = None, **named: Any) -> Any:
        law = super().__new__(cls, *values, **named)
        if noncentrality is None:
            return law
        # The noncentral laws are built on the central ones.
        from symest.model.families.noncentral import NONCENTRAL

        return NONCENTRAL[cls].of(*law.args, noncentrality)


class OnPositives(Family):
    """A law on x > 0."""

    def support(self) -> tuple[Expr, Expr]:
        return S.Zero, S.Infinity

    def contains(self, x: Expr) -> Boolean:
        return x > 0


def parameter(value: Any) -> Basic:
    """The value as an exact expression. A Sequence, for a parameter that varies by draw, gives its general term."""
    return exact(getattr(value, "general_term", value))


def is_row(value: Any) -> bool:
    """Whether a caller has given several values, as the means of a joint law are.

    >>> is_row((0, 1)), is_row(mu)
    (True, False)
    """
    return isinstance(value, tuple | list | Tuple) or getattr(value, "ndim", 0) > 0


def one_of(usage: str, **choices: Any) -> tuple[str, Expr]:
    """The one keyword that was given, with its value."""
    given = [(key, value) for key, value in choices.items() if value is not None]
    if len(given) != 1:
        raise InvalidQuestion(f"write {usage}")
    return given[0][0], parameter(given[0][1])


@lru_cache(maxsize=1 << 10, typed=True)
def positive(expr: Expr, strict: bool = True) -> Conditions:
    """That `expr` is positive, said of its factors where it can be. Known multipliers, such as exposures, are too.

    >>> positive(2 / theta)
    (theta > 0,)
    """
    if expr.is_number:
        return (expr > 0 if strict else expr >= 0,)
    sign, conditions, signed = _by_factors(expr, strict)
    unknown = [base for base, _ in signed if not isinstance(base, Indexed)]
    if not signed and sign > 0:
        return conditions
    if len(unknown) > 1 or (sign < 0 and len(signed) != 1):
        return *conditions, expr > 0 if strict else expr >= 0
    return *conditions, *(sign * base > 0 if excluded else sign * base >= 0 for base, excluded in signed)


def _by_factors(expr: Expr, strict: bool) -> tuple[int, Conditions, list[tuple[Expr, bool]]]:
    """The sign of the constant factors, what the even powers need, and the others with whether they cannot be 0."""
    sign, conditions, signed = 1, [], []
    for factor in Mul.make_args(expr):
        base, exponent = factor.as_base_exp()
        excluded = strict or bool(exponent.is_negative)
        if factor.is_number or (base.is_number and base.is_positive):
            sign *= -1 if factor.is_negative else 1
        elif not exponent.is_even:
            signed.append((base if exponent.is_odd else factor, excluded))
        elif excluded:
            conditions.append(Ne(base, 0))
    return sign, tuple(conditions), signed


def positive_variance(variance: Expr, *others: Expr) -> Conditions:
    """That a variance is positive. One written sigma^2 makes sigma positive, unless sigma is in one of the `others`."""
    elsewhere = frozenset().union(*map(free_names, others))
    squared = [f.base for f in Mul.make_args(variance) if f.is_Pow and f.exp == 2 and f.base.is_Symbol]
    if len(squared) == 1 and squared[0] not in elsewhere:
        return (squared[0] > 0, *positive(variance / squared[0] ** 2))
    return positive(variance)


def probability(p: Expr) -> Conditions:
    """That p lies between 0 and 1."""
    return Ge(p, 0, evaluate=p.is_number), Le(p, 1, evaluate=p.is_number)


def count(m: Expr, least: int = 1) -> Conditions:
    """That m is whole, and at least `least`."""
    return Whole(m), m >= least


def reciprocal_of(expr: Expr) -> Expr | None:
    """theta, for a rate that is 1/theta or n/theta."""
    top, bottom = expr.as_numer_denom()
    return bottom / top if not bottom.is_number and top.is_number else None


def power(base: Expr, exponent: Expr) -> Expr:
    """A power of a positive number, with (1/theta)^a written theta^-a."""
    top, bottom = base.as_numer_denom()
    return raised(bottom, -exponent) if top == 1 else raised(base, exponent)


def logarithm(expr: Expr) -> Expr:
    """The logarithm of a positive number, with log(1/theta) written -log(theta)."""
    top, bottom = expr.as_numer_denom()
    return -log(bottom) if top == 1 else log(expr)


def rising(start: Expr, terms: int) -> Expr:
    """start (start + 1) ..., with so many factors.

    >>> rising(n, 3)
    n*(n + 1)*(n + 2)
    """
    return Mul(*(start + k for k in range(terms)))


def falling(start: Expr, terms: int) -> Expr:
    """start (start - 1) ..., with so many factors.

    >>> falling(n, 2)
    n*(n - 1)
    """
    return Mul(*(start - k for k in range(terms)))


def from_central(mean: Expr, central: Callable[[int], Expr], order: int) -> Expr:
    """A raw moment from the central ones."""
    return Add(mean**order, *(comb(order, k) * central(k) * mean ** (order - k) for k in range(2, order + 1)))


def from_factorial(factorial_moment: Callable[[int], Expr], order: int) -> Expr:
    """A raw moment from the moments E[X (X - 1) ... (X - k + 1)]."""
    return Add(*(int(fmpz.stirling_s2(order, k)) * factorial_moment(k) for k in range(1, order + 1)))
