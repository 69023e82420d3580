"""A statistic written as a function of a few independent variables whose laws are known: its parts."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Integral, Mul, Piecewise, S, Sum, Symbol, Tuple
from sympy.core.relational import Relational

from symest.algebra.calculus.branching import Case, Convergent, NoClosedForm
from symest.algebra.expr.binders import bind, free_names, fresh_name, rebuild
from symest.algebra.expr.conditions import Indicator
from symest.model.families import Family, Normal
from symest.model.law import Law
from symest.results.records import Result
from symest.results.steps import Text
from symest.sampling.worked_ranks import RankedPart


class Understood(NoClosedForm):
    """A way has found out why there is no closed form, which says more than the failures of the other ways."""


class Introduced(NamedTuple):
    """For the steps: `symbol` stands for `meaning`, a function of the draws, and has `law` for `reason`."""

    symbol: Symbol
    meaning: Expr
    law: Law
    reason: Text | None  # None where there is nothing to say
    rank: RankedPart | None = None


class InnerMean(NamedTuple):
    """For the steps: with the other parts held fixed, `function` has the mean `value` over the law of `symbol`."""

    function: Expr
    symbol: Symbol
    value: Expr


class Told(NamedTuple):
    """For the steps: a sentence. A law among its fillers is put in words."""

    template: str
    fillers: tuple[Any, ...]
    random: bool  # whether the parts in it stand for random variables, and not for their values
    is_aside: bool = False  # whether it is said only once, and only where all the parts in it are used


@dataclass
class LawSetting:
    """What one run through a question has to hand."""

    case: Case
    ask: Callable[[Basic], Result]
    taken: set[str]  # the names that a part cannot have
    by_limit: bool = False  # whether a statistic that is undefined at an end of the support takes its limit there
    open_ended: bool = False  # whether a convergent integral or series may stand in the answer
    by_joint_density: bool = False  # whether two order statistics are taken by their joint density

    def symbol(self, letters: str, capital: bool = True) -> Symbol:
        """A new symbol, whose name is taken from now on."""
        name = self.unused(letters, capital)
        self.taken.add(name)
        return Symbol(name)

    def unused(self, letters: str, capital: bool = True) -> str:
        """The first of the letters that is not taken, or else a numbered one. With `capital`, nor is its capital."""
        return fresh_name(letters, self.taken | {name.lower() for name in self.taken} if capital else self.taken)

    def remark(self, template: str, *fillers: Any, random: bool = False) -> None:
        self.case.trail.append(Told(template, fillers, random))

    def apart(self) -> "LawSetting":
        """A setting for a side calculation, which leaves nothing in the trail."""
        return replace(self, case=replace(self.case, trail=[]), taken=set(self.taken))

    def first_of(self, *attempts: Callable[[], Any]) -> Any:
        """The result of the first attempt that finds a closed form. The others leave no trace."""
        trail, length, taken = self.case.trail, len(self.case.trail), set(self.taken)
        errors = []
        for attempt in attempts:
            try:
                return attempt()
            except NoClosedForm as error:
                errors.append(error)
                del trail[length:]
                self.taken &= taken
        raise next((error for error in errors if isinstance(error, Convergent | Understood)), errors[0])


@dataclass
class Parts:
    """The joint density of the symbols is `weight` times the product of the densities of their `laws`."""

    setting: LawSetting
    laws: dict[Symbol, Law] = field(default_factory=dict)
    cdfs: dict[Symbol, Callable[[], Expr]] = field(default_factory=dict)
    weight: Expr = S.One
    subject: Expr = S.One  # the function whose expectation is being taken
    iterable: bool = True  # whether a multiple integral over these parts is worth trying
    absorbed: bool = False  # whether a weight has been moved into the function that is averaged
    stands_for: dict[Basic, Basic] = field(default_factory=dict)  # the statistic behind a function of the parts

    @property
    def case(self) -> Case:
        return self.setting.case

    @property
    def has_true_laws(self) -> bool:
        """Whether the parts are independent with their `laws`. Otherwise those laws only stand in for the joint one."""
        return self.weight == 1 and not self.absorbed

    def without_weight(self) -> "Parts":
        """The parts for a function that has the weight as a factor."""
        return replace(self, weight=S.One, absorbed=not self.has_true_laws)

    def add(
        self,
        law: Law,
        meaning: Expr,
        reason: Text | None = None,
        letters: str = "wvuyx",
        rank: Callable[[Symbol], RankedPart] | None = None,
    ) -> Symbol:
        """A new part. Its meaning may mention earlier ones."""
        if reason is not None and isinstance(law, Normal):
            # A combination of normal variables is a constant where all its weights are 0.
            self.case.nonzero(law.variance)
        symbol = self.setting.symbol(letters, capital=reason is not None)
        self.laws[symbol] = law
        self.case.trail.append(Introduced(symbol, meaning, law, reason, rank and rank(symbol)))
        return symbol

    def among(self, expr: Basic) -> list[Symbol]:
        names = free_names(expr)
        return [symbol for symbol in self.laws if symbol in names]

    def inside(self, symbols: Iterable[Symbol]) -> Case:
        """The case with these parts in their supports."""
        case = self.case
        for symbol in symbols:
            law = self.laws[symbol]
            case = case.given(law.contains(symbol)) if law.discrete else case.within(symbol, *law.support())
        return case

    def tell_joint_law(self, opening: str) -> None:
        names = self.among(self.weight)
        if not names:
            return
        joint = self.weight * Mul(*(self.laws[name].density(name) for name in names))
        kind = "mass" if all(self.laws[name].discrete for name in names) else "density"
        self.setting.remark(f"{opening} {{}}.", names[0] if len(names) == 1 else Tuple(*names), random=True)
        self.setting.remark(f"Its {kind} at {{}} is {{}}.", names[0] if len(names) == 1 else Tuple(*names), joint)

    def tell_inner(self, function: Expr, x: Symbol, value: Expr) -> None:
        """Tell the mean of a function under the law of x. Under a stand-in law it is only a sum or an integral."""
        law = self.laws[x]
        if self.has_true_laws:
            self.case.trail.append(InnerMean(function, x, value))
        elif isinstance(law, Family) and getattr(law, "step", 1) == 1:
            constant, varying = law.density(x).as_independent(x, as_Add=False)
            written = bind(Sum if law.discrete else Integral, function * varying, (x, *law.support()))
            self.setting.remark("Taking {} first, {} = {}.", x, written, value / constant)

    def simplified(self, expr: Basic) -> Basic:
        """The expression simplified, with the parts in their supports."""
        return simplified(expr, self.inside(self.among(expr)))

    def under(self, case: Case) -> "Parts":
        """The same parts in a narrower case."""
        return replace(self, setting=replace(self.setting, case=case))


def simplified(expr: Basic, case: Case) -> Basic:
    """The expression factored, with each relation free of factors of known sign, and a joint event as a product."""
    if isinstance(expr, Relational):
        factors = Mul.make_args(simplified(expr.lhs - expr.rhs, case))
        signs = [case.domain.sign(factor) for factor in factors]
        return expr.func(Mul(*(sign or factor for factor, sign in zip(factors, signs, strict=True))), 0)
    if isinstance(expr, Indicator) and isinstance(expr.condition, And):
        return Mul(*(simplified(Indicator(clause), case) for clause in expr.condition.args))
    if isinstance(expr, Expr) and not expr.has(Indicator, Piecewise):
        return case.factored(expr)
    return rebuild(expr, [simplified(arg, case) for arg in expr.args])
