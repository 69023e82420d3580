"""The joint prior of a question: its parameters, the range of each, and the logarithm of its kernel."""

from collections.abc import Iterator
from functools import cached_property

from sympy import Add, Basic, Expr, Max, Min, S, Symbol, Tuple, factor, log, sqrt
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.algebra.univariate.span import Span
from symest.errors import DoesNotExist, InvalidQuestion, Undecided
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.model.law import Law
from symest.model.priors import Dirichlet, Flat, Improper, Jeffreys, Proportional
from symest.model.quantities import Estimation, Fisher, Known, components
from symest.results.records import Question
from symest.results.steps import Remark, Step, listing, say


def priors_in_use(quantity: Estimation) -> dict[Basic, Law]:
    """The priors of the unknowns, and those of the hyperparameters that these mention."""
    names, used = quantity.unknowns(), {}
    for _ in quantity.priors:
        used = {key: law for key, law in quantity.priors.items() if mentions(key, names)}
        names |= free_names(Tuple(*used.values())) - quantity.known
    return used


class JointPrior:
    def __init__(self, question: Question, record: LikelihoodRecord) -> None:
        self.question, self.record = question, record
        quantity = question.quantity
        self.laws = priors_in_use(quantity)
        self.names: tuple[Symbol, ...] = tuple(name for key in self.laws for name in components(key))
        if not mentions(quantity.target, self.names):
            raise InvalidQuestion(f"{quantity.written} needs a prior for a parameter of its argument")
        if without := quantity.unknowns() - set(self.names):
            rest = ", ".join(sorted(map(str, without)))
            raise Undecided(f"there is no prior for {rest}; give one, or name it after a bar to take it as known")
        if quantity.known & set(self.names):
            raise Undecided("a part of a joint prior cannot be taken as known")
        self._require_an_order()
        stated = (*record.given, *(c for law in self.laws.values() for c in law.conditions()))
        self.fixed = tuple(c for c in stated if not mentions(c, self.names))
        self.space = tuple(c for c in (*record.space, *stated) if mentions(c, self.names))
        inside = Domain([*self.fixed, *self.inside])
        for condition in self.space:
            if not (inside.holds(condition) or inside.holds(getattr(condition, "weak", condition))):
                names = ", ".join(str(name) for name in self.names if mentions(condition, [name]))
                raise Undecided(
                    f"the prior gives weight to values of {names} that the model or the assumptions rule out"
                )

    def _require_an_order(self) -> None:
        left = dict(self.laws)
        while left:
            pending = free_names(Tuple(*left))
            if not (ready := [key for key, law in left.items() if not mentions(law, pending)]):
                raise InvalidQuestion("the priors depend on each other in a circle")
            left = {key: law for key, law in left.items() if key not in ready}

    @property
    def is_proper(self) -> bool:
        """Whether every prior is known to have total 1."""
        return not any(isinstance(law, Improper) for law in self.laws.values())

    @cached_property
    def spans(self) -> dict[Symbol, Span]:
        """The range of each parameter. An improper prior keeps to what the model and the assumptions allow."""
        spans = {}
        for key, law in self.laws.items():
            if isinstance(law, Dirichlet) and len(components(key)) != law.dimension:
                raise InvalidQuestion("Dirichlet needs a weight for each of its parameters")
            for name in components(key):
                ends = (S.Zero, S.One) if isinstance(law, Dirichlet) else law.support()
                if mentions(Tuple(*ends), self.names):
                    raise Undecided(f"the range of {name} depends on another parameter")
                spans[name] = self._narrowed(name, *ends) if isinstance(law, Improper) else Span(name, *ends)
        return spans

    def _narrowed(self, name: Symbol, low: Expr, high: Expr) -> Span:
        others = set(self.names) - {name}
        own = [c for c in self.space if not mentions(c, others)]
        lower, upper = ([bound.value for bound in side] for side in Domain([*self.fixed, *own]).bounds(name))
        return tightest(name, [low, *lower], [high, *upper], Domain(self.fixed))

    @cached_property
    def inside(self) -> tuple[Boolean, ...]:
        """The conditions that hold wherever the prior has weight."""
        conditions = [law.contains(key) for key, law in self.laws.items() if not isinstance(law, Improper)]
        discrete = [key for key, law in self.laws.items() if law.discrete]
        return (*conditions, *(span.condition for name, span in self.spans.items() if name not in discrete))

    @cached_property
    def log(self) -> Expr:
        """The logarithm of the joint density, up to a constant."""
        return Add(*(self._log_of(key, law) for key, law in self.laws.items()))

    def _log_of(self, key: Basic, law: Law) -> Expr:
        if isinstance(law, Jeffreys):
            return log(self._information(key)[1]) / 2
        if isinstance(law, Proportional):
            inside = Domain([*self.fixed, *self.inside])
            if inside.is_nonpositive(law.density(key)):
                raise InvalidQuestion(f"the prior of {key} must be positive")
            if not inside.is_nonnegative(law.density(key)):
                raise Undecided(f"the prior of {key} could not be shown to be positive throughout its range")
        return law.log_density(key)

    def _information(self, key: Basic) -> tuple[Expr, Expr]:
        """The information about these parameters, or its determinant, and the factor of it that holds them."""
        quantity, own = self.question.quantity, components(key)
        if not set(own) <= quantity.unknowns():
            raise Undecided("Jeffreys' prior is for a parameter of the likelihood")
        others = [name for name in self.names if name not in own]
        try:
            found = self.question.ask(Fisher(quantity.args[0], key, Known(*quantity.args[2], *others)))
        except DoesNotExist as reason:
            raise Undecided(f"Jeffreys' prior needs the information, but {reason.message}; use Proportional") from None
        domain = Domain([*self.fixed, *self.inside])
        if not all(map(domain.holds, found.conditions)):
            raise Undecided("the information has its formula only for some values")
        whole = found.value.det() if found.value.is_Matrix else found.value
        part = factor(whole).as_independent(*own, as_Add=False)[1]
        part = -part if domain.is_negative(part) else part
        if mentions(part, others) or not domain.is_positive(part):
            raise Undecided("the information does not separate by parameter; give Jeffreys' prior for all on one line")
        return whole, tidy(part, domain)

    def steps(self) -> Iterator[Step]:
        for key, law in self.laws.items():
            if isinstance(law, Jeffreys):
                whole, part = self._information(key)
                root = Domain([*self.fixed, *self.inside]).refine(sqrt(part))
                what = "The determinant of the information" if isinstance(key, Tuple) else "The Fisher information"
                text = "{} about {} is {}. Jeffreys' prior is proportional to its square root, so to {}."
                yield Remark(say(text, what, listing(components(key)), whole, root), again="")
            elif isinstance(law, Flat):
                yield Remark(say("The prior density of {} is constant.", key), again="")


def tightest(name: Symbol, lows: list[Expr], highs: list[Expr], domain: Domain) -> Span:
    """The span above all the lows and below all the highs. The first of each may be infinite."""

    def end(kind: type, side: list[Expr]) -> Expr:
        finite = list(dict.fromkeys(value for value in side if not value.is_infinite))
        return domain.refine(kind(*finite, evaluate=False)) if finite else side[0]

    return Span(name, end(Max, lows), end(Min, highs))
