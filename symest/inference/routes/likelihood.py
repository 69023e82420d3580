"""Arguments that look at the likelihood itself: its factorisation, and where it only rises or falls."""

from sympy import Add, And, Expr, Function, Mul, Symbol, Tuple, exp

from symest.algebra.calculus import differentiate
from symest.algebra.expr.binders import mentions, readable_indices
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.reductions import Maximum, Minimum
from symest.inference.likelihood.model.likelihood import LikelihoodRecord
from symest.inference.sufficiency import factorise
from symest.model.quantities import MLE, Estimation, Likelihood, Sufficient
from symest.results.steps import Equation, Remark, Words, listing, say
from symest.results.unevaluated import Factors, Terms
from symest.sampling.routes import Goal, Working


def likelihood_factors(goal: Goal) -> list[Expr]:
    """The factors of the likelihood of the question's samples, with its indicators."""
    quantity: Estimation = goal.question.quantity
    return list(Mul.make_args(goal.question.ask(Likelihood(quantity.args[0], Tuple(), quantity.args[2])).value))


def factorisation(goal: Goal) -> Working | None:
    """The likelihood as g(T, θ) h(x), and then the ratio for two samples, which shows that T is minimal."""
    if not isinstance(goal.question.quantity, Sufficient):
        return None
    found = factorise(goal.question)
    names = found.free.names
    if found.statistic != goal.result.value or found.free.others:
        return None
    factors = likelihood_factors(goal)
    g, h = (
        Mul(*(part for part in factors if mentions(part, names))),
        Mul(*(part for part in factors if not mentions(part, names))),
    )
    if found.totals:
        # Written through the totals, it is plain that g has the data nowhere else.
        exponent = Add(*(natural * total for natural, total in zip(found.naturals, found.totals, strict=True)))
    steps: Working = [
        Equation(
            Function("L")(*names),
            g if h == 1 else Factors(g, h),
            "multiplying the densities of the independent draws",
            role="supposition",
        ),
        Remark(
            say(
                "This is {} times {}, where {} = {} is free of {}.",
                Symbol("g"),
                Symbol("h"),
                Symbol("h"),
                h,
                listing(names, " and "),
            )
        ),
    ]
    if found.totals and not all(readable_indices(g).has(readable_indices(total)) for total in found.totals):
        steps.append(
            Remark(
                say(
                    "Multiplied out, the terms of {} that hold both data and parameters are {}.",
                    Function("ln")(Symbol("g")),
                    exponent,
                )
            )
        )
    through = "The factor {} depends on the data only through {}, so that is sufficient, by the factorisation theorem."
    return [
        *steps,
        Remark(say(through, Symbol("g"), found.statistic)),
        Remark(_minimality(found.totals, found.naturals, found.extremes, names, goal)),
    ]


def _minimality(
    totals: tuple[Expr, ...],
    naturals: tuple[Expr, ...],
    extremes: tuple[Expr, ...],
    names: tuple[Symbol, ...],
    goal: Goal,
) -> Words:
    parameters, parts = listing(names, " and "), []
    if extremes:
        parts.append(
            say(
                "their likelihoods are positive for the same {} only if they agree on {}",
                parameters,
                listing(extremes, " and "),
            )
        )
    if totals:
        stem = goal.letter("tsu").name
        marks = [f"_{k + 1}" if totals[1:] else "" for k in range(len(totals))]
        pairs = [(Symbol(f"{stem}{mark}"), Symbol(f"{stem}'{mark}")) for mark in marks]
        ratio = exp(Terms(*(Factors(natural, Terms(a, -b)) for natural, (a, b) in zip(naturals, pairs, strict=True))))
        values = listing(
            (say("{} is {} and {}", total, *pair) for total, pair in zip(totals, pairs, strict=True)), ", and "
        )
        equal = listing((say("{} = {}", *pair) for pair in pairs), " and ")
        parts.append(
            say(
                "if {}, the ratio of their likelihoods is proportional to {}, which is free of {} only if {}",
                values,
                ratio,
                parameters,
                equal,
            )
        )
    return say("Now take two samples: {}. So the statistic is minimal.", listing(parts, "; and "))


def monotone_in_a_whole_number(goal: Goal) -> Working | None:
    """The estimate of a whole number in which the likelihood only falls or only rises. Nothing is differentiated."""
    quantity, value = goal.question.quantity, goal.result.value
    if not isinstance(quantity, MLE) or quantity.unknowns() != {name := quantity.target}:
        return None
    if not isinstance(value, Maximum | Minimum) or not goal.domain.is_integer(name):
        return None
    record = LikelihoodRecord(quantity, goal.question.context)
    direction = record.domain.sign(differentiate(record.log, name))
    if direction != (-1 if isinstance(value, Maximum) else 1) or not record.support:
        return None
    formula = Mul(*(factor for factor in likelihood_factors(goal) if not isinstance(factor, Indicator)))
    where = say("the draws are independent; it is 0 unless {}", And(*record.support))
    trend, end = ("falls", "least") if direction < 0 else ("rises", "greatest")
    return [
        Equation(Function("L")(name), record.domain.refine(formula), where, role="supposition"),
        Remark(say("This {} as {} grows, so it is greatest at the {} {} that the data allow.", trend, name, end, name)),
        Equation(goal.question.written, value, say("the {} allowed value", end)),
    ]
