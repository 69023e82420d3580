"""What a solution takes from the way that its problem was written."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterable, Iterator
from typing import Any

from sympy import Basic, Eq, Expr, IndexedBase, MatrixSymbol, Rational, Symbol, Tuple

from symest.algebra.expr.binders import free_names, nodes_of
from symest.model.quantities import OLS, WLS, Bayes, Quantity, is_random
from symest.model.quantities.testing import PValue
from symest.model.variables import names_within
from symest.render.formula.conventions import Conventions, decimal_places
from symest.render.formula.latex import latex_of
from symest.render.formula.layout.estimators import NAMED, estimator_key, of_parameter, parameters_of
from symest.render.formula.layout.sums import shapes_of_constants
from symest.render.formula.naming import formulas_in
from symest.render.wording import DESCRIPTIONS, parts_of
from symest.results.problem import Problem, Request
from symest.results.steps import Words, listing, say

_FOR_FUNCTIONS = ("tau", "psi", "eta", "xi", "omega", "kappa")
_DECIMAL = re.compile(r"(?<![\w.])(\d{0,30}\.\d{1,30})(?![\d.]\d)|(?<![\w.])(\d{1,3}) ?\\?%")


class ReadersForms:
    """The conventions of a problem, whose text is `source`. Estimators that occur in `steps` are given names."""

    def __init__(self, problem: Problem, source: str, steps: tuple[Any, ...] = ()) -> None:
        self.problem = problem
        self._requests = [request for request in problem.requests if isinstance(request, Request)]
        self._stated = Tuple(*problem.variables, *problem.definitions, *(r.mentioned for r in self._requests))
        self._is_worked = bool(steps)
        self._estimators = self._named(formulas_in(tuple(steps))) | self._named_p_values()
        self.conventions = Conventions(
            frozenset(self._decimals(source)),
            self._whole(),
            self._sizes(),
            shapes_of_constants([*problem.variables, *problem.definitions]) if steps else frozenset(),
            tuple((key, name) for key, (name, _) in self._estimators.items()),
            is_worked=self._is_worked,
        )

    def statements(self) -> tuple[str, ...]:
        """The definition of each estimator's name, for a checker. It must be asked for outside the conventions."""
        meanings = dict(self._estimators.values())
        return tuple(f"{latex_of(Symbol(name))} = {latex_of(meaning)}" for name, meaning in meanings.items())

    def introductions(self) -> Iterator[Words]:
        """What the names of the estimators mean, where the setting uses them. A question names its own."""
        bodies = Tuple(*(definition.body for definition in self.problem.definitions))
        used = {estimator_key(node, name) for node in bodies.atoms(*NAMED) for name, _ in parameters_of(node)}
        # An author's own wording does not give the letter of the estimator of a function.
        worded = (self.problem.requests[k] for part in parts_of(self.problem) if part.wording for k in part.positions)
        asked = Tuple(*(request.mentioned for request in worded if isinstance(request, Request)))
        pairs = ((node, name) for node in asked.atoms(*NAMED) for name, _ in parameters_of(node))
        used |= {estimator_key(node, name) for node, name in pairs if not name.is_Symbol}
        meanings = []
        for name, estimator in (pair for key, pair in self._estimators.items() if key in used):
            words = DESCRIPTIONS[estimator.written].format(estimator="estimator", target="{}")
            meanings.append(say(f"{{}} is {words}", Symbol(name), estimator.target))
        if meanings:
            yield say("Here {}", listing(meanings, ", and "))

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
        """θ̂ for the only estimator of θ, a subscript where there are several, and τ̂ for that of a function."""
        found: dict[Basic, dict[Hashable, Basic]] = defaultdict(dict)
        asked = dict.fromkeys(node for request in self._requests for node in _estimators_in(request.mentioned))
        for estimator in (*asked, *_estimators_in(Tuple(*formulas))) if self._is_worked else ():
            for target, _ in parameters_of(estimator):
                if not is_random(target):
                    found[target].setdefault(estimator_key(estimator, target), of_parameter(estimator, target))
        keys = {estimator_key(estimator, target) for estimator in asked for target, _ in parameters_of(estimator)}
        taken = {name.name for name in names_within(self._stated) | free_names(self._stated)}
        spare = iter(letter for letter in _FOR_FUNCTIONS if not {letter, f"{letter}hat"} & taken)
        names: dict[Hashable, tuple[str, Basic]] = {}
        for target, estimators in found.items():
            if isinstance(target, Symbol | MatrixSymbol | IndexedBase) and _takes_a_hat(target.name.partition("_")[0]):
                # Beside a plain estimator, one on the way to it that takes other parameters as known keeps its name.
                chosen = {key: each for key, each in estimators.items() if key in keys or not each.known} or estimators
                stem = target.name
            else:
                chosen = {key: each for key, each in estimators.items() if key in keys and self._needs_a_name(each)}
                stem = next(spare, "") if chosen else ""
            for (key, estimator), mark in zip(chosen.items(), self._marks(list(chosen.values())), strict=True):
                head, _, subscript = stem.partition("_")
                name = f"{head}hat_{','.join(filter(None, (subscript, mark)))}".rstrip("_")
                if stem and name not in taken:
                    names |= dict.fromkeys(self._alike(key, estimators), (name, estimator))
        return names

    def _named_p_values(self) -> dict[Hashable, tuple[str, Basic]]:
        """A letter for each p-value within a formula, which the heading of its part then describes."""
        unworded = (self.problem.requests[part.positions[0]] for part in parts_of(self.problem) if not part.wording)
        subjects = (request.subject for request in unworded if isinstance(request, Request) and self._is_worked)
        formulas = (subject for subject in subjects if isinstance(subject, Expr) and not isinstance(subject, Quantity))
        found = list(dict.fromkeys(node for formula in formulas for node in sorted(formula.atoms(PValue), key=str)))
        methods = [node.method for node in found]
        marks = methods if len(set(methods)) == len(methods) else range(1, len(found) + 1)
        taken = {name.name for name in names_within(self._stated)}
        names = {node: f"P_{mark}" for node, mark in zip(found, marks, strict=True)}
        return {node: (name, node) for node, name in names.items() if name not in taken}

    def _needs_a_name(self, estimator: Basic) -> bool:
        """Whether an estimator of a function has no symbol of its own, as a posterior mean that is asked for has."""
        is_a_mean = isinstance(estimator, Bayes) and not estimator.options
        return not is_a_mean or any(r.subject != estimator and r.mentioned.has(estimator) for r in self._requests)

    def _marks(self, estimators: list[Any]) -> list[str]:
        """The subscripts that tell the estimators of one target apart: their kinds, or else letters."""
        kinds = [type(estimator).__name__ for estimator in estimators]
        # Where least squares is only the way to the MLE, they are one estimator.
        if len(kinds) == 1 or (sorted(kinds) in (["MLE", "OLS"], ["MLE", "WLS"]) and not self._stated.has(OLS, WLS)):
            return [""] * len(kinds)
        if len(set(kinds)) == 1 and len(kinds) == 2 and bool(estimators[0].known) != bool(estimators[1].known):
            return ["0" if estimator.known else "" for estimator in estimators]
        return kinds if len(set(kinds)) == len(kinds) else [chr(ord("A") + k % 26) for k in range(len(kinds))]

    def _alike(self, key: Hashable, estimators: dict[Hashable, Basic]) -> Iterator[Hashable]:
        """The key, and those of the same estimator that take as known a parameter whose value is assumed."""
        equations = (fact.statement for fact in self.problem.context.facts if isinstance(fact.statement, Eq))
        fixed, own = {equation.lhs for equation in equations if equation.rhs.is_number}, estimators[key]
        for other, each in estimators.items():
            if (type(each), each.options, {*each.known} - fixed) == (type(own), own.options, {*own.known} - fixed):
                yield other


def _estimators_in(formula: Basic) -> list[Basic]:
    return sorted(nodes_of(formula, *NAMED), key=str)


def _takes_a_hat(stem: str) -> bool:
    return latex_of(Symbol(f"{stem}hat")).startswith(r"\hat")
