"""Calls that name a quantity: moments, probabilities, limits and estimators."""

from __future__ import annotations

from typing import TYPE_CHECKING

from sympy import And, Basic, Eq, Expr, MatrixSymbol, Pow, Symbol, Tuple, log

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices import build as matrices
from symest.model import quantities as model
from symest.model.quantities import is_event, is_random
from symest.model.variables import unfold, variables_in
from symest.model.vectors import shaped
from symest.notation.formulas import ellipses, functions
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import Node, bare, items_of, joined, literal, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

MAX_CUMULANT = 100
_CONDITIONABLE = {
    "E": model.Expectation,
    "V": model.Variance,
    "Var": model.Variance,
    "SD": model.SD,
    "Cov": model.Covariance,
    "Corr": model.Correlation,
    "P": model.Probability,
    "Distribution": model.Distribution,
}
_SAMPLING = ("Cumulant", "Bias", "MSE", "CDF", "PDF", "AsymptoticVar", "Compare")
_OVER_SYMBOL = ("Limit", "Argmin", "Solve")
ESTIMATION = [
    "Likelihood",
    "LogLikelihood",
    "Score",
    "MLE",
    "MoM",
    "UMVUE",
    "Sufficient",
    "Fisher",
    "CRLB",
    "Posterior",
    "Bayes",
    "OLS",
    "WLS",
]
NAMES = frozenset([*_CONDITIONABLE, *_SAMPLING, *_OVER_SYMBOL, *ESTIMATION]) - {"V"}


def quantity(call: Call, build: Builder) -> Basic | None:
    letter = call.name.letter
    if call.name.subscript is not None and not build.scope.loose and not _is_parameter(call.name.subscript):
        return None
    with build.spreading(None), build.gathering() as conditions:
        if letter in _CONDITIONABLE:
            value = _conditionable(call, build)
        elif letter in _SAMPLING:
            value = _sampling(call, build)
        else:
            value = _over_symbol(call, build) if letter in _OVER_SYMBOL else _estimation(call, build)
    # What the draws or the unknowns must satisfy is for the quantity's own method to see to.
    unknowns = value.unknowns() if isinstance(value, model.OverSymbol) else set()
    if not isinstance(value, model.Estimation):
        kept = [c for c in conditions if not is_random(c) or _is_cancelled(c, value)]
        build.defined_where += [c for c in kept if not unknowns & free_names(c)]
    return shaped(value)


def _is_cancelled(condition: Basic, value: Basic) -> bool:
    """Whether nothing is left in E(X/X) to show that X must not be 0."""
    opened = unfold(value)
    partial = [*opened.atoms(log), *(p for p in opened.atoms(Pow) if not (p.exp.is_Integer and p.exp > 0))]
    return not any(variables_in(part.args[0]) >= variables_in(condition) for part in partial)


def _is_parameter(subscript: Node) -> bool:
    """The subscript of E_theta only reminds the reader."""
    return all(part.kind != "number" and not part.is_name("i", "j", "k") for part in subscript.walk())


def _conditionable(call: Call, build: Builder) -> model.Quantity:
    kind = _CONDITIONABLE[call.name.letter]
    if kind is model.Probability:
        parts = [build.event(joined("list", call.arguments))]
    elif kind is model.Covariance and len(call.arguments) == 1:
        kind, parts = model.Variance, [build.expr(call.arguments[0])]
        if not build.scope.loose and matrices.shape_of(parts[0]) == (1, 1):
            functions.arguments(call, 2)
    elif kind is model.Distribution and len(joint := items_of(bare(joined("list", call.arguments)))) > 1:
        parts = [Tuple(*map(build.scalar, joint))]
    else:
        parts = [build.expr(part) for part in functions.arguments(call, kind.arity, conditional=True)]
    for written, part in zip(call.arguments, parts, strict=False):
        build.scope.check_statistic(written, part)
    return kind(*parts, given=_given(call, build))


def _given(call: Call, build: Builder) -> Basic | None:
    """An event, or a Tuple of statistics. Constants after the bar are given anyway."""
    if not call.given:
        return None
    listing = joined("list", call.given)
    if any(bare(part).kind in ("relation", "and", "or", "not") or part.is_group("set") for part in call.given):
        return build.event(listing)
    listing = joined("list", [_whole(part, build) for part in call.given])
    parts = ellipses.listed(listing, build)
    if all(map(is_event, parts)):
        return And(*parts)
    if not all(isinstance(part, Expr) for part in parts):
        raise mistake(listing, "a condition or a statistic is needed after the bar")
    random = [part for part in parts if is_random(part)]
    if len(random) < len(parts) and not build.scope.loose:
        raise mistake(listing, "what follows the bar must be random, or a condition")
    return Tuple(*(parts if random else ())) or None


def _whole(node: Node, build: Builder) -> Node:
    """A whole sample may be given, as in E(T | X)."""
    name = name_of(node)
    sequence = build.scope.sequence(name) if name and name.subscript is None else None
    if sequence is None or not sequence.term.is_Indexed or build.scope.loose:
        return node
    return literal(sequence.term.base, node)


def _sampling(call: Call, build: Builder) -> model.Quantity:
    letter = call.name.letter
    kind = getattr(model, letter)
    if letter in ("Bias", "MSE") and len(call.arguments) == 1:
        (estimator,) = functions.arguments(call, 1)
        return kind(build.expr(estimator), build.scope.target(estimator, build))
    counts = {"AsymptoticVar": 1, "Compare": max(3, len(call.arguments))}
    written = functions.arguments(call, counts.get(letter, 2))
    parts = [build.expr(part) for part in written]
    build.scope.check_statistic(written[0], parts[0])
    if letter == "Cumulant":
        parts[1] = unfold(parts[1])
        if not (parts[1].is_Integer and 1 <= parts[1] <= MAX_CUMULANT):
            raise mistake(written[1], f"the order of a cumulant is a whole number from 1 to {MAX_CUMULANT}")
    elif parts[1:] and is_random(parts[-1]) and not build.scope.loose:
        raise mistake(written[-1], f"the last argument of {letter} cannot be random")
    return kind(*parts)


def _over_symbol(call: Call, build: Builder) -> model.Quantity:
    letter = call.name.letter
    if len(call.arguments) < 2 or letter == "Limit" or call.given:
        functions.arguments(call, 2)
    written, *over = call.arguments
    symbols = [_unknown(part, build) for part in over]
    if letter != "Solve":
        subject = build.expr(written)
    elif written.kind == "relation" and written.text == "=":
        subject = Eq(*map(build.scalar, written.children), evaluate=False)
    else:
        raise mistake(written, "Solve needs an equation, as in Solve(E(c T) = theta, c)")
    return getattr(model, letter)(subject, symbols[0] if len(symbols) == 1 else Tuple(*symbols))


def _unknown(node: Node, build: Builder) -> Basic:
    if node.kind == "relation" and node.text == "->" and node.children[1].is_name("oo"):
        node = node.children[0]
    value = build.expr(node)
    if type(value.args[0] if isinstance(value, MatrixSymbol) else value) is not Symbol:
        raise mistake(node, "the name of a constant with no value is needed here")
    return value


def _estimation(call: Call, build: Builder) -> model.Quantity:
    kind = getattr(model, call.name.letter)
    targets, known = (_parameters(part, build) for part in (call.arguments, call.given))
    if kind in (model.Likelihood, model.LogLikelihood):
        targets = []
    samples = build.scope.samples(call, Tuple(*targets), build)
    priors = build.scope.priors() if kind in (model.Bayes, model.Posterior) else None
    if priors == {}:
        raise mistake(call.node, f"{call.name.letter} needs a prior", "add a line such as: prior p ~ Beta(a, b)")
    return kind(samples, *targets, known=known, prior=priors)


def _parameters(written: tuple[Node, ...], build: Builder) -> list[Basic]:
    if not written:
        return []
    listing = joined("list", written)
    values = [unfold(value) for value in ellipses.listed(bare(listing), build)]
    if not all(isinstance(value, Expr) and not is_random(value) for value in values):
        raise mistake(listing, "parameters, or functions of them, are needed here")
    if any(not free_names(value) for value in values):
        named = any(name_of(part) for part in written)
        raise mistake(listing, "this is a number, not a parameter", "give its value after at" if named else "")
    return values
