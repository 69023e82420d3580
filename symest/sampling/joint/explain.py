"""The worked steps of a calculation with a joint density, from the trail that it left."""

from collections.abc import Iterator
from typing import Any, NamedTuple

from sympy import And, Basic, Expr, Integral, S, Sum, Symbol, Tuple

from symest.algebra.calculus.branching import Case
from symest.algebra.calculus.multiple import Iterated
from symest.algebra.calculus.splitting import Total
from symest.algebra.expr.binders import bind
from symest.algebra.present.requirements import strongest
from symest.algebra.present.tidy import tidy
from symest.model.families import JointDensity
from symest.model.law import Law
from symest.model.quantities import Probability
from symest.model.variables import variables_in
from symest.results.records import Question
from symest.results.steps import Equation, Remark, Step, Words, equations, listing, say
from symest.results.table import Table
from symest.results.unevaluated import Over, Terms
from symest.sampling.joint.densities import Piece
from symest.sampling.laws.explain import told
from symest.sampling.laws.parts import Introduced, Told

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


class Divided(NamedTuple):
    top: Expr
    bottom: Expr


def steps_of(question: Question, total: Total, value: Any) -> Iterator[Step]:
    """The worked steps. Where there are cases, the main one is worked."""
    trail, case = total.trails[0], Case(question.domain.given(total.where, *total.conditions))
    if total.where is not S.true:
        yield Remark(say("Take the case where {}.", And(*strongest([total.where], question.domain))))
    if inner := [entry for entry in trail if isinstance(entry, Introduced | Told)]:
        if parents := sorted({p for v in variables_in(question.quantity) for p in v.parents}, key=str):
            yield Remark(say("First take {} as given, with small letters for values.", listing(parents, " and ")))
        yield from told(inner, case)
    is_direct = total.where is S.true and isinstance(value, Expr) and not any(isinstance(e, Divided) for e in trail)
    for entry in trail:
        if isinstance(entry, Stated):
            yield from _the_law(entry.pieces, question, case)
        elif isinstance(entry, Changed):
            yield from _the_change(entry)
        elif isinstance(entry, Averaged) and is_direct and entry.role != "given":
            yield from equations(question.written, *_lines(entry, question, case)[:-1], (value, ""))
            return
        elif isinstance(entry, Averaged):
            yield Remark(_in_words(entry, question, case))
    yield from _conclusion(question, total, value, case)


def _conclusion(question: Question, total: Total, value: Any, case: Case) -> Iterator[Step]:
    ratios = [entry for entry in total.trails[0] if isinstance(entry, Divided)]
    for ratio in ratios:
        fraction = Over(*(tidy(part, case.domain) for part in ratio))
        yield Remark(say("Dividing the second by the first gives {}.", fraction))
    if isinstance(value, Law | Table):
        yield Remark(say("So the distribution is {}.", value) if isinstance(value, Law) else "That gives the table.")
    else:
        likewise = "" if total.where is S.true else "likewise in the other cases"
        yield Equation(question.written, value, likewise or ("simplifying" if ratios else ""))


def _the_law(pieces: tuple[Piece, ...], question: Question, case: Case) -> Iterator[Step]:
    variables = variables_in(question.quantity)
    if all(isinstance(variable.joint_law, JointDensity) and not variable.parents for variable in variables):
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
        template = "{} joint {}, a product of the stated laws, is {} at {}{}." if names[1:] else "{} {} is {} at {}{}."
        where = say(", for {}", And(*piece.region.conditions)) if piece.region.conditions else ""
        density = tidy(piece.density, piece.region.inside(case).domain)
        yield Remark(say(template, start, kind, density, Tuple(*names) if names[1:] else names[0], where))


def _the_change(change: Changed) -> Iterator[Step]:
    solved = dict.fromkeys(piece.solved[-1] for piece in change.pieces[:MAX_SHOWN] if piece.solved)
    for x, point, jacobian in solved:
        if change.statistic.is_Symbol and jacobian == 1:
            continue
        template = "{} is {} where {} = {}, and this change of variable has the Jacobian {}."
        yield Remark(say(template, change.statistic, change.value, x, point, jacobian), again="")


def _lines(entry: Averaged, question: Question, case: Case) -> list[tuple[Basic, str]]:
    """The chain from the integral as it is first written to its value, with a reason for each link."""
    total = tidy(entry.total, case.domain)
    if len(entry.parts) != 1:
        first = [_neat(part.stages[0], case) if part.stages else tidy(part.value, case.domain) for part in entry.parts]
        shown = [(Terms(*first), "adding over the parts of the law")] if 0 < len(first) <= MAX_SHOWN else []
        return [*shown, (total, "")]
    stages = entry.parts[0].stages
    reasons = [_opening_reason(entry, stages, question), *(_reason_for(stage) for stage in stages)]
    return list(zip([*(_neat(stage, case) for stage in stages), total], reasons, strict=True))


def _opening_reason(entry: Averaged, stages: tuple[Expr, ...], question: Question) -> str:
    verb = "summing" if stages and not stages[0].has(Integral) else "integrating"
    if entry.role == "density":
        return f"{verb} out the other variables" if stages else "the joint density there"
    return f"{verb} the joint law over the event" if isinstance(question.quantity, Probability) else "definition"


def _reason_for(stage: Expr) -> str:
    while isinstance(stage.args[0], Integral | Sum):
        stage = stage.args[0]
    return "the inner sum" if isinstance(stage, Sum) else "the inner integral"


def _in_words(entry: Averaged, question: Question, case: Case) -> Words:
    chain = listing(dict.fromkeys(line for line, _ in _lines(entry, question, case)), " = ")
    if entry.role == "given":
        return say("What is given has the probability or density {}.", chain)
    is_conditional = getattr(question.quantity, "given", None) is not None
    if entry.role == "density":
        start = "Together with what is given, the" if is_conditional else "The"
        return say("{} density or mass of {} is {}.", start, question.written.args[0], chain)
    if isinstance(question.quantity, Probability):
        return say("{} {}.", "Together with the event it has" if is_conditional else "The event has probability", chain)
    return say("Weighting the joint law by {} gives {}.", question.written.args[0], chain)


def _neat(stage: Basic, case: Case) -> Basic:
    if not isinstance(stage, Integral | Sum):
        return tidy(stage, case.domain) if not stage.atoms(Symbol).isdisjoint(stage.free_symbols) else stage
    x, low, high = stage.args[1]
    inside = case.within(x, low, high) if isinstance(stage, Integral) else case.given(x >= low, x <= high)
    return bind(type(stage), _neat(stage.args[0], inside), stage.args[1])
