"""Densities, moments, and sums or integrals over all values, under one joint law that has no formula.

The joint density is an unknown positive function divided by its own total, and every other density is made from it.
An integral is a finite sum over unknown points with unknown weights. So marginals, Bayes' rule, the tower rule and a
change in the order of integration are all plain algebra, and what holds for every such law holds for the text's.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

from sympy import Basic, Expr, Function, Mul, S, Sum, Symbol, log, sqrt

from symest.algebra.expr.binders import bind
from symest.algebra.expr.conditions import Indicator
from symest.documents.context import letters
from symest.documents.context.statements import Theme
from symest.documents.meaning import joint_densities, ranges
from symest.documents.meaning.functions_of_point import functions_of_point
from symest.documents.meaning.joint_variables import (
    MAIN_FAMILY,
    Item,
    JointVariables,
    WrittenDensity,
    compared_laws,
    is_distribution,
    is_moment,
    label_of,
    measure_of,
    running_names,
)
from symest.documents.trees import (
    called,
    is_index,
    letter,
    names_in,
    relation,
    squared_name,
)
from symest.notation import Builder, Call, Name, Node, name_of
from symest.notation.syntax.tree import bare, core_of, items_of, joined, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

MAX_VARIABLES = 4
Values = Mapping[str, Expr]


@dataclass
class JointModel:
    scope: DocumentScope
    variables: JointVariables
    _depth: int = 0

    def value_of(self, node: Node, build: Builder) -> Basic | None:
        """The value of a density, a moment, or a sum or an integral over a variable. None for any other node."""
        if node.kind == "integral" or (node.kind, node.text) == ("operator", "sum"):
            return self._total(node, build)
        if node.kind == "derivative" and not any(
            part in node.children[0].walk() for by in node.children[1:] for part in by.walk()
        ):
            raise mistake(node, "the joint law may move with this variable")
        if density := self.variables.densities.get(node):
            return self._written_density(density, build)
        if laws := compared_laws(node):
            return self._divergence(node, laws, build)
        call = called(node)
        if call and self.variables.is_entropy(call):
            return self._entropy(call, build)
        return self._moment(call, build) if call and is_moment(call) else self._distribution_function(node, build)

    def _written_density(self, density: WrittenDensity, build: Builder) -> Expr:
        return self._density(
            density.family, self._values(density.items, build), self._values(density.given, build), build
        )

    def _values(self, items: Sequence[Item], build: Builder) -> dict[str, Expr]:
        return {label: self._value(node, build) for label, node in items}

    def _value(self, node: Node, build: Builder) -> Expr:
        name = name_of(node)
        if name and name.spelling in {*build.bound, *self.scope.values}:
            return build.scalar(node)
        return joint_densities.value_at(node, self.scope, build)

    def _density(self, family: str, values: Values, given: Values, build: Builder) -> Expr:
        parameters = self.variables.parameters(family)
        given = {**self._values([each for each in parameters.items() if each[0] not in given], build), **given}
        if self._is_differentiated(parameters) and given.keys() == parameters.keys():
            total = Function(f"total of {family}", positive=True, nargs=len(given))(*(given[k] for k in sorted(given)))
        else:
            total = self._marginal(family, given, build)
        return self._marginal(family, {**given, **values}, build) / total

    def _is_differentiated(self, parameters: Mapping[str, Node]) -> bool:
        """Whether a parameter is differentiated by, in a text that does not say that its model is regular."""
        moving = any(label_of(name) in parameters for name in self.scope.symbols.variables)
        return moving and not self.scope.knowledge.get(Theme, "regularity")

    def _marginal(self, family: str, values: Values, build: Builder) -> Expr:
        """The unknown function, summed over the variables that have no value."""
        labels = self.variables.families[family]
        if len(labels) - len(self.variables.parameters(family)) > MAX_VARIABLES or not values.keys() <= set(labels):
            raise mistake(letter(family), "this density has too many variables")
        fixed = [values[label] for label in sorted(self.variables.parameters(family))]
        # The law of X_i may move with i.
        subscripts = {part for label in labels for part in label.partition("_")[2] if part.isalpha()}
        fixed += [build.bound.get(text, Symbol(text)) for text in sorted(subscripts)]

        def kernel(points: Values) -> Expr:
            groups = self.variables.independent_groups(family)
            factors = (
                (group, [*({**values, **points}[label] for label in group), *fixed]) for group in groups if group
            )
            return Mul(*(Function(f"{family}[{' '.join(g)}]", positive=True, nargs=len(at))(*at) for g, at in factors))

        return self._over({label: self._measure(label) for label in labels if label not in values}, kernel, build)

    def _measure(self, label: str) -> str:
        summed = self.variables.summed
        return summed.get(label) or min(summed.values(), default="sum")

    def _over(self, measures: Mapping[str, str], term: Callable[[Values], Expr], build: Builder) -> Expr:
        """The sum of `term` over all the points of each variable."""
        indices = {name: Symbol(f"k'{self._depth + number}") for number, name in enumerate(measures)}
        self._depth += len(indices)
        try:
            with build.gathering():
                total = term({name: Function(f"point of {measures[name]}")(k) for name, k in indices.items()})
        finally:
            self._depth -= len(indices)
        for name, index in indices.items():
            count = Symbol(f"terms of {measures[name]}", positive=True, integer=True)
            # Without weights, an integral would have the bounds of a sum, such as p(x) <= 1.
            weight = 1 if measures[name] == "sum" else Function(f"weight of {measures[name]}", positive=True)(index)
            total = bind(Sum, weight * total, (index, S.One, count))
        return total

    @contextmanager
    def _at(self, points: Values, build: Builder) -> Iterator[None]:
        """The names stand for these points, also within the definitions of other names."""
        with build.binding(points), self.scope.calling({**self.scope.values, **points}):
            yield

    def _total(self, node: Node, build: Builder) -> Expr | None:
        listed = self.variables.enumerated(node)
        names = listed or running_names(node)
        if not names or not (listed or self._runs_over_values(node, names)):
            return None
        measure = called(bare(node.children[3])) if node.kind == "integral" else None
        of_square = node.kind == "integral" and squared_name(bare(node.children[3]))

        def term(points: Values) -> Expr:
            values = {spelling: sqrt(point) if of_square else point for spelling, point in points.items()}
            for spelling, point in () if listed else points.items():
                values = functions_of_point(node.children[2], spelling, point, self.scope, build) | values
            with self._at(values, build):
                value = build.scalar(node.children[2]) * (1 if listed else self._within_range(node, names, build))
            if measure and is_distribution(measure):
                owner = name_of(measure.name.subscript) if measure.name.subscript and not names[1:] else None
                values = {label_of(owner or name): points[name.spelling] for name in names}
                return value * self._density(MAIN_FAMILY, values, {}, build)
            return value

        return self._over(dict.fromkeys((name.spelling for name in names), measure_of(node)), term, build)

    def _runs_over_values(self, node: Node, names: Sequence[Name]) -> bool:
        """Whether the variables are no mere indices, and the limits, if there are any, can be said."""
        lower, upper, body = node.children[:3]
        densities = [self.variables.densities[part] for part in body.walk() if part in self.variables.densities]
        is_value = any(value == names[0].node for each in densities for _, value in (*each.items, *each.given))
        if node.kind == "integral":
            return is_value or upper.kind == "empty" or label_of(names[0]) in self.variables.families[MAIN_FAMILY]
        if upper.kind == "empty":
            in_subscripts = any(name.subscript and names[0].node in name.subscript.walk() for name in names_in(body))
            is_started = (lower.kind, lower.text) == ("relation", "=")
            return not in_subscripts and not is_started and (is_value or not is_index(names[0].node))
        # The classes k = 1, ..., K are all the classes.
        counts_all = lower.text == "=" and lower.children[1].text == "1" and upper.is_name(names[0].letter.upper())
        return (
            is_value
            and counts_all
            and not any(names[0].node in n.subscript.walk() for n in names_in(body) if n.subscript)
        )

    def _within_range(self, node: Node, names: Sequence[Name], build: Builder) -> Expr:
        """The weight, 1 or 0, that the limits of a sum or an integral give a point."""
        lower, upper = bare(node.children[0]), node.children[1]
        if upper.kind != "empty":
            if node.kind == "operator" or self._is_parameter_space(node, names[0]):
                return S.One
            if name_of(bare(node.children[3])) is None:
                raise mistake(node, "these limits may be those of the variable or of its function")
            point = build.scalar(names[0].node)
            low, high = (build.scalar(end.children[1] if end.kind == "relation" else end) for end in (lower, upper))
            return _beyond(point, low) - _beyond(point, high)
        if node.kind == "integral" and lower.kind not in ("relation", "empty"):
            lower = relation(joined("list", [name.node for name in names]), "in", lower)
        conditions = [part for side in items_of(lower, "pair") for part in items_of(side) if part.kind == "relation"]
        conditions = [
            each for each in conditions if each.text != "in" or not self._is_support(each.children[1], node, build)
        ]
        return Mul(*(self._indicator(each, build) for each in conditions))

    def _is_parameter_space(self, node: Node, name: Name) -> bool:
        """Whether the text shows that the limits take in every value, and no event speaks of other values."""
        lower, upper = node.children[:2]
        is_whole = lower.text == "0" and (name.spelling, upper.text) in self.scope.symbols.reading.ranges
        return is_whole and not any(each.kind == "relation" or each.is_name("F") for each in self.variables.nodes)

    def _is_support(self, collection: Node, node: Node, build: Builder) -> bool:
        self.scope.bound_names = frozenset(build.bound) - {name.spelling for name in running_names(node)}
        parts = items_of(collection, "product")
        return all(core_of(part).text == "R" or ranges.is_support(part, node, self.scope) for part in parts)

    def _indicator(self, event: Node, build: Builder) -> Expr:
        """No single value of a variable that is integrated over has a probability, so X > a is X >= a."""
        signs = event.text.split() if event.kind == "relation" else []
        sides = [name_of(side) for side in event.children] if signs and set(signs) <= {"<", "<=", ">", ">="} else []
        places = [
            k for k, name in enumerate(sides) if name and self.variables.summed.get(label_of(name), "sum") == "integral"
        ]
        places = [k for k in places if event.children[k].is_name(*map(str.upper, self.variables.summed))] or places
        if len(places) != 1 or len(signs) > 2 or len({sign[0] for sign in signs}) > 1 or (signs[1:] and places != [1]):
            return Indicator(build.event(event))
        values, place = [*map(build.scalar, event.children)], places[0]
        if signs[0][0] == ">":
            values, place = values[::-1], len(values) - 1 - place
        ends = [S.NegativeInfinity, *values, S.Infinity]
        return _beyond(values[place], ends[place]) - _beyond(values[place], ends[place + 2])

    def _distribution_function(self, node: Node, build: Builder) -> Expr | None:
        """F_X(a), or F(a) where there is only one variable."""
        call, labels = called(node), self.variables.families[MAIN_FAMILY]
        if call is None or call.name.letter != letters.DISTRIBUTION_FUNCTION or call.primes or call.power:
            return None
        owner = name_of(call.name.subscript) if call.name.subscript else None
        label = label_of(owner) if owner else labels[0] if len(labels) == 1 else ""
        if self.variables.summed.get(label) != "integral" or call.given or call.arguments[1:] or call.name.accents:
            return None
        level = build.scalar(call.arguments[0])
        return self._mean(MAIN_FAMILY, [label], {}, lambda points: 1 - _beyond(points[label], level), build)

    def _mean(
        self, family: str, labels: Sequence[str], given: Values, statistic: Callable[[Values], Expr], build: Builder
    ) -> Expr:
        def term(points: Values) -> Expr:
            return statistic(points) * self._density(family, points, given, build)

        return self._over({label: self._measure(label) for label in labels}, term, build)

    def _moment(self, call: Call, build: Builder) -> Expr:
        kind = "Var" if call.name.letter == "V" else call.name.letter
        if call.power or kind not in ("E", "P", "Var", "Cov"):
            raise mistake(call.node, "this is no moment of the joint law")
        first, last = (Node("group", (call.arguments[k],), "{}") for k in (0, -1))
        if kind == "P":
            event = bare(joined("list", call.arguments))
            if name_of(event):
                raise mistake(call.node, "this event is not one of the variables")
            return self._expectation(call, lambda: self._indicator(event, build), build)
        if kind == "E":
            return self._expectation(call, lambda: build.scalar(first), build)
        x, y = (self._expectation(call, partial(build.scalar, part), build) for part in (first, last))
        return self._expectation(call, lambda: build.scalar(first) * build.scalar(last), build) - x * y

    def _expectation(self, call: Call, statistic: Callable[[], Expr], build: Builder) -> Expr:
        law = self._law_of(call, build)
        given, inside = self._values(law.given, build), joined("list", call.arguments)
        names = {name.spelling: label_of(name) for name in self.variables.averaged(inside)}
        names |= {name.spelling: label for label, value in law.items if (name := name_of(value))}
        if self.variables.has_other_chance(inside):
            raise mistake(call.node, "this is not a function of the variables of the joint law")
        outcome = self.variables.outcome

        def at(points: Values) -> Expr:
            known = {**given, **points}
            if outcome and label_of(outcome) in points:
                return self._at_outcome(outcome, points[label_of(outcome)], statistic, build)
            with self._at({spelling: known[label] for spelling, label in names.items() if label in known}, build):
                return statistic()

        return self._mean(law.family, [label for label, _ in law.items], given, at, build)

    def _at_outcome(self, outcome: Name, point: Expr, statistic: Callable[[], Expr], build: Builder) -> Expr:
        """The statistic with X(ω) for each X."""
        with self._at({outcome.spelling: point}, build):
            values = {name.spelling: build.scalar(node) for name, node in self.variables.functions_of_outcome.items()}
        with self._at(values, build):
            return statistic()

    def _law_of(self, call: Call, build: Builder) -> WrittenDensity:
        """The density that a moment is taken against, as its subscript and its bar say."""
        subscript, variables = call.name.subscript, self.variables
        given = variables.items(call.given)
        if given is None:
            raise mistake(call.node, "this is given something other than values of the variables")
        stated = self._stated_law(subscript) if subscript else None
        if subscript and stated is None:
            raise mistake(call.node, "the law of this moment cannot be told")
        if stated and stated.items:
            return WrittenDensity(stated.family, stated.items, (*stated.given, *given))
        given += stated.given if stated else ()
        if outcome := variables.outcome:
            return WrittenDensity(MAIN_FAMILY, ((label_of(outcome), outcome.node),), tuple(given))
        free = (
            name
            for name in variables.averaged(joined("list", call.arguments))
            if name.letter.isupper() or name.spelling not in build.bound
        )
        items = {label_of(name): name.node for name in free if label_of(name) not in dict(given)}
        return WrittenDensity(MAIN_FAMILY, tuple(items.items()), tuple(given))

    def _stated_law(self, subscript: Node) -> WrittenDensity | None:
        """The law in E_q, E_{q(z)}, E_{z ~ q}, E_{Z | X} or E_X. That in E_theta has only a parameter."""
        variables, densities = self.variables, self.variables.densities
        drawn, law = subscript.children if (subscript.kind, subscript.text) == ("relation", "~") else (None, subscript)
        if law in densities:
            return densities[law]
        named = {density for node, density in densities.items() if node.children[0] == law}
        if drawn is not None and (items := variables.items(items_of(bare(drawn)))):
            named = {each for each in named if each.items == tuple(items)}
        if named or drawn is not None:
            return named.pop() if len(named) == 1 else variables.named(law)
        first, *rest = items_of(subscript, "given")
        items, given = variables.items(items_of(first)), variables.items([p for part in rest for p in items_of(part)])
        if not items or given is None:
            return None
        if {label for label, _ in items} <= variables.parameters(MAIN_FAMILY).keys() and not given:
            return WrittenDensity(MAIN_FAMILY, (), tuple(items))
        return WrittenDensity(MAIN_FAMILY, tuple(items), tuple(given))

    def _entropy(self, call: Call, build: Builder) -> Expr:
        """H(X | Y) or I(X; Y), in the base of the logarithms beside it."""
        own, others = (
            [label_of(name) for part in parts for name in names_in(part)] for parts in (call.arguments, call.given)
        )
        if call.name.letter == "I" and call.node.children[1].children[0].text != ";":
            raise mistake(call.node, "only the mutual information of two variables is read")

        def surprise(points: Values) -> Expr:
            values, given = ({label: points[label] for label in labels} for labels in (own, others))
            conditional = self._density(MAIN_FAMILY, values, given, build)
            if call.name.letter == "H":
                return -log(conditional)
            return log(conditional / self._density(MAIN_FAMILY, values, {}, build))

        return self._mean(MAIN_FAMILY, list(dict.fromkeys([*own, *others])), {}, surprise, build) / self._unit(
            call.node, build
        )

    def _divergence(self, node: Node, laws: Sequence[Node], build: Builder) -> Expr:
        """KL(q ‖ p), in the base of the logarithms beside it."""
        first, second = map(self.variables.named, laws)
        if first is None or second is None or dict(first.items).keys() != dict(second.items).keys():
            raise mistake(node, "the densities of this divergence cannot be told")
        given, other_given = (self._values(each.given, build) for each in (first, second))

        def log_ratio(points: Values) -> Expr:
            own = self._density(first.family, points, given, build)
            return log(own / self._density(second.family, points, other_given, build))

        return self._mean(first.family, [*dict(first.items)], given, log_ratio, build) / self._unit(node, build)

    def _unit(self, place: Node, build: Builder) -> Expr:
        """The natural logarithm of the base that the derivation's logarithms have."""
        logs = (each for node in self.variables.nodes if (each := called(node)) and each.name.letter in ("log", "ln"))
        bases = {each.name.subscript for each in logs}
        if len(bases) > 1:
            raise mistake(place, "the base of this entropy cannot be told")
        return log(build.scalar(base)) if (base := next(iter(bases), None)) else S.One


def _beyond(point: Expr, end: Expr) -> Expr:
    return S(int(end is S.NegativeInfinity)) if end.is_infinite else Indicator(point - end >= 0)
