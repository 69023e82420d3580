"""Tests of hypotheses, their p-values and their power, and the analysis of variance."""

from typing import Any

from sympy import Rational, Symbol

from symest.algebra.expr.binders import free_names
from symest.errors import InvalidQuestion
from symest.model.quantities.base import Argument, is_event, is_random
from symest.model.quantities.estimation import Estimation, Information
from symest.model.variables import variables_in

USUAL_LEVEL = Rational(5, 100)
METHODS = ("exact", "Wald", "score", "LR", "Pearson")


class Testing(Estimation):
    """Something about the test of a null hypothesis, which is its `target`, against an `alternative`."""

    target = Argument("condition", shown_as="null")
    alternative = Argument("condition", default=None)
    method: Any  # each kind declares its own, last among its arguments
    # Where a problem has data, its unobserved variables are left out.
    from_observed = True

    def __new__(cls, *args: Any, **keywords: Any) -> Any:
        quantity = super().__new__(cls, *args, **keywords)
        for hypothesis in (quantity.target, quantity.alternative):
            if hypothesis is not None and (not is_event(hypothesis) or is_random(hypothesis)):
                raise InvalidQuestion("a hypothesis is a condition on the parameters, such as mu = 20 or p <= 1/2")
        return quantity

    def unknowns(self) -> frozenset[Symbol]:
        """As for an estimator. A count, such as the size of a population, is one if the null is about nothing else."""
        usual, named = super().unknowns(), free_names(self.target)
        laws = (variable.law for variable in variables_in(self.args[0]) if variable.law is not None)
        counts = {count for law in laws for count in law.counts()}
        return usual if usual & named else usual | (counts & named) - self.known


class Test(Testing, function="test"):
    """The test of `null` against `alternative`, as a TestOutcome. The alternative defaults to "not null".

    It is exact unless a large-sample `method` is named, and it is not randomised.

    >>> from sympy import Eq
    >>> outcome = se.test(se.Sample("X", se.Binomial(10, p)), Eq(p, 0.5), p > 0.5, data=[9])
    >>> outcome.region, outcome.p_value, outcome.rejects
    (X >= 9, 11/1024, True)
    """

    level = Argument("constant", default=USUAL_LEVEL)
    method = Argument("word", default="exact", keyword=True, choices=METHODS)
    __test__ = False  # pytest would collect it from any module that imports it


class PValue(Testing, function="p_value"):
    """The p-value of the test of `null` against `alternative`.

    >>> se.p_value(se.Sample("X", se.Uniform(0, theta), size=n), theta >= 4, data=[1, 2])
    1/4
    """

    method = Argument("word", default="exact", keyword=True, choices=METHODS)


class Power(Testing, Information, function="power"):
    """The chance that the test of `null` against `alternative` rejects, as a function of the true parameters.

    >>> se.power(se.Sample("X", se.Binomial(5, p)), p <= 0.5)
    p**5
    """

    level = Argument("constant", default=USUAL_LEVEL)
    method = Argument("word", default="exact", keyword=True, choices=METHODS)
    from_observed = False


class ANOVA(Estimation, function="anova"):
    """The analysis of variance of a normal linear model, as an AnovaTable.

    >>> A, B = (se.Sample(name, se.Normal(mean, sd=sigma), size=2) for name, mean in (("A", mu), ("B", theta)))
    >>> se.anova([A, B], data={A: [1, 3], B: [5, 7]}).rows[0].f
    8
    """
