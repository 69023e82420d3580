"""What a solution takes from the way that its problem was written."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from sympy import Basic, Rational, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.model.quantities import OLS, WLS, is_random
from symest.model.variables import names_within
from symest.render.formula.conventions import Conventions, decimal_places
from symest.render.formula.latex import latex_of
from symest.render.formula.layout.estimators import NAMED, estimator_key, of_parameter, parameters_of
from symest.render.formula.naming import formulas_in
from symest.render.wording import DESCRIPTIONS
from symest.results.problem import Problem, Request
from symest.results.steps import Words, say

_DECIMAL = re.compile(r"(?<![\w.])(\d{0,30}\.\d{1,30})(?![\d.]\d)|(?<![\w.])(\d{1,3}) ?\\?%")


class ReadersForms:
    """The conventions of a problem, whose text is `source`. Estimators that occur in `steps` are given names."""

    def __init__(self, problem: Problem, source: str, steps: tuple[Any, ...] = ()) -> None:
        self.problem = problem
        self._requests = [request for request in problem.requests if isinstance(request, Request)]
        self._stated = Tuple(*problem.variables, *problem.definitions, *(r.mentioned for r in self._requests))
        self._estimators = self._named(formulas_in(tuple(steps)))
        self.conventions = Conventions(
            frozenset(self._decimals(source)),
            self._whole(),
            self._sizes(),
            tuple((key, name) for key, (name, _) in self._estimators.items()),
            is_worked=bool(steps),
        )

    def statements(self) -> tuple[str, ...]:
        """The definition of each estimator's name, for a checker. It must be asked for outside the conventions."""
        meanings = dict(self._estimators.values())
        return tuple(f"{latex_of(Symbol(name))} = {latex_of(meaning)}" for name, meaning in meanings.items())

    def introductions(self) -> Iterator[Words]:
        """What the names of the estimators mean, where the setting uses them or several share a letter."""
        bodies = Tuple(*(definition.body for definition in self.problem.definitions))
        used = {estimator_key(node, name) for node in bodies.atoms(*NAMED) for name, _ in parameters_of(node)}
        for key, (name, estimator) in self._estimators.items():
            if key in used or name.endswith(type(estimator).__name__):
                words = DESCRIPTIONS[estimator.written].format(estimator="estimator", target="{}")
                yield say(f"Write {{}} for {words}", Symbol(name), estimator.target)

    def _decimals(self, source: str) -> Iterator[Rational]:
        for decimal, percent in _DECIMAL.findall(re.sub(r"#.*", "", source)):
            yield Rational(f"0{decimal}") if decimal else Rational(int(percent), 100)
        for columns in self.problem.columns.values():
            sizes = (column.denominator for column in columns.values if column.numerators)
            yield from (Rational(1, size) for size in sizes if decimal_places(size))

    def _whole(self) -> frozenset[Symbol]:
        domain = self.problem.context.domain(self._stated)
        names = (name for name in names_within(self._stated) if type(name) is Symbol)
        return frozenset(filter(domain.is_integer, names))

    def _sizes(self) -> frozenset[tuple[str, int]]:
        given = (self.problem.context.data, *(request.data for request in self._requests))
        return frozenset((name, len(column)) for data in given for name, column in data.items())

    def _named(self, formulas: Iterable[Basic]) -> dict[Hashable, tuple[str, Basic]]:
        """θ̂ for the only estimator of θ, and a subscript where there are several kinds."""
        found: dict[Symbol, dict[Hashable, Basic]] = defaultdict(dict)
        for estimator in sorted({node for formula in formulas for node in formula.atoms(*NAMED)}, key=str):
            for parameter, _ in parameters_of(estimator):
                if parameter is not None and not is_random(parameter):
                    found[parameter].setdefault(estimator_key(estimator, parameter), of_parameter(estimator, parameter))
        taken = {name.name for name in names_within(self._stated) | free_names(self._stated)}
        names = {}
        for parameter, estimators in found.items():
            # Beside the plain estimator, one that takes other parameters as known keeps its full name.
            plain = {key: estimator for key, estimator in estimators.items() if not estimator.known}
            estimators = plain or estimators
            kinds = [type(estimator).__name__ for estimator in estimators.values()]
            # Where least squares is only the way to the MLE, they are one estimator.
            is_one = sorted(kinds) in (["MLE", "OLS"], ["MLE", "WLS"]) and not self._stated.has(OLS, WLS)
            head, _, subscript = parameter.name.partition("_")
            for (key, estimator), kind in zip(estimators.items(), kinds, strict=True):
                below = ",".join(filter(None, (subscript, kind if len(kinds) > 1 and not is_one else "")))
                name = f"{head}hat_{below}".rstrip("_")
                if kinds.count(kind) == 1 and name not in taken and _takes_a_hat(head):
                    names[key] = name, estimator
        return names


def _takes_a_hat(stem: str) -> bool:
    return latex_of(Symbol(f"{stem}hat")).startswith(r"\hat")
