"""The claim that a statistic is sufficient, complete, ancillary, unbiased or consistent."""

from typing import Any

from sympy import Basic, Tuple
from sympy.core.symbol import Str

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import Predicate
from symest.algebra.expr.exact import exact
from symest.errors import InvalidQuestion
from symest.model.foreign import in_our_terms
from symest.model.quantities import Sufficient, components
from symest.model.variables import unfold, variables_in

# These are about the law of the whole sample. The others compare an estimator with its target.
OF_THE_MODEL = ("minimal sufficient", "sufficient", "complete", "ancillary")
QUALITIES = (*OF_THE_MODEL, "unbiased", "consistent")


class HasQuality(Predicate):
    """The claim that a statistic, or a tuple of them, has a quality for a target.

    The quality is "sufficient", "minimal sufficient", "complete", "ancillary", "unbiased" or "consistent". The
    `samples` are those in the statistic unless they are listed, and the `known` parameters are not estimated.

    >>> X = se.Sample("X", se.Poisson(theta), size=n)
    >>> se.prove(se.HasQuality(X.sum(), "sufficient", theta)).status
    'proved'
    """

    def __new__(cls, statistic: Any, quality: Any, target: Any, samples: Any = None, known: Any = ()) -> Any:
        statistic, target, quality = _formulas(statistic), _formulas(target), str(quality)
        if quality not in QUALITIES:
            raise InvalidQuestion(f"the quality is one of {', '.join(QUALITIES)}, not {quality:.40}")
        if quality not in OF_THE_MODEL and len(components(statistic)) != len(components(target)):
            raise InvalidQuestion("an estimator has one member for each member of its target")
        if quality in OF_THE_MODEL and not isinstance(target, Sufficient):
            samples = sorted(variables_in(unfold(statistic)), key=str) if samples is None else samples
            target = Sufficient(samples, *components(target), known=known)
        return Basic.__new__(cls, statistic, Str(quality), target)

    @property
    def statistic(self) -> Basic:
        return self.args[0]

    @property
    def quality(self) -> str:
        return self.args[1].name

    @property
    def model(self) -> Sufficient:
        """For a quality of the model, the quantity that names its samples, its target and what is known."""
        return self.args[2]

    @property
    def target(self) -> Basic:
        return self.model.target if self.quality in OF_THE_MODEL else self.args[2]

    @property
    def in_words(self) -> tuple[str | Basic, ...]:
        """The claim, as formulas and words in turn."""
        known = sorted(free_names(self.model.args[2]), key=str) if self.quality in OF_THE_MODEL else []
        given = (" when ", known[0] if len(known) == 1 else Tuple(*known), " is known") if known else ()
        return (self.statistic, f" is {self.quality} for ", self.target, *given)


def _formulas(given: Any) -> Basic:
    return Tuple(*map(_formulas, given)) if isinstance(given, tuple | list) else in_our_terms(exact(given))
