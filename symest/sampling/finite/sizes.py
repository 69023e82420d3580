"""How many samples there are."""

from math import lgamma, log, log10
from typing import Any

from sympy import Basic

from symest.model.families import Multinomial
from symest.model.populations import Weighted
from symest.model.variables import Variable
from symest.sampling.finite.budget import choices, roughly
from symest.sampling.finite.reach import as_run, kinds_of
from symest.sampling.finite.survey import Tied, survey

FEW = 36


def is_unordered(tied: Tied) -> bool:
    """Whether its samples are better listed as subsets."""
    return not tied.replace and tied.exchangeable and not tied.named


def are_few(*statistics: Basic, with_counts: bool = False) -> bool:
    """Whether the samples are few enough to list, from populations, tables or, `with_counts`, single counts."""
    digits = 0.0
    for tied in survey(statistics):
        for variable in tied.variables:
            law: Any = variable.law
            is_a_count = with_counts and not variable.shape and not law.joint and kinds_of(law)
            if not (isinstance(law, Weighted) or as_run(law) or is_a_count) or variable.varies:
                return False
            if tied.count(variable) > 8:
                return False
            digits += _digits(tied, variable)
    return digits < log10(FEW + 0.5)


def in_words(*statistics: Basic) -> str:
    digits = sum(_digits(tied, variable) for tied in survey(statistics) for variable in tied.variables)
    return f"{'about ' * (digits >= 9)}{roughly(digits)} samples"


def _digits(tied: Tied, variable: Variable) -> float:
    """The logarithm of the number of samples. Where values repeat without replacement, it is an upper bound."""
    law, count = variable.law, tied.count(variable)
    assert law is not None
    kinds = kinds_of(law) or 2
    if isinstance(law, Multinomial):
        return log10(choices(kinds + int(law.cells) - 2, kinds - 1))
    if variable.replace_draws:
        return count * log10(kinds)
    members = int(law.population_size() or 0)
    subsets = log10(choices(members, min(count, members)))
    if is_unordered(tied):
        return min(subsets, log10(choices(kinds + count - 1, count)))
    return min(subsets + lgamma(count + 1) / log(10), count * log10(kinds))
