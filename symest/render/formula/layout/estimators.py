"""Estimators by their names, as θ̂ for MLE(θ), where the problem's conventions give them one."""

from collections.abc import Callable, Hashable, Iterator
from typing import Any

from sympy import Basic, Function, IndexedBase, MatrixSymbol, S, Symbol, Tuple

from symest.algebra.expr.binders import nodes_of, rebuild
from symest.model.quantities import (
    CRLB,
    MLE,
    OLS,
    PDF,
    UMVUE,
    WLS,
    Argmin,
    AsymptoticVar,
    Bayes,
    Cumulant,
    Estimation,
    Fisher,
    Likelihood,
    LogLikelihood,
    MoM,
    Quantity,
    Score,
    Solve,
    components,
)
from symest.model.quantities.decisions import MAP, Sup
from symest.model.quantities.generating import MGF
from symest.model.quantities.quantiles import Least
from symest.render.formula.boxes import Box, Fence, Glyph, Level, Prose, Row, Scripts, Sign, call, joined, raised
from symest.render.formula.conventions import current
from symest.render.formula.layout.core import box_of, named
from symest.render.formula.layout.functions import derivative_box, operated
from symest.render.formula.layout.testing import name_of_p_value

NAMED = (MLE, MoM, OLS, WLS, UMVUE, Bayes, MAP)
_PLAIN_WORDS = {
    "CI": "confidence interval", "Prediction": "prediction interval", "Credible": "credible interval",
    "Sufficient": "sufficient statistic",
    "PValue": "p-value", "Power": "power", "BayesRisk": "Bayes risk",
}  # fmt: skip


def estimator_key(estimator: Estimation, parameter: Basic) -> Hashable:
    """What tells this estimator of the parameter from any other."""
    return type(estimator).__name__, parameter, estimator.known, tuple(estimator.options.items())


def parameters_of(estimator: Estimation) -> Iterator[tuple[Basic, Basic]]:
    """Each part of the target as a parameter and its power, or else as itself to the power 1.

    The posterior mean of σ² is not the square of that of σ, so only the invariant estimators pass through a power.
    """
    for part in components(estimator.target):
        base, power = part.args if part.is_Pow else (part, S.One)
        passes = power == 1 or (power.is_Integer and power > 0 and not isinstance(estimator, UMVUE | Bayes | MAP))
        yield (base, power) if isinstance(base, Symbol | MatrixSymbol | IndexedBase) and passes else (part, S.One)


def of_parameter(estimator: Estimation, target: Basic) -> Basic:
    """The same kind of estimator, of another target."""
    return rebuild(estimator, (estimator.args[0], target, *estimator.args[2:]))


def in_plain_words(subject: Any) -> Box | None:
    """What a worked solution calls a result whose name in the notation no textbook uses; None for any other."""
    if not current().is_worked or not isinstance(subject, Quantity):
        return None
    if isinstance(subject, Least | Solve | Argmin):
        return box_of(subject.variable)
    if name_of_p_value(subject):
        return box_of(subject)
    if subject.written == "Series":
        return box_of(subject.args[0])
    return Prose(_PLAIN_WORDS[subject.written]) if subject.written in _PLAIN_WORDS else None


def has_a_plain_name(formula: Basic) -> bool:
    """Whether the formula is shown with a textbook's name that the notation does not have, such as L(θ)."""
    densities = (node for node in nodes_of(formula, PDF) if not node.args[0].is_Symbol)
    named_so = (Likelihood, LogLikelihood, Score, *_IN_SYMBOLS)
    return current().is_worked and (
        formula.has(*named_so)
        or any(True for _ in densities)
        or any(map(_is_a_mean, nodes_of(formula, Bayes)))
        or any(bound.known for bound in nodes_of(formula, CRLB))
    )


def _is_a_mean(estimator: Bayes) -> bool:
    """Whether it is shown as a posterior mean: it has no loss of its own, and no name."""
    is_named = estimator_key(estimator, estimator.target) in dict(current().estimators)
    return current().is_worked and not (estimator.options or is_named or isinstance(estimator.target, Tuple))


# How a worked solution writes the quantities that textbooks have a symbol for.
_IN_SYMBOLS: dict[type[Quantity], Callable[[Any], Box]] = {
    Fisher: lambda node: call(Glyph("I"), *map(box_of, components(node.target))),
    AsymptoticVar: lambda node: call("avar", box_of(node.args[0])),
    Cumulant: lambda node: call(Scripts(named("kappa"), box_of(node.args[1])), box_of(node.args[0])),
    MGF: lambda node: call(Scripts(Glyph("M"), _listed(node.args[0])), _listed(node.args[1])),
    Sup: lambda node: operated("sup", box_of(node.args[1]), node.args[0]),
}


def _listed(node: Basic) -> Box:
    return joined(map(box_of, components(node)))


def _in_symbols(node: Quantity) -> Box:
    if current().is_worked:
        return _IN_SYMBOLS[type(node)](node)
    return box_of.dispatch(Estimation if isinstance(node, Estimation) else Quantity)(node)


@box_of.register
def _likelihood(node: Likelihood | LogLikelihood | Score) -> Box:
    unknowns = sorted(node.unknowns(), key=str)
    if not current().is_worked or not unknowns or any(name.is_Matrix for name in unknowns):
        return box_of.dispatch(Estimation)(node)
    function = Function("L" if isinstance(node, Likelihood) else "ell")(*unknowns)
    if not isinstance(node, Score):
        return box_of(function)
    function = Symbol("ell") if unknowns[1:] else function  # some of them may be tied to the others
    return derivative_box(function, [node.target]) if node.target.is_Symbol else box_of.dispatch(Estimation)(node)


@box_of.register
def _bound(node: CRLB) -> Box:
    if not (current().is_worked and node.known):
        return box_of.dispatch(Estimation)(node)
    known = joined(map(box_of, sorted(node.known, key=str)))
    return call("CRLB", Row((_listed(node.target), Prose("; "), known, Prose(" known")), Level.RELATION))


def _estimator(node: Estimation) -> Box:
    names, boxes = dict(current().estimators), []
    if isinstance(node, Bayes) and _is_a_mean(node):
        return call("E", Row((box_of(node.target), Sign("|"), Prose("data")), Level.RELATION), pair="[]")
    for parameter, power in parameters_of(node):
        name = names.get(estimator_key(node, parameter))
        if name is None:
            return box_of.dispatch(Estimation)(node)
        boxes.append(named(name) if power == 1 else raised(named(name), box_of(power)))
    return boxes[0] if len(boxes) == 1 else Fence(joined(boxes))


for _kind in NAMED:
    box_of.register(_kind, _estimator)
for _symbolic in _IN_SYMBOLS:
    box_of.register(_symbolic, _in_symbols)
