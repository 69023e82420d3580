"""What a text shows of the range of a parameter, for an integral over a prior that has no formula."""

import re
from collections.abc import Iterator

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import Premise, StatedLaw, Unread
from symest.documents.trees import template
from symest.errors import InputError
from symest.notation import family_of, law_call, name_of

# By the upper end of a range that starts at 0.
_PRIORS = {"1": ("Beta",), "oo": ("Beta", "Gamma", "Exponential", "InverseGamma", "ChiSquared", "LogNormal")}
_MODELS = {"1": ("Bernoulli", "Binomial", "Geometric"), "oo": ("Poisson", "Exponential", "Gamma")}
_WORDS = {"1": r"beta prior|(?:the|a) (?:\w+ )?(?:probability|proportion)(?! d)", "oo": r"gamma prior|\bthe variance"}
_PREMISES = {"1": (r"x \in [0, 1]", r"x \in (0, 1)", "0 < x < 1", r"0 \le x \le 1"), "oo": ("x > 0", r"x \ge 0")}


def ranges_from_zero(knowledge: Knowledge) -> frozenset[tuple[str, str]]:
    """Each name with an upper end, "1" or "oo", such that all its values lie between 0 and that."""
    return frozenset((name, end) for end in _PRIORS for name in _names_below(end, knowledge))


def _names_below(end: str, knowledge: Knowledge) -> Iterator[str]:
    for stated in knowledge.every(StatedLaw):
        try:
            call = law_call(stated.law)
        except InputError:
            continue
        family = family_of(call)
        if family in _PRIORS[end]:
            yield stated.name.spelling
        if family in _MODELS[end] and (parameter := name_of(call.arguments[-1])):
            yield parameter.spelling
    for said in knowledge.every(Unread):
        if re.search(_WORDS[end], said.words) and not re.search(r"\blog|\bodds|\bminus|\bdifference", said.words):
            yield said.subject
    for premise in knowledge.every(Premise):
        names = filter(None, map(name_of, premise.relation.children))
        for name in names:
            if any(premise.relation == template(form, x=name.node) for form in _PREMISES[end]):
                yield name.spelling
