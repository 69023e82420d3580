"""Calls that name a quantity: moments, probabilities, limits and estimators."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

from sympy import And, Basic, Eq, Expr, Indexed, MatrixSymbol, Mul, Ne, Pow, S, Symbol, Tuple, log, sqrt
from sympy.core.relational import Relational

from symest.algebra.expr.binders import free_names
from symest.algebra.expr.conditions import EVERY
from symest.algebra.matrices import build as matrices
from symest.model import quantities as model
from symest.model.quantities import QUANTITIES, Argument, is_event, is_random
from symest.model.quantities.base import MAX_ORDER
from symest.model.quantities.expansions import Series
from symest.model.quantities.generating import MGF
from symest.model.quantities.quantiles import Least, Quantile
from symest.model.quantities.testing import ANOVA
from symest.model.specialise import specialise
from symest.model.variables import names_within, unfold, variables_in
from symest.model.vectors import shaped
from symest.notation.formulas import ellipses, events, functions
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import Node, bare, items_of, joined, literal, meaningless, mistake, name_of

if TYPE_CHECKING:
    from symest.notation.formulas.builder import Builder

ESTIMATION = frozenset(name for name, kind in QUANTITIES.items() if issubclass(kind, model.Estimation))
NAMES = frozenset(QUANTITIES)
# By their lower case: the quantities, the names of their arguments, and the words that an argument may be.
CALLED = {name.lower(): name for name in QUANTITIES if len(name) > 1}
_ARGUMENTS = [argument for kind in QUANTITIES.values() for argument in kind.arguments]
OPTIONS = frozenset(argument.name for argument in _ARGUMENTS if not argument.required)
CHOICES = frozenset(choice.lower() for argument in _ARGUMENTS for choice in argument.choices)


def quantity(call: Call, build: Builder) -> Basic | None:
    """The quantity that a call names, or None where its subscript shows that it is another name."""
    kind = QUANTITIES["Var" if call.name.letter == "V" else call.name.letter]
    if call.name.subscript is not None and not build.scope.loose and not _is_parameter(call.name.subscript):
        return None
    with build.spreading(None), build.gathering() as conditions:
        if issubclass(kind, model.Conditionable):
            value = _conditionable(kind, call, build)
        elif issubclass(kind, model.Estimation):
            value = _estimation(kind, call, build)
        else:
            value = _plain(kind, call, build)
    # What the draws or the unknowns must satisfy is for the quantity's own method to see to.
    # A search for an unknown is confined to where its subject is defined as written, so it needs those conditions.
    passed_on = isinstance(value, model.SamplingQuantity | model.Estimation | model.Solve | model.Argmin)
    unknowns = set() if passed_on else value.unknowns()
    if not isinstance(value, model.Estimation):
        kept = [c for c in conditions if not is_random(c) or _is_cancelled(c, value)]
        build.defined_where += [c for c in kept if not unknowns & free_names(c)]
    return _moment_of_a_posterior(value) or shaped(value)


def _moment_of_a_posterior(value: model.Quantity) -> Expr | None:
    """The mean, variance or standard deviation of a posterior law, through posterior means. None for anything else."""
    if len(value.args) != 1 or not isinstance(posterior := value.args[0], model.Posterior):
        return None
    samples, target, *rest = posterior.args
    if not isinstance(target, Expr):
        return None
    mean, square = (model.Bayes(samples, power, *rest) for power in (target, target**2))
    moments = {model.Expectation: mean, model.Variance: square - mean**2, model.SD: sqrt(square - mean**2)}
    return moments.get(type(value))


def _is_cancelled(condition: Basic, value: Basic) -> bool:
    """Whether nothing is left in E(X/X) to show that X must not be 0."""
    opened = unfold(value)
    partial = [*opened.atoms(log), *(p for p in opened.atoms(Pow) if not (p.exp.is_Integer and p.exp > 0))]
    if not isinstance(condition, Relational):
        return not any(variables_in(part.args[0]) >= variables_in(condition) for part in partial)
    divisors = [part for part in partial if isinstance(part, log) or not part.exp.is_positive]
    roots = [part for part in partial if isinstance(part, log) or not part.exp.is_Integer]
    showing = divisors if isinstance(condition, Ne) else roots
    shown = set().union(*(_random_factors(part.args[0]) for part in showing))
    return not _random_factors(unfold(condition.lhs)) <= shown


def _random_factors(expr: Expr) -> set[Basic]:
    """The random factors that can make `expr` 0, with one subscript in place of each that is no number."""
    factors = (factor.as_base_exp() for factor in Mul.make_args(expr))
    bases = [base for base, power in factors if is_random(base) and not power.is_negative]
    indices = {k for base in bases for term in base.atoms(Indexed) for k in term.indices if k.is_Symbol}
    return {base.xreplace(dict.fromkeys(indices, EVERY)) for base in bases}


def _is_parameter(subscript: Node) -> bool:
    """The subscript of E_theta only reminds the reader."""
    return all(part.kind != "number" and not part.is_name("i", "j", "k") for part in subscript.walk())


def _conditionable(kind: type[model.Conditionable], call: Call, build: Builder) -> model.Quantity:
    if not build.scope.loose and (values := _values_after_the_bar(call, build)):
        rest = replace(call, given=tuple(node for node in call.given if node not in values))
        return _at_parameters(_conditionable(kind, rest, build), dict(values.values()), call)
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
    given = _given(call, build)
    if not build.scope.loose and not build.bound and any(map(is_random, build.defined_where)):
        _note_the_clauses(call, parts[0], given, build)
    return kind(*parts, given=given)


def _values_after_the_bar(call: Call, build: Builder) -> dict[Node, tuple[Symbol, Expr]]:
    """Each condition such as theta = 2 in P(X > 1 | theta = 2), with its parameter and its value."""
    values = {}
    for node in call.given:
        if node.kind != "relation" or any(part.kind == "dots" for part in node.walk()):
            continue
        with build.gathering():
            sides = [build(side) for side in node.children] if "in" not in node.text else [build(node.children[0])]
        if any(map(is_random, sides)) or not free_names(Tuple(*sides)):
            continue
        if node.text != "=" or type(sides[0]) is not Symbol:
            raise mistake(node, "this is not an event", "give a parameter its value, or restrict it with assume")
        values[node] = sides[0], sides[1]
    return values


def _at_parameters(quantity: model.Quantity, values: dict[Symbol, Expr], call: Call) -> model.Quantity:
    if missing := sorted(values.keys() - names_within(quantity), key=str):
        raise mistake(call.given[0], f"{missing[0]} is not in the model of this question")
    if any(values.keys() & each.unknowns() for each in unfold(quantity).atoms(model.Estimation)):
        raise mistake(call.given[0], "a parameter that is estimated takes its true value after at")
    return specialise(quantity, values)


def _note_the_clauses(call: Call, statistic: Basic, given: Basic | None, build: Builder) -> None:
    """Keep the order in which the clauses of the events are written, which SymPy forgets."""
    within = given if is_event(given) else S.true
    for written, event, reached in ((call.given, given, S.true), (call.arguments, statistic, within)):
        if is_event(event) and (written[1:] or any(part.kind in ("and", "or") for part in written[0].walk())):
            build.clauses_defined += events.clauses_defined(joined("list", written), reached, build)


def _given(call: Call, build: Builder) -> Basic | None:
    """An event, or a Tuple of statistics. Constants after the bar are given anyway."""
    if not call.given:
        return None
    listing = joined("list", call.given)
    if not build.scope.loose and ";" in bare(call.node.children[1]).text:
        raise meaningless(listing, "a semicolon here may mean a condition or a factor; write a bar, or use I(...)")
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


def _plain(kind: type[model.Quantity], call: Call, build: Builder) -> model.Quantity:
    """A quantity that takes nothing after a bar."""
    if call.given and kind in (model.PDF, model.CDF, Quantile) and not build.scope.loose:
        hint = "ask for Distribution(Y | X = x), or for P(Y <= y | X = x)"
        raise mistake(call.given[0], f"{call.name.letter} takes nothing after a bar", hint)
    if kind in (model.Bias, model.MSE) and len(call.arguments) == 1:
        (estimator,) = functions.arguments(call, 1)
        return kind(build.expr(estimator), build.scope.target(estimator, build))
    if kind in (model.PDF, MGF) and len(call.arguments) == 2 and bare(call.arguments[0]).kind == "list":
        return _of_several(kind, call, build)
    if kind is model.Compare:
        *estimators, target = functions.arguments(call, max(3, len(call.arguments)))
        statistics = [_argument(kind.arguments[0], part, call, build) for part in estimators]
        return kind(*statistics, _constant(target, call, build))
    if kind in (model.Argmin, model.Solve) and len(call.arguments) > 2 and not call.given:
        subject, *names = call.arguments
        unknowns = Tuple(*(_unknown(name, build) for name in names))
        return kind(_argument(kind.arguments[0], subject, call, build), unknowns)
    written = functions.arguments(call, len(kind.arguments))
    parts = [_argument(*pair, call, build) for pair in zip(kind.arguments, written, strict=True)]
    if kind in (model.Limit, Series, Least) and not build.scope.loose:
        subject, size = parts[::-1] if kind is Least else parts[:2]
        if variables_in(subject) and size not in names_within(subject):
            raise mistake(call.node, f"{size} is not in the model of this question", "name the size that grows")
    return kind(*parts)


def _of_several(kind: type[model.Quantity], call: Call, build: Builder) -> model.Quantity:
    """A joint density or generating function, of a list of statistics at a list of values."""
    statistics, point = (items_of(bare(part)) for part in functions.arguments(call, 2))
    if len(statistics) != len(point):
        raise mistake(call.arguments[1], f"{len(statistics)} statistics need {len(statistics)} values")
    parts = [_argument(kind.arguments[0], part, call, build) for part in statistics]
    return kind(Tuple(*parts), Tuple(*(_constant(part, call, build) for part in point)))


def _argument(argument: Argument, node: Node, call: Call, build: Builder) -> Any:
    """The value of one argument, read as its declaration says."""
    match argument.kind:
        case "statistic":
            value = build.expr(node)
            build.scope.check_statistic(node, value)
            return value
        case "constant":
            return _constant(node, call, build)
        case "order":
            order = unfold(build.expr(node))
            if not (order.is_Integer and 1 <= order <= MAX_ORDER):
                raise mistake(node, f"the order of {call.name.letter} is a whole number from 1 to {MAX_ORDER}")
            return order
        case "event" | "condition":
            return build.event(node)
        case "equation":
            if node.kind != "relation" or node.text != "=":
                raise mistake(node, f"{call.name.letter} needs an equation, as in Solve(E(c T) = theta, c)")
            return Eq(*map(build.scalar, node.children), evaluate=False)
        case "unknown":
            terms = _unknown_terms(node, build) if call.name.letter == "Argmin" else None
            return _unknown(node, build) if terms is None else terms
        case "parameters":
            values = _parameters((node,), build)
            return values[0] if len(values) == 1 else Tuple(*values)
        case "word":
            if node.kind != "name" or node.text.lower() not in map(str.lower, argument.choices):
                raise mistake(node, f"{argument.name} is one of {', '.join(argument.choices)}")
            return node.text
    return build.expr(node)


def _constant(node: Node, call: Call, build: Builder) -> Expr:
    value = build.expr(node)
    if is_random(value) and not build.scope.loose:
        raise mistake(node, f"this argument of {call.name.letter} cannot be random")
    return value


def _unknown_terms(node: Node, build: Builder) -> Basic | None:
    """The sequence of constants with no values that a bare name stands for, if it is one."""
    name = name_of(node)
    sequence = build.scope.sequence(name) if name and name.subscript is None and not build.scope.loose else None
    if sequence is not None and sequence.term.is_Indexed and type(sequence.term.base.label) is Symbol:
        return sequence.term.base
    return None


def _unknown(node: Node, build: Builder) -> Basic:
    if node.kind == "relation" and node.text == "->" and node.children[1].is_name("oo"):
        node = node.children[0]
    value = build.expr(node)
    if type(value.args[0] if isinstance(value, MatrixSymbol) else value) is not Symbol:
        raise mistake(node, "the name of a constant with no value is needed here")
    return value


def _estimation(kind: type[model.Estimation], call: Call, build: Builder) -> model.Quantity:
    first, *others = kind.arguments
    positional, named = _apart(call.arguments, others)
    known, named_after_bar = _apart(call.given, others)
    named |= named_after_bar
    if kind is ANOVA:
        return kind([_response(node, build) for node in positional], known=_parameters(known, build))
    if kind is model.MLE and any(wholes := [_unknown_terms(node, build) for node in positional]):
        pairs = zip(positional, wholes, strict=True)
        targets = [part for node, whole in pairs for part in ([whole] if whole else _parameters((node,), build))]
    elif first.many:
        targets = _parameters(positional, build)
    else:
        by_position = [argument for argument in kind.arguments if not argument.keyword and argument.name not in named]
        least = sum(argument.required for argument in by_position)
        if not least <= len(positional) <= len(by_position):
            functions.arguments(
                replace(call, arguments=positional, given=()), max(least, min(len(positional), len(by_position)))
            )
        named |= {argument.name: node for argument, node in zip(by_position, positional, strict=False)}
        targets = [_argument(first, named.pop(first.name), call, build)]
    options = {each.name: _argument(each, named[each.name], call, build) for each in others if each.name in named}
    if kind in (model.Likelihood, model.LogLikelihood):
        targets = []
    samples = build.scope.samples(call, Tuple(*targets), build)
    if kind.takes_prior:
        options["prior"] = build.scope.priors()
        if not options["prior"]:
            raise mistake(call.node, f"{call.name.letter} needs a prior", "add a line such as: prior p ~ Beta(a, b)")
    return kind(samples, *targets, known=_parameters(known, build), **options)


def _response(node: Node, build: Builder) -> Basic:
    """The sample that a bare name stands for."""
    name = name_of(node)
    sequence = build.scope.sequence(name) if name and name.subscript is None else None
    if sequence is None or not is_random(sequence.term):
        raise mistake(node, "the name of a sample or of a response is needed here, as in ANOVA(Y)")
    return sequence.term


def _apart(written: tuple[Node, ...], arguments: list[Argument]) -> tuple[tuple[Node, ...], dict[str, Node]]:
    """The arguments that are given by position, and those that are given by name."""
    names = [argument.name for argument in arguments if not argument.required]
    positional, named = [], {}
    for node in written:
        if node.kind != "relation" or node.text != "=" or not node.children[0].is_name(*OPTIONS):
            positional.append(node)
            continue
        name = node.children[0].text
        if name not in names or name in named:
            raise mistake(node, f"{name} is given twice" if name in named else f"{name} is no option here")
        named[name] = node.children[1]
    return tuple(positional), named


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
