"""The working of a derivative that a question asks for, by the rule for its outermost operation."""

from collections.abc import Iterator

from sympy import Add, Derivative, Expr, Function, Mul, Product, Symbol

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import free_names, fresh_name, mentions, substitute
from symest.results.steps import Equation, Remark, Step, Text, equations, say
from symest.results.unevaluated import Factors, Over, Raised, Terms


def worked_derivative(asked: Derivative, value: Expr) -> Iterator[Step]:
    """The steps from the derivative as it was asked to its `value`."""
    x, *others = asked.variables
    if not others and isinstance(asked.expr, Product):
        term = asked.expr.args[0]
        words = (
            "By the product rule, add one term for each factor {}: its derivative, {}, times all the other factors."
            " Where that factor is not 0, the others are the whole product divided by it."
        )
        yield Remark(say(words, term, differentiate(term, x)))
        yield Equation(asked, value, "the product rule")
        return
    if others or not isinstance(x, Symbol) or asked.expr.has(Derivative):
        yield Equation(asked, value, "differentiating")
        return
    parts, lines = _by_one_rule(asked.expr, x)
    for part in parts:
        if part != x:
            yield from equations(Derivative(part, x, evaluate=False), *_lines(part, x))
    yield from equations(asked, *lines, (value, "" if lines else "differentiating"))


def _lines(formula: Expr, x: Symbol) -> list[tuple[Expr, Text]]:
    lines = _by_one_rule(formula, x)[1]
    return [*lines, (differentiate(formula, x), "" if lines else "differentiating")]


def _by_one_rule(formula: Expr, x: Symbol) -> tuple[tuple[Expr, ...], list[tuple[Expr, Text]]]:
    """The parts whose derivatives the rule needs, and the line that it gives."""
    below = [factor for factor in Mul.make_args(formula) if factor.is_Pow and factor.exp.is_negative]
    top, bottom = Mul(*(factor for factor in Mul.make_args(formula) if factor not in below)), 1 / Mul(*below)
    if mentions(top, [x]) and mentions(bottom, [x]):
        crossed = Terms(Factors(differentiate(top, x), bottom), -Factors(top, differentiate(bottom, x)))
        return (top, bottom), [(Over(crossed, Raised(bottom, 2)), "the quotient rule")]
    if formula.is_Mul and len(moving := [factor for factor in formula.args if mentions(factor, [x])]) > 1:
        first, rest = moving[0], Mul(*(factor for factor in formula.args if factor != moving[0]))
        total = Terms(Factors(differentiate(first, x), rest), Factors(first, differentiate(rest, x)))
        return (first, rest), [(total, "the product rule")]
    inner = [arg for arg in formula.args if mentions(arg, [x])]
    if (formula.is_Pow or isinstance(formula, Function)) and len(inner) == 1 and isinstance(inner[0], Add | Mul):
        u = Symbol(fresh_name("uvw", {name.name for name in free_names(formula)}))
        outer = differentiate(formula.func(*(u if arg == inner[0] else arg for arg in formula.args)), u)
        product = Factors(substitute(outer, {u: inner[0]}), differentiate(inner[0], x))
        return (), [(product, say("the chain rule, with {} inside", inner[0]))]
    return (), []
