"""How a worked solution opens: the laws with their densities, the names, the assumptions and the data."""

from collections.abc import Iterator

from sympy import Expr, IndexedBase, S, Symbol, Tuple

from symest.algebra.binders import free_names
from symest.errors import Undecided
from symest.model.context import Context
from symest.model.populations import Population, Weighted
from symest.model.problem import Problem
from symest.model.steps import Equation, Remark, Step, Words, listing, say
from symest.model.variables import POSITION, Definition, Variable

MAX_SHOWN = 20


def setting(problem: Problem) -> tuple[Step, ...]:
    steps = [step for variable in problem.variables for step in _introduced(variable)]
    steps += [Equation(_term(name), name.body, role="definition") for name in problem.definitions]
    steps += [Remark(say("The prior for {} is {}.", *prior.args)) for prior in problem.priors]
    return (*steps, *_assumed(problem.context))


def _introduced(variable: Variable) -> Iterator[Step]:
    law, draws = variable.law, _draws(variable)
    if law is None:
        kind = "is a random variable" if variable.size is None else "are random variables"
        yield Remark(say("{} {} with finite moments.", draws, kind))
        return
    if law.joint:
        yield Remark(say("{} are the counts of one draw from {}.", draws, law))
        return
    if variable.size is None:
        yield Remark(say("{} has the distribution {}.", draws, law))
    else:
        how = "independent draws" if variable.replace_draws else "drawn without replacement"
        yield Remark(say("{} are {} from {}.", draws, how, law))
    if not isinstance(law, Population | Weighted):
        yield from _density(variable)


def _density(variable: Variable) -> Iterator[Step]:
    law = variable.law
    assert law is not None
    taken = {name.name for name in free_names(law)}
    x = Symbol(
        next(letter for letter in (variable.name.lower(), *"xyzuvw") if len(letter) == 1 and letter not in taken)
    )
    try:
        formula = Context().domain(variable).refine(law.density(x))
    except Undecided:
        return
    inside = law.contains(x)
    where = "" if inside is S.true else say(" where {}", inside)
    yield Remark(say("The {} is {}{}.", "mass function" if law.discrete else "density", formula, where))


def _assumed(context: Context) -> Iterator[Step]:
    facts = [
        say("{}", f.statement) if f.where is S.true else say("{} for {}", f.statement, f.where) for f in context.facts
    ]
    if facts:
        yield Remark(say("Assume {}.", listing(facts, "; ")))
    for name, column in context.data.items():
        if len(column) > MAX_SHOWN:
            yield Remark(say("There are {} observed values of {}.", len(column), Symbol(name)))
        else:
            yield Remark(say("The data are {} = {}.", Symbol(name), Tuple(*column) if len(column) > 1 else column[0]))


def _draws(variable: Variable) -> Words:
    size = variable.size
    if size is None or (size.is_Integer and size <= 3):
        return listing(variable.draw(k + 1) for k in range(size or 1))
    return say("{}, …, {}", variable.draw(1), variable.draw(size))


def _term(name: Definition) -> Expr:
    return name if name.size is None else IndexedBase(name)[POSITION]
