"""Which calls of a derivation are densities, and of which variables. `joint_model` gives them their values."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from symest.documents.context import letters
from symest.documents.context.statements import Property, Theme
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import (
    BUILT_IN,
    called,
    has_dots,
    is_index,
    is_mean,
    is_term,
    moment_call,
    names_in,
    parameter_name,
    subscript_letters,
)
from symest.errors import InputError
from symest.frozen import frozen
from symest.notation import Call, Name, Node, name_of, parse_formula
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tree import bare, items_of, joined, spell

MAIN_FAMILY = "p"
_DIVERGENCES = ("KL", "D_KL", "D", "KLD")
_DOUBLE_BAR = re.compile(r"\\\||\|\||\\(?:Vert|parallel)\b")
# A variable's label, and the tree of its value.
Item = tuple[str, Node]


@frozen
class WrittenDensity:
    """The density of the `items` given the `given` ones. Those of one `family` come from one joint density."""

    family: str
    items: tuple[Item, ...]
    given: tuple[Item, ...] = ()

    @property
    def labels(self) -> list[str]:
        return [label for label, _ in (*self.items, *self.given)]


def label_of(name: Name) -> str:
    """What X, x and x' share."""
    accents = "".join(accent for accent in name.accents if accent not in ("prime", "star"))
    return (name.letter + accents + (f"_{spell(name.subscript)}" if name.subscript else "")).lower()


def running_names(node: Node) -> list[Name]:
    """The variables of a sum or an integral."""
    parts: Sequence[Node] = ()
    if node.kind == "integral":
        differential = bare(node.children[3])
        measure = called(differential)
        parts = measure.arguments if measure else items_of(differential)
    elif (node.kind, node.text) == ("operator", "sum"):
        ranges = [part for each in items_of(bare(node.children[0]), "pair")[:1] for part in items_of(each)]
        heads = [part.children[0] if part.kind == "relation" else part for part in ranges]
        parts = [part for head in heads for part in items_of(bare(head))]
    return [name for part in parts if (name := parameter_name(part))]


@frozen
class JointVariables:
    symbols: SymbolTable

    @cached_property
    def nodes(self) -> list[Node]:
        trees = (*self.symbols.formulas, *(tree for premise in self.symbols.premises for tree in premise.trees))
        nodes = [node for tree in trees for node in tree.walk()]
        return nodes + [node for each in nodes for part in compared_laws(each) for node in part.walk()]

    @cached_property
    def _calls(self) -> list[Call]:
        return [call for node in self.nodes if (call := called(node))]

    @cached_property
    def moments(self) -> list[Call]:
        """The moments, the entropies and the probabilities of events that are no densities."""
        return [c for c in self._calls if (is_moment(c) or self.is_entropy(c)) and c.node not in self.densities]

    @cached_property
    def densities(self) -> dict[Node, WrittenDensity]:
        """Letters share a family, as in f(x | θ) π(θ), unless both are used for the same variables."""
        found = {call: parts for call in self._calls if self._may_be_density(call) and (parts := self._parts(call))}
        is_about_chance = len(found) > 1 or any(moment_call(c.node) or c.given for c in self._calls)
        first_letters: dict[tuple, str] = {}
        for call, parts in sorted(found.items(), key=lambda each: each[0].name.stem.lower() != MAIN_FAMILY):
            if parts.family == MAIN_FAMILY and not moment_call(call.node):
                first_letters.setdefault((len(parts.items), *parts.labels), call.name.stem)
        rivals = {
            call.name.stem
            for call, parts in found.items()
            if first_letters.get((len(parts.items), *parts.labels), call.name.stem) != call.name.stem
        } - {"P"}
        return {
            call.node: WrittenDensity(call.name.stem, parts.items, parts.given) if call.name.stem in rivals else parts
            for call, parts in found.items()
            if is_about_chance
        }

    def _may_be_density(self, call: Call) -> bool:
        name = call.name
        if call.primes or call.power or name.letter not in letters.DENSITIES | letters.GENERIC_DENSITIES:
            return False
        if name.subscript and any(map(is_index, items_of(name.subscript))):
            return False
        return name.letter != "f" or bool(call.given or name.subscript) or self._is_bare_density(name)

    def _is_bare_density(self, name: Name) -> bool:
        """Whether f(x) is a density. Beside p(x), or under an expectation, it is some function of x."""
        if any(other.name == name and other.given for other in self._calls):
            return True
        others = (other for other in self._calls if other.name.letter in letters.GENERIC_DENSITIES - {"P"})
        averaged = (n for c in self._calls if moment_call(c.node) for part in c.arguments for n in names_in(part))
        return not (any(others) or name in averaged or name.accents or self.symbols.knowledge.functions(name))

    def _parts(self, call: Call) -> WrittenDensity | None:
        name, is_probability = call.name, moment_call(call.node) is not None
        items, given = self.items(call.arguments), self.items(call.given)
        if not items or given is None or (is_probability and not self._is_of_values(call)):
            return None
        if items[0][1].kind == "list" and not given:
            return None
        if self._only_variable and not name.subscript and not is_probability:
            items = [(self._only_variable, items[0][1])]
        family = MAIN_FAMILY if name.letter != "q" and not name.accents else name.stem
        found = WrittenDensity(family, tuple(items), tuple(given))
        found = _with_subscript(found, name) if name.subscript else found
        return found if len(set(found.labels)) == len(found.labels) else None

    @cached_property
    def _only_variable(self) -> str:
        """The one variable whose density f is, whatever its argument is called. Nothing if there may be several."""
        plain = [call for call in self._calls if self._may_be_density(call) and not moment_call(call.node)]
        are_alike = all(call.name.spelling == "f" and not call.given and not call.arguments[1:] for call in plain)
        return min(self._capitals, default="x") if are_alike and len(self._capitals) < 2 else ""

    def _is_of_values(self, call: Call) -> bool:
        """Whether a probability is that of values, as P(X = x) is, rather than that of an event with a name."""
        parts = [bare(part) for part in call.arguments]
        named = {name.spelling for node in self.nodes for name in running_names(node)}
        has_names = any(name.spelling in named for each in self._calls for p in each.arguments if (name := name_of(p)))
        return all(part.kind in ("relation", "and") for part in parts) or has_names or self.has_partition

    def items(self, parts: Sequence[Node]) -> list[Item] | None:
        """The variable and the value of each part: both are written in X = x. None if a part is anything else."""
        if parts and has_dots(listing := joined("list", [*parts])):
            return [(spell(listing).lower(), listing)]
        found = []
        for part in (item for each in parts for item in items_of(bare(each), "and")):
            variable, value = part.children if (part.kind, part.text) == ("relation", "=") else (part, part)
            name = name_of(variable) or (name_of(variable.children[0]) if variable.kind == "power" else None)
            if name is None and variable.kind != "opaque":
                return None
            if name and self.has_partition and variable is value and name.letter.isupper() and name.subscript:
                found.append((name.stem.lower(), value))
            else:
                found.append((label_of(name) if name else variable.text, value))
        return found

    @cached_property
    def has_partition(self) -> bool:
        return self.symbols.knowledge.get(Theme, "partition") is not None

    def named(self, head: Node) -> WrittenDensity | None:
        """The density that a call is, or that is written with this head if all such are of the same variables."""
        found = {
            (len(each.items), *each.labels): each
            for node, each in self.densities.items()
            if head in (node, node.children[0])
        }
        return next(iter(found.values())) if len(found) == 1 else None

    def is_entropy(self, call: Call) -> bool:
        """Whether it is H(X | Y) or I(X; Y), in a text about entropy."""
        is_plain = not (call.name.subscript or call.name.accents or call.primes or call.power)
        names = [name_of(part) for part in (*call.arguments, *call.given)]
        of_variables = all(name and name.letter.isupper() for name in names)
        is_known = call.name.letter == "H" or (
            call.name.letter == "I" and len(call.arguments) == 1 and bool(call.given)
        )
        return is_plain and is_known and of_variables and bool(self.symbols.knowledge.get(Theme, "entropy"))

    def averaged(self, tree: Node) -> Iterator[Name]:
        """The names in `tree`, and in their definitions, that a moment with no subscript averages over."""
        symbols = self.symbols
        for name in names_in(tree):
            if meaning := symbols.meaning(name):
                yield from self.averaged(meaning.body) if name not in names_in(meaning.body) else ()
            elif name.node in self._applied:
                yield from self._hidden_in(name)
            elif name not in self._sets and self._is_averaged(name):
                yield name

    def _hidden_in(self, function: Name) -> Iterator[Name]:
        """The random names in the formula of a function that are not among its parameters."""
        for each in self.symbols.knowledge.functions(function):
            others = (name for name in names_in(each.body) if name not in names_in(each.head))
            yield from (name for name in others if (role := self.symbols.role(name)) and role.random)

    def _is_averaged(self, name: Name) -> bool:
        role = self.symbols.role(name)
        if name.letter.isupper():
            return role is None or role.random
        is_random = role is not None and role.random
        return label_of(name) not in self._capitals and (is_random or label_of(name) in self.summed)

    def has_other_chance(self, tree: Node) -> bool:
        """Whether a part may be random other than through the variables: a sample, words, or an estimated curve."""
        has_sum = any(node.kind in ("operator", "dots") for node in tree.walk())
        if any(is_mean(name) or (is_term(name) and has_sum) for name in self.averaged(tree)):
            return True
        return any(node.kind == "opaque" and node.text for node in tree.walk()) or self._has_random_function(tree)

    def _has_random_function(self, tree: Node) -> bool:
        for call in filter(None, map(called, tree.walk())):
            name, role = call.name, self.symbols.role(call.name)
            if call.node in self.densities or moment_call(call.node) or name.letter in BUILT_IN:
                continue
            may_be_random = (role is not None and role.random and bool(role.evidence)) or name.letter.isupper()
            if name.accents or (may_be_random and not any(self.averaged(call.node.children[1]))):
                return True
        return False

    @cached_property
    def functions_of_outcome(self) -> dict[Name, Node]:
        """Each call X(ω) of a name that a moment has alone, at a variable that has a density."""
        values = {value for density in self.densities.values() for _, value in density.items}
        averaged = {name for call in self.moments for name in names_in(call.node) if name.letter.isupper()}
        calls = (call for call in self._calls if call.name in averaged and not call.given and not call.arguments[1:])
        return {call.name: call.node for call in calls if call.arguments[0] in values}

    @cached_property
    def outcome(self) -> Name | None:
        """The ω of X(ω), if all that is averaged is such a function."""
        found = {name_of(call.arguments[0]) for node in self.functions_of_outcome.values() if (call := called(node))}
        others = (name for call in self.moments for name in self.averaged(call.node))
        return found.pop() if len(found) == 1 and not any(others) else None

    @cached_property
    def _sets(self) -> set[Name]:
        memberships = (node for node in self.nodes if node.kind == "relation" and node.text in ("in", "notin"))
        return {name for node in memberships if (name := name_of(node.children[1]))}

    @cached_property
    def _applied(self) -> set[Node]:
        """The heads of the calls of functions that are not random themselves."""
        return {c.name.node for c in self._calls if self.symbols.functions(c.node) and not c.name.accents}

    @cached_property
    def _capitals(self) -> set[str]:
        """The variables that are written as capitals under a moment. Their small letters are values."""
        names = (name for call in self._calls if moment_call(call.node) for name in names_in(call.node))
        return {
            label_of(name)
            for name in names
            if name.letter.isupper() and name.node not in self._applied and name not in self._sets
        }

    @cached_property
    def summed(self) -> dict[str, str]:
        """For each variable that a sum or an integral runs over, which of the two it is."""
        found: dict[str, str] = {}
        for node in (node for node in self.nodes if node.kind in ("operator", "integral")):
            for name in self.enumerated(node) or running_names(node):
                labels = [
                    label
                    for part in node.children[2].walk()
                    if (density := self.densities.get(part))
                    for label, value in (*density.items, *density.given)
                    if value == name.node
                ]
                for label in labels or [label_of(name)]:
                    found.setdefault(label, measure_of(node))
        return found

    def enumerated(self, node: Node) -> list[Name]:
        """The x_i of a sum over i of terms in P(X = x_i), or the B_i of a partition. Then i lists all the values."""
        indices, (lower, upper, body) = running_names(node), node.children[:3]
        if node.kind != "operator" or len(indices) != 1 or not (upper.kind == "empty" or name_of(upper)):
            return []
        if lower.kind == "relation" and (lower.text, lower.children[1].text) != ("=", "1"):
            return []
        terms = {name for name in _all_names(body) if indices[0].spelling in subscript_letters(name) or name in indices}
        return [*terms] if len(terms) == 1 and any(terms <= self._listed_values(part) for part in body.walk()) else []

    def _listed_values(self, node: Node) -> set[Name]:
        """The x_i of P(X = x_i), or the B_i of P(B_i) in a partition."""
        call = moment_call(node) if node in self.densities else None
        pairs = zip(_conjuncts(call.arguments), self.densities[node].items, strict=False) if call else ()
        values = (value for written, (_, value) in pairs if written is not value or self.has_partition)
        return {name for value in values if (name := name_of(value)) and is_term(name)}

    @cached_property
    def families(self) -> dict[str, tuple[str, ...]]:
        """The variables of each joint density, and its parameters."""
        found: dict[str, set[str]] = {MAIN_FAMILY: set()}
        for density in self.densities.values():
            found.setdefault(density.family, set()).update(density.labels)
        for call in self.moments:
            is_own = call.name.subscript is None or not self._names_family(call.name.subscript)
            parts = (*call.arguments, *call.given)
            if is_own:
                found[MAIN_FAMILY].update(label_of(name) for part in parts for name in self.averaged(part))
        for node in self.nodes:
            if node.kind == "integral" and (measure := called(bare(node.children[3]))) and is_distribution(measure):
                found[MAIN_FAMILY].update(map(label_of, running_names(node)))
        return {family: tuple(sorted(labels)) for family, labels in found.items()}

    def _names_family(self, subscript: Node) -> bool:
        return any(name.letter in letters.GENERIC_DENSITIES for name in names_in(subscript))

    def parameters(self, family: str) -> dict[str, Node]:
        """The variables that every density of a family is given, and that nothing sums over, with their names."""
        members = [density for density in self.densities.values() if density.family == family]
        shared = dict(members[0].given) if members else {}
        averaged = {label_of(n) for call in self.moments for part in call.arguments for n in self.averaged(part)}
        return {
            label: value
            for label, value in shared.items()
            if all(label in dict(each.given) for each in members) and label not in {*self.summed, *averaged}
        }

    def independent_groups(self, family: str) -> list[tuple[str, ...]]:
        """The variables of a family, each apart if the text says that they are all independent."""
        labels = [label for label in self.families[family] if label not in self.parameters(family)]
        for said in self.symbols.premises if family == MAIN_FAMILY else ():
            if isinstance(said, Property) and said.word in ("independent", "independent of") and said.given is None:
                members = {label_of(name) for tree in said.members for name in names_in(tree)}
                if members >= set(labels):
                    return [(label,) for label in labels]
        return [tuple(labels)]


def is_moment(call: Call) -> bool:
    """Whether it is a moment or a probability. V(X) is a variance."""
    of_capital = any(name.letter.isupper() for name in names_in(call.node.children[1]))
    return moment_call(call.node) is not None or (call.name.spelling == "V" and of_capital and not call.primes)


def compared_laws(node: Node) -> tuple[Node, ...]:
    """The q and the p of KL(q ‖ p), or nothing. The K of an italic KL is a factor of its own."""
    *before, last = items_of(node, "juxtaposed") or (node,)
    call = called(last)
    if call is None or [part.kind for part in call.arguments] != ["opaque"]:
        return ()
    if "".join(map(spell, before)) + call.name.spelling not in _DIVERGENCES:
        return ()
    try:
        parts = tuple(map(parse_formula, _DOUBLE_BAR.split(call.arguments[0].text)))
    except InputError:
        return ()
    return parts if len(parts) == 2 else ()


def measure_of(node: Node) -> str:
    """What a sum or an integral is taken against: counting, length, or a named measure such as the μ of dμ(x)."""
    if node.kind == "operator":
        return "sum"
    measure = called(bare(node.children[3]))
    return "integral" if measure is None or is_distribution(measure) else measure.name.spelling


def is_distribution(measure: Call) -> bool:
    """Whether it is the F(x) of dF(x), or the P(x) of dP(x)."""
    return measure.name.letter in (letters.DISTRIBUTION_FUNCTION, "P")


def _conjuncts(parts: Sequence[Node]) -> list[Node]:
    return [item for part in parts for item in items_of(bare(part), "and")]


def _all_names(tree: Node) -> Iterator[Name]:
    """Unlike `names_in`, this has the names under a sum over another index, and none that a subscript only holds."""
    if name := name_of(tree):
        yield name
    else:
        yield from (name for child in tree.children for name in _all_names(child))


def _with_subscript(density: WrittenDensity, name: Name) -> WrittenDensity:
    """The density with its subscript read: a parameter as in p_θ, the variables as in f_{X|Y}, or else a label."""
    sides = items_of(name.subscript, "given") if name.subscript else ()
    parts = [factor for side in sides for part in items_of(side) for factor in items_of(part, "juxtaposed")]
    marks = [mark for part in parts if (mark := name_of(part))]
    if len(marks) == len(parts) and all(mark.letter in LETTER_NAMES and mark.letter.islower() for mark in marks):
        return replace(density, given=(*density.given, *((label_of(mark), mark.node) for mark in marks)))
    written, count = [*density.items, *density.given], len(density.items)
    if not (count <= len(marks) == len(parts) <= len(written) and all(_names_variable(m, density) for m in marks)):
        return replace(density, family=name.spelling)
    written[: len(marks)] = [(label_of(mark), value) for mark, (_, value) in zip(marks, written, strict=False)]
    return replace(density, items=tuple(written[:count]), given=tuple(written[count:]))


def _names_variable(mark: Name, density: WrittenDensity) -> bool:
    return len(mark.letter) == 1 and (mark.letter.isupper() or label_of(mark) in density.labels)


def may_be_joint(sides: Sequence[Node]) -> bool:
    """Whether a step has an entropy, a divergence or a measure, or a density beside something that sums it."""
    nodes = [node for side in sides for node in side.walk()]
    heads = [call.name for node in nodes if (call := called(node))]
    laws = [name.subscript for name in heads if name.letter == "E" and name.subscript]
    if any(map(_needs_joint_law, nodes)) or any(law.kind == "given" for law in laws):
        return True
    is_summed = bool(laws) or any(node.kind == "integral" or node.text == "sum" for node in nodes)
    return is_summed and any(name.letter in letters.DENSITIES | letters.GENERIC_DENSITIES for name in heads)


def _needs_joint_law(node: Node) -> bool:
    if node.kind == "integral":
        return called(bare(node.children[3])) is not None
    return bool(compared_laws(node)) or ((call := called(node)) is not None and call.name.letter == "H")
