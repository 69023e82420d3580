"""Distributions, in the notation's own words."""

from sympy import Expr, S

from symest.model.families import JointDensity, JointMoments, Mixture
from symest.model.families.family import Family
from symest.model.families.formulas import LawByFormula
from symest.model.law import Law
from symest.model.populations import PopulationOfTerms, Run, UnlistedPopulation, Weighted
from symest.model.vectors import VectorMoments, VectorNormal
from symest.render.formula.boxes import DOTS, Box, Fence, Level, Prose, Row, Sign, Word, call, joined
from symest.render.formula.conventions import current
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import MAX_LISTED, box_of, entry, listing
from symest.render.formula.layout.tables import SAMPLING_LAWS
from symest.results.table import Table


@box_of.register
def _law(node: Law) -> Box:
    return call(type(node).__name__, *map(box_of, node.args))


@box_of.register
def _family(node: Family) -> Box:
    name = SAMPLING_LAWS.get(node.family_name) if current().is_worked else None
    arguments = (_keyword(key, value) if key else box_of(value) for key, value in node.written())
    return call(name or node.family_name, *arguments)


@box_of.register
def _formula(node: LawByFormula) -> Box:
    x, (low, high) = node.letter(), node.support()
    if current().is_worked:
        where = [] if node.contains(x) is S.true else [Prose(" for "), box_of(node.contains(x))]
        kind = Prose("mass function " if node.discrete else "density ")
        return Row((kind, box_of(node.density(x)), *where), Level.RELATION)
    if not node.discrete:
        ends = [box_of(low), Sign("<"), box_of(x), Sign("<"), box_of(high)]
        return call("Density", box_of(node.density(x)), Row(tuple(ends), Level.RELATION))
    values = [box_of(low), box_of(low + 1), DOTS] if low.is_finite is not False else [DOTS]
    values += [box_of(high)] if high.is_finite is not False else []
    return call("Mass", box_of(node.density(x)), related(box_of(x), "=", joined(values)))


@box_of.register
def _mixture(node: Mixture) -> Box:
    return call("Mixture", *(entry(weight, law) for weight, law in node.components))


@box_of.register
def _joint_density(node: JointDensity) -> Box:
    return call("Density", box_of(node.density(node.letters)), box_of(node.contains(node.letters)))


@box_of.register
def _joint_moments(node: JointMoments) -> Box:
    return call(node.family_name, *map(box_of, node.args))


@box_of.register
def _of_terms(node: PopulationOfTerms) -> Box:
    return call("Population", box_of(node.member(S.One)), DOTS, box_of(node.member(node.population_size())))


@box_of.register
def _vector_law(node: VectorMoments) -> Box:
    return call("Normal" if isinstance(node, VectorNormal) else "Moments", *map(box_of, node.args))


@box_of.register
def _weighted(node: Weighted) -> Box:
    values, weights = node.values, node.weights
    if node.population_size() is None:
        return call("Mass", listing(len(values), lambda k: entry(values[k], weights[k])))
    if node.total() == len(values):
        return call("Population", listing(len(values), lambda k: box_of(values[k])))
    if node.total().is_Integer and node.total() <= MAX_LISTED:
        return call("Population", *(box_of(v) for v, count in zip(values, weights, strict=True) for _ in range(count)))
    return call("Population", listing(len(values), lambda k: entry(values[k], weights[k])))


@box_of.register
def _run(node: Run) -> Box:
    first, last, step = node.args
    return call("Population", *map(box_of, [first] if step == 1 else [first, first + step]), DOTS, box_of(last))


@box_of.register
def _unlisted(node: UnlistedPopulation) -> Box:
    arguments = [_keyword(*pair) for pair in zip(("size", "mean", "variance"), node.stated, strict=False)]
    higher = [_keyword("moments", node.stated[3:])] if node.stated[3:] else []
    return call("Population", *arguments, *higher)


@box_of.register
def _table(node: Table) -> Box:
    return Fence(listing(len(node), lambda k: entry(node.value(k), node.probability(k))), "{}")


def _keyword(name: str, value: Expr) -> Box:
    return related(Word(name), "=", box_of(value))
