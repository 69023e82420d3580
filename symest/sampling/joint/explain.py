"""The worked steps of a calculation with a joint density, from the trail that it left."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from typing import Any, NamedTuple

from sympy import (
    Abs,
    And,
    Basic,
    Expr,
    Ge,
    Gt,
    Integral,
    Le,
    Lt,
    Max,
    Min,
    Mul,
    Not,
    Piecewise,
    S,
    Sum,
    Tuple,
    linsolve,
    sign,
    sqrt,
)
from sympy.solvers.solveset import NonlinearError

from symest.algebra.calculus.branching import Case, Fork
from symest.algebra.calculus.multiple import Iterated
from symest.algebra.calculus.splitting import Total
from symest.algebra.expr.binders import bind, outermost, substitute
from symest.algebra.expr.conditions import Indicator, Whole
from symest.algebra.expr.reductions import Reduction
from symest.algebra.polynomials.coefficients import coefficients, linear
from symest.algebra.present.products import with_factorials
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import length, tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.dependence import is_plain
from symest.model.families import JointDensity
from symest.model.quantities import PDF, Probability, is_random
from symest.model.variables import draws_in, variables_in
from symest.results.records import Question
from symest.results.steps import Equation, Remark, Step, Text, Words, equations, listing, say
from symest.results.unevaluated import Over, Terms
from symest.sampling.joint.densities import Piece
from symest.sampling.laws.explain import told
from symest.sampling.laws.parts import InnerMean, Introduced, Told
from symest.sampling.worked_cases import OtherCases, other_cases
from symest.sampling.worked_integrals import in_pieces, summation_rule, to_its_value

MAX_SHOWN = 4


class Stated(NamedTuple):
    """The joint law that a calculation starts from."""

    pieces: tuple[Piece, ...]


class Changed(NamedTuple):
    """What is left of the law once `statistic` has `value`."""

    statistic: Expr
    value: Expr
    pieces: tuple[Piece, ...]


class Averaged(NamedTuple):
    """An integral over each piece, and their `total`. Its `role` is "given", "mean" or "density"."""

    role: str
    parts: tuple[Iterated, ...]
    total: Expr
    is_density: bool
    case: Case


class Divided(NamedTuple):
    top: Expr
    bottom: Expr


def main_trail(total: Total) -> list[Any]:
    """The trail of the case with the longest formulas, which is the general one where others are special values."""
    return max(total.trails, key=lambda trail: sum(length(e.total) for e in trail if isinstance(e, Averaged)))


def steps_of(question: Question, total: Total, value: Any) -> Iterator[Step]:
    """The worked steps. Of a density with a few ranges each is worked, and of other cases the main one."""
    trails = [trail for trail in reversed(total.trails) if _last_total(trail) != 0]
    if not isinstance(question.quantity, PDF) or not 1 < len(trails) <= MAX_SHOWN:
        yield from _steps_in_a_case(question, main_trail(total), value)
        return
    for trail in trails:
        steps = _steps_in_a_case(question, trail, value)
        yield from (step for step in steps if not isinstance(getattr(step, "reason", ""), OtherCases))
    yield Equation(question.written, value, "collecting the cases")


def _last_total(trail: list[Any]) -> Expr:
    return next((entry.total for entry in reversed(trail) if isinstance(entry, Averaged)), S.Zero)


def _steps_in_a_case(question: Question, trail: list[Any], value: Any) -> Iterator[Step]:
    last = next(entry for entry in reversed(trail) if isinstance(entry, Averaged))
    answers = (condition if truth else Not(condition) for condition, truth in last.case.answers.items())
    case, where = Case(last.case.domain), strongest(list(answers), question.domain)
    yield from _given_the_parents(trail, question, case)
    is_divided = any(isinstance(entry, Divided) for entry in trail)
    changes = [entry for entry in trail if isinstance(entry, Changed)]
    for entry in trail:
        if isinstance(entry, Stated):
            yield from _the_law(entry.pieces, question, Case(question.domain))
            yield from [Remark(say("Suppose that {}.", And(*where)))] if where else []
        elif isinstance(entry, Changed):
            yield from _the_change(entry, changes)
            yield from _the_limits(entry, last) if not changes[1:] and not is_divided else ()
        elif (
            entry is last and isinstance(value, Expr) and (is_divided or bool(entry.parts) or not value.has(Piecewise))
        ):
            yield from _last_chain(entry, trail, question, case, value, bool(where))
            return
        elif entry is last and not is_divided and len(changes) == 1 and len(entry.parts) == 1 and entry.parts[0].stages:
            chain = equations(
                PDF(question.written.args[0], changes[0].value), *_lines(entry, question, case, in_full=True)
            )
            yield from (replace(line, role="supposition") for line in chain)
        elif isinstance(entry, Averaged):
            yield Remark(_in_words(entry, question, trail, case), "" if entry.role == "given" else None)
    yield from _conclusion(question, trail, value, last)


def _conclusion(question: Question, trail: list[Any], value: Any, last: Averaged) -> Iterator[Step]:
    if isinstance(value, Expr):
        yield Equation(question.written, value, other_cases(question, value))
        return
    for top, bottom in (entry for entry in trail if isinstance(entry, Divided)):
        quotient = _neat(top / bottom, Case(last.case.domain))
        yield Remark(say("Dividing by the marginal gives the conditional {}, {}.", _kind(last), quotient))


def _last_chain(
    entry: Averaged, trail: list[Any], question: Question, case: Case, value: Expr, has_cases: bool
) -> Iterator[Step]:
    """The chain from the quantity through its integral, over the density or chance of what is given, to its value."""
    lines = _lines(entry, question, case, in_full=True)
    divided = next((each for each in trail if isinstance(each, Divided)), None)
    last_reason: Text = ""
    if divided is None and not value.has(Piecewise):
        last_reason = lines.pop()[1]
    elif divided is not None:
        bottom = with_factorials(tidy(divided.bottom, case.domain), case.domain)
        lines[0] = lines[0][0], "the conditional law is the joint law divided by this"
        lines = [(line if bottom == 1 else Over(line, bottom), reason) for line, reason in lines]
    is_general = divided is None and not has_cases and not value.has(Piecewise)
    closing = [] if value.has(Piecewise) else [(value, last_reason)]
    for line in equations(question.written, *lines, *closing):
        yield line if is_general else replace(line, role="supposition")
    if not closing:
        yield Equation(question.written, value, other_cases(question, value))


def _given_the_parents(trail: list[Any], question: Question, case: Case) -> Iterator[Step]:
    """How the statistics of samples got their laws."""
    if inner := [entry for entry in trail if isinstance(entry, Introduced | Told | InnerMean)]:
        if parents := sorted({p for v in variables_in(question.quantity) for p in v.parents}, key=str):
            yield Remark(say("First condition on {}, and write the value in lower case.", listing(parents, " and ")))
        yield from told(inner, case)


def _the_law(pieces: tuple[Piece, ...], question: Question, case: Case) -> Iterator[Step]:
    variables = variables_in(question.quantity)
    if all(isinstance(variable.joint_law, JointDensity) and not variable.parents for variable in variables):
        return
    if isinstance(question.quantity.args[0], Tuple) and all(
        isinstance(s, Reduction) for s in question.quantity.args[0]
    ):
        # The joint law of order statistics has been told.
        return
    if len(pieces) > MAX_SHOWN:
        yield Remark(say("The law is made of {} parts, one for each value of the discrete variables.", len(pieces)))
        return
    for piece in pieces:
        fixed = [say("{} = {}", draw, value) for draw, value in piece.values.items() if not value.is_Symbol]
        start = say("Where {}, the", listing(fixed, " and ")) if fixed else say("The")
        names = piece.region.names
        if not names:
            yield Remark(say("{} probability is {}.", start, piece.density))
            continue
        kind = "density" if piece.continuous else "mass function"
        template = "{} joint {} at {} is {}{}{}." if names[1:] else "{} {} at {} is {}{}{}."
        is_nested = any(variable.parents for variable in variables)
        why = ", a marginal law times a conditional one" if is_nested else ", by independence"
        where = (
            say(", for {}", And(*strongest(piece.region.conditions, case.domain))) if piece.region.conditions else ""
        )
        density = _neat(piece.density, piece.region.inside(case))
        yield Remark(
            say(
                template,
                start,
                kind,
                Tuple(*names) if names[1:] else names[0],
                density,
                where,
                why if names[1:] and (is_nested or is_plain(question.quantity)) else "",
            ),
            again="",
        )


def _the_change(change: Changed, changes: list[Changed]) -> Iterator[Step]:
    """The change of variables, which is told as one where several statistics take their values in turn."""
    if changes[1:] and len(changes[-1].pieces) == 1 and len(solved := changes[-1].pieces[0].solved) == len(changes):
        if change is not changes[-1] or all(point in {each.value for each in changes} for _, point, _ in solved):
            return
        points: dict[Basic, Basic] = {}
        for x, point, _ in reversed(solved):
            points[x] = tidy(substitute(point, points), Domain())
        stated = listing((say("{} = {}", each.statistic, each.value) for each in reversed(changes)), " and ")
        inverse = listing((say("{} = {}", *pair) for pair in points.items()), " and ")
        jacobian = tidy(substitute(Mul(*(own for *_, own in solved)), points), Domain())
        template = "Solving {} gives {}. The density is multiplied by the absolute Jacobian of this map, {}."
        yield Remark(say(template, stated, inverse, jacobian))
        return
    if changes[1:] and change is changes[-1] and not any(piece.continuous or piece.solved for piece in change.pieces):
        yield from _the_one_point(changes[::-1])
    ways = dict.fromkeys(piece.solved[-1][:2] for piece in change.pieces if piece.solved)
    if change.statistic.has(Max, Min) and 1 < len(ways) == len(change.pieces) <= MAX_SHOWN:
        either = listing((say("{} = {}", *way) for way in ways), " or ")
        words = "{} = {} when either {}, with the other {} it. Each case gives one integral, over that other."
        side = "below" if change.statistic.has(Max) else "above"
        yield Remark(say(words, change.statistic, change.value, either, side), again="")
    for x, point, jacobian in dict.fromkeys(piece.solved[-1] for piece in change.pieces[:MAX_SHOWN] if piece.solved):
        if jacobian != 1 or not (change.statistic.is_Symbol or point == change.value):
            template = "{} = {} where {} = {}, and this change of variable has the Jacobian {}."
            yield Remark(say(template, change.statistic, change.value, x, point, jacobian), again="")


def _the_one_point(changes: list[Changed]) -> Iterator[Step]:
    """The values of the counts that those of as many linear statistics fix, unless they are the counts themselves."""
    counts = sorted(draws_in(Tuple(*(change.statistic for change in changes))), key=str)
    is_linear = all(linear(change.statistic, count) for change in changes for count in draws_in(change.statistic))
    if len(counts) != len(changes) or not is_linear or all(change.statistic in counts for change in changes):
        return
    with suppress(NonlinearError):
        for point in linsolve([change.statistic - change.value for change in changes], counts):
            if not is_random(point):
                stated = listing((say("{} = {}", change.statistic, change.value) for change in changes), " and ")
                inverse = listing((say("{} = {}", *pair) for pair in zip(counts, point, strict=True)), " and ")
                yield Remark(say("We have {} exactly when {}.", stated, inverse))


def _the_limits(change: Changed, last: Averaged) -> Iterator[Step]:
    """How the range of the one variable that is left comes to depend on the value of the statistic."""
    if len(change.pieces) != 1 or len(last.parts) != 1 or len(last.parts[0].stages) != 1:
        return
    total = _neat(last.parts[0].stages[0], Case(last.case.domain))
    if not isinstance(total, Integral | Sum) or total.has(Indicator, Piecewise):
        return
    x, low, high = total.args[1]
    conditions = change.pieces[0].region.conditions
    bounds = strongest([each for each in conditions if each.has(x) and not isinstance(each, Whole)], Domain())
    if change.value.is_Symbol and Tuple(low, high).has(change.value) and 0 < len(bounds) <= MAX_SHOWN:
        words = "To stay in the support we need {}, so {} runs from {} to {}."
        yield Remark(say(words, listing(bounds, " and "), x, low, high))


def _lines(entry: Averaged, question: Question, case: Case, in_full: bool = False) -> list[tuple[Basic, Text]]:
    """The chain from the integral as it is first written to its value, with a reason for each link."""
    total = with_factorials(tidy(entry.total, case.domain), case.domain)
    if len(entry.parts) != 1:
        first = [_neat(part.stages[0], case) if part.stages else tidy(part.value, case.domain) for part in entry.parts]
        shown = [(Terms(*first), "adding the cases")] if 0 < len(first) <= MAX_SHOWN else []
        return [*shown, (total, "")]
    stages = tuple(_with_curved_limits(stage, case) for stage in entry.parts[0].stages)
    reasons: list[Text] = [_opening_reason(entry, stages, question), *(_reason_for(stage) for stage in stages)]
    lines = list(zip([*(_neat(stage, case) for stage in stages), total], reasons, strict=True))
    if in_full and stages and (apart := _with_the_inner_range_split(lines[0][0], case)):
        lines.insert(1, apart)
    if in_full and stages and isinstance(last := lines[-2][0], Integral | Sum) and len(last.args) == 2:
        worked = to_its_value(last, total, (), case.domain)
        if worked[1:] and last.has(Piecewise) and lines[2:]:
            # The pieces of the next line show the cases better than a brace inside an integral does.
            return [*lines[:-2], (worked[0][0], say("{}, and {}", lines[-2][1], worked[0][1])), *worked[1:]]
        return [*lines[:-1], *worked] if worked[1:] else lines
    return lines


def _with_curved_limits(stage: Expr, case: Case) -> Expr:
    """The integral with limits such as ±√(1 − y²) in place of the indicator of an ellipse."""
    bounded, rest = _bounded(stage)
    return bounded if case.domain.holds(rest) else stage


def _bounded(stage: Any) -> tuple[Expr, Any]:
    """The formula without its condition, and that condition. One of the form ax² < c becomes the limits of x."""
    if isinstance(stage, Piecewise) and stage.args[1:] == ((0, True),):
        return stage.args[0].expr, stage.args[0].cond
    if not isinstance(stage, Integral):
        events = [factor for factor in Mul.make_args(stage) if isinstance(factor, Indicator)]
        return stage / Mul(*events), And(*(event.condition for event in events))
    inner, (x, low, high) = outermost(stage)
    body, condition = _bounded(inner)
    terms = coefficients(condition.lts - condition.gts, x) if isinstance(condition, Lt | Le | Gt | Ge) else None
    if not terms or len(terms) != 3 or terms[1] != 0 or not terms[2].is_positive:
        return stage, S.true
    if not all(end == 0 or end.is_infinite for end in (low, high)):
        return stage, S.true
    square = -terms[0] / terms[2]
    return bind(Integral, body, (x, *(sign(end) * sqrt(square) for end in (low, high)))), square > 0


def _with_the_inner_range_split(total: Basic, case: Case) -> tuple[Basic, Text] | None:
    """A double integral with its inner range split where an absolute value, a maximum or a minimum turns."""
    if not isinstance(total, Integral) or not total.has(Abs, Max, Min):
        return None
    inner, outer = outermost(total)
    if not isinstance(inner, Integral) or len(inner.args) != 2:
        return None
    with suppress(Undecided, Fork):
        if (found := in_pieces(inner, case.within(*outer).domain)) and found[0]:
            return bind(Integral, Terms(*found[1]), outer), say(
                "splitting the inner range at {}", listing(found[0], " and ")
            )
    return None


def _opening_reason(entry: Averaged, stages: tuple[Expr, ...], question: Question) -> str:
    verb = "summing" if stages and not stages[0].has(Integral) else "integrating"
    if entry.role == "density":
        return f"{verb} out the other variables" if stages else f"the joint {_kind(entry)} at that point"
    return (
        f"{verb} the joint law over the event"
        if isinstance(question.quantity, Probability)
        else "the definition of expectation"
    )


def _reason_for(stage: Expr) -> Words:
    while isinstance(stage.args[0], Integral | Sum):
        stage = stage.args[0]
    term, (x, *ends) = stage.args[:2]
    if not isinstance(stage, Sum):
        return say("integrating over {}", x)
    rule = summation_rule(term, x, ends[-1])
    return say("{} in {}", rule, x) if rule else say("summing over {}", x)


def _in_words(entry: Averaged, question: Question, trail: list[Any], case: Case) -> Words:
    chain = listing(dict.fromkeys(line for line, _ in _lines(entry, question, case)), " = ")
    changes = [each for each in trail[: trail.index(entry)] if isinstance(each, Changed)][::-1]
    subject, given = question.written.args[0], getattr(question.written, "given", None)
    statistics, values = (listing((each[k] for each in changes), " and ") for k in (0, 1))
    if entry.role == "given" and not changes:
        is_sample = isinstance(given, Tuple)
        return say("The sample has the marginal density or mass {}.", chain) if is_sample else _chance(given, chain)
    if entry.role != "mean":
        kind = ("joint " if changes[1:] else "") + _kind(entry)
        kind = f"marginal {kind}" if entry.role == "given" else kind
        also = (
            ", together with what is given,"
            if given is not None and entry.role == "density" and not changes[1:]
            else ""
        )
        return say("The {} of {} at {}{} is {}.", kind, statistics, values, also, chain)
    if isinstance(question.quantity, Probability):
        return _chance(subject, chain) if given is None else say("Its part where {} is {}.", subject, chain)
    return say("Weighting {} by {} gives {}.", "the joint law" if given is None else "that", subject, chain)


def _kind(entry: Averaged) -> str:
    return "density" if entry.is_density else "mass function"


def _chance(event: Basic, chain: Words) -> Words:
    return say("{} = {}.", Probability(event), chain)


def _neat(stage: Basic, case: Case) -> Basic:
    if not isinstance(stage, Integral | Sum):
        return with_factorials(tidy(stage, case.domain), case.domain)
    x, low, high = stage.args[1]
    inside = case.within(x, low, high) if isinstance(stage, Integral) else case.given(Whole(x), x >= low, x <= high)
    return bind(type(stage), _neat(stage.args[0], inside), stage.args[1])
