"""The sentences that name the special functions and constants of a solution, where it first uses them."""

from collections.abc import Iterator, Sequence
from typing import Any

from sympy import Basic, S, harmonic, polygamma

from symest.algebra.expr.binders import fresh_index, has_nodes
from symest.render.formula.naming import formulas_in
from symest.results.steps import Equation, Remark, Step, listing, say

_EULER = type(S.EulerGamma)
_MEANINGS = {
    polygamma: say("ψ is the digamma function, the derivative of ln Γ"),
    _EULER: say("{} ≈ 0.5772 is Euler's constant", S.EulerGamma),
}


class SpecialFunctions:
    """It names each of them once in all the parts of a solution."""

    def __init__(self) -> None:
        self._unnamed = list(_MEANINGS)

    def named_in(self, steps: Sequence[Step], value: Any) -> Iterator[Step]:
        """The steps, with a sentence after the first chain that has one, or at the end if only the value does."""
        formulas: list[Basic] = []
        for step in steps:
            if not isinstance(step, Equation) or step.left is not None:
                yield from self._naming(formulas)
                formulas = []
            formulas += formulas_in(step)
            yield step
        yield from self._naming([*formulas, *formulas_in(value)])

    def _naming(self, formulas: Sequence[Basic]) -> Iterator[Remark]:
        new = [kind for kind in self._unnamed if any(has_nodes(formula, kind) for formula in formulas)]
        if not new:
            return
        self._unnamed = [kind for kind in self._unnamed if kind not in new]
        meanings = listing((_MEANINGS[kind] for kind in new), ", and ")
        k = fresh_index(*formulas)
        rule = say(" For a whole number {} ≥ 1, {} = {}.", k, polygamma(0, k), harmonic(k - 1) - S.EulerGamma)
        yield Remark(say("Here {}.{}", meanings, rule if new[1:] else ""))
