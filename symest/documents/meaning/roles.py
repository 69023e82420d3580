"""Which names of a derivation are random. A name that may be random is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from sympy import S

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    Declared,
    Distance,
    FunctionMeaning,
    Meaning,
    Nature,
    Premise,
    Shape,
    Size,
    Source,
    StatedLaw,
    Target,
)
from symest.documents.context.usage import Usage, keys_of, usage_of
from symest.documents.meaning import conditional_laws
from symest.documents.meaning.arrays import shows_matrices
from symest.documents.meaning.symbol_table import Role, declared, meaning_of
from symest.documents.trees import (
    called,
    free_index_letters,
    is_index,
    is_numbered,
    is_term,
    key_of,
    moment_call,
    names_in,
    nodes_in,
)
from symest.model.quantities import is_random
from symest.notation import Name, Node, name_of

MAX_DEPTH = 8


@dataclass
class Roles:
    """The evidence on each name: all that is known at the place `here`, the `usage` of the passage, and the `trees`.

    With `guesses`, a name on which there is none is constant if its letter usually is.
    """

    trees: Sequence[Node]
    knowledge: Knowledge
    usage: Usage
    here: Source
    guesses: bool = False

    def of(self, name: Name) -> Role:
        if role := self._shown(name):
            return role
        if not _keys(name) & self._averaged or self._is_index(name):
            return Role(False)
        usual = letters.is_usually_constant(name.letter) or self._is_datum(name) or _keys(name) & self._local.outside
        if self.guesses and not name.accents and usual:
            return Role(False, "convention")
        return Role(True)

    def _is_index(self, name: Name) -> bool:
        """Whether it is a letter such as i or j that numbers the terms in the formulas."""
        return is_index(name.node) and any(name.spelling in free_index_letters(tree) for tree in self.trees)

    def _is_datum(self, name: Name) -> bool:
        """Whether it is a small letter beside a random name, as the x_i of a fixed design or a weight is."""
        random = any((role := self._shown(other)) and role.random for other in self._averaged_names)
        return random and name.letter.islower() and name.letter not in letters.ERRORS

    def _shown(self, name: Name, depth: int = 0) -> Role | None:
        """The role that there is evidence for. What is stated nearby comes first, then how the formulas use it."""
        keys, stated = _keys(name), self._stated(name)
        if made := declared(name, self.knowledge) or self.knowledge.get(Declared, name.stem.removesuffix("bar")):
            return Role(is_random(getattr(made.value, "term", made.value) or S.Zero), "stated", made.line)
        if keys & self.knowledge.declared_parameters:
            return Role(False, "stated")
        is_count = name.spelling in (letters.SIZE, *letters.INDICES)
        if stated and (stated[1] is not Distance.DOCUMENT or (stated[0].random and not is_count)):
            return stated[0]
        if name.spelling in (letters.SIZE, "const") or (is_count and stated):
            return Role(False, "usage")
        if role := self._by_definition(name, stated[0].line if stated else None, depth):
            return role
        if keys & self._in_statements and not keys & self._given_data:
            return Role(False, "usage")
        return self._from_afar(name, stated[0]) if stated else self._used(name)

    def _by_definition(self, name: Name, described_on: int | None, depth: int) -> Role | None:
        """The role that a name has from its formula, unless a later line has described it."""
        meaning = meaning_of(name, self.knowledge)
        if meaning is None or depth >= MAX_DEPTH or (described_on or 0) > meaning.line:
            return None
        inner = [self._shown(other, depth + 1) for other in _outside_moments(meaning.body)]
        if any(role and role.random for role in inner):
            return Role(True, "stated", meaning.line)
        return None if inner else Role(False, "stated", meaning.line)

    def _from_afar(self, name: Name, stated: Role) -> Role:
        """The role of a name that another passage describes. Its use here comes first, unless that is both ways."""
        is_outside = not _keys(name).isdisjoint(self._local.outside | self.usage.outside)
        return stated if is_outside and not stated.random else self._used(name) or stated

    def _stated(self, name: Name) -> tuple[Role, Distance] | None:
        said = [each for kind in (StatedLaw, Nature) if (each := self.knowledge.about(kind, name))]
        if name.accents[-1:] == ("bar",) and not said:
            said = [each for kind in (StatedLaw, Nature) if (each := self.knowledge.get(kind, name.stem[:-3]))]
        if not said:
            return None
        latest = max(said, key=lambda each: (each.source.pinned, each.source.sentence))
        random = not isinstance(latest, Nature) or latest.random
        return Role(random, "stated", latest.line), latest.source.distance(self.here)

    def _used(self, name: Name) -> Role | None:
        keys, local, usage = _keys(name), self._local, self.usage
        if keys & local.alone and not keys & local.outside & (local.parameters | usage.parameters):
            return Role(True, "usage")
        if keys & (local.parameters | usage.parameters) and not keys & usage.alone:
            return Role(False, "usage")
        if keys & (usage.alone | self._errors):
            return Role(True, "usage")
        if self._is_like_given(name):
            return None
        if keys & self._regressors or (keys & (local.outside | usage.outside) and not self._looks_random(name)):
            return Role(False, "usage")
        return None

    def _is_like_given(self, name: Name) -> bool:
        """Whether it is the z of E(z + u | x). To stand outside that E may be the slip of taking it as given too."""
        calls = (call for tree in self.trees for node in tree.walk() if (call := moment_call(node)))
        parts = [part for call in calls for part in call.given]
        given = {other.letter.lower() for part in parts for other in names_in(part)}
        is_beside = any((other := name_of(part)) and other.letter in letters.REGRESSORS for part in parts)
        return is_beside and name.letter in letters.REGRESSORS - given and not name.accents

    def _looks_random(self, name: Name) -> bool:
        """Whether it is an estimate, an error, a response or a capital among scalars.

        To stand outside E may then be the very slip.
        """
        capital = len(name.letter) == 1 and name.letter.isupper() and name.spelling not in letters.SCALARS
        return "hat" in name.accents or name.letter in ("epsilon", "Y") or (capital and not self._has_matrices)

    @cached_property
    def _has_matrices(self) -> bool:
        names = {name.spelling for tree in self.trees for name in names_in(tree)}
        return any(map(shows_matrices, self.trees)) or any(self.knowledge.get(Shape, each) for each in names)

    @cached_property
    def _local(self) -> Usage:
        return usage_of(Node("relation", tuple(self.trees), "="))

    @cached_property
    def _given_data(self) -> set[str]:
        """The parameters that are averaged given something, as a posterior mean is."""
        calls = (call for tree in self.trees for node in tree.walk() if (call := moment_call(node)))
        return {key_of(name) for call in calls if call.given and (name := name_of(call.arguments[0]))}

    @cached_property
    def _in_statements(self) -> set[str]:
        """The parameters of laws, the values of moments, the targets of estimators and the sizes of samples."""
        near = self.knowledge.without(lambda each: each.source.distance(self.here) is Distance.DOCUMENT)
        trees = [law.law.children[-1] for law in near.every(StatedLaw) if law.law.children]
        trees += [target.parameter for target in near.every(Target)] + [size.length for size in near.every(Size)]
        annotated = nodes_in(meaning.body for meaning in near.every(Meaning) if meaning.source.pinned)
        trees += [limit for node in annotated if node.kind == "operator" for limit in node.children[:2]]
        for premise in near.every(Premise):
            call = moment_call(premise.relation.children[0]) if premise.is_equation else None
            if call and not call.given:
                trees.append(premise.relation.children[1])
            elif call:
                trees += _coefficients(premise.relation.children[1], call.given)
            elif premise.is_law:
                trees += [name.node for name in conditional_laws.constants_of(premise)]
        return {key_of(name) for tree in trees for name in _outside_moments(tree)}

    @cached_property
    def _models(self) -> list[tuple[Meaning, Name]]:
        errors = ((meaning, error_of(meaning, self.knowledge)) for meaning in self.knowledge.every(Meaning))
        return [(meaning, error) for meaning, error in errors if error]

    @cached_property
    def _errors(self) -> set[str]:
        return {key_of(error) for _, error in self._models}

    @cached_property
    def _regressors(self) -> set[str]:
        """The b and the x of a model y = b x + e."""
        terms = (term for model, _ in self._models for term in model.body.children[:-1])
        return {key_of(name) for term in terms for name in names_in(term)} | self._coefficients

    @cached_property
    def _coefficients(self) -> set[str]:
        """The μ and the θ of X_t = μ + Z_t + θ Z_{t-1}: Greek letters that are the same for each term."""
        models = (each for each in self.knowledge.every(Meaning) if each.general and each.body.kind == "add")
        names = (name for model in models for name in names_in(model.body) if not (is_term(name) or name.accents))
        return {name.spelling for name in names if letters.is_greek(name.letter) and name.letter not in letters.ERRORS}

    @cached_property
    def _averaged_names(self) -> list[Name]:
        """The names under a moment, also through definitions and in facts."""
        trees = [*self.trees, *(each.body for each in self.knowledge.every(FunctionMeaning))]
        trees += [each.body for each in self.knowledge.every(Meaning)]
        trees += [each.relation for each in self.knowledge.every(Premise)]
        waiting = [name for tree in trees for node in tree.walk() if _averages(node) for name in names_in(node)]
        found: dict[Name, None] = {}
        while waiting:
            name = waiting.pop()
            if name not in found:
                found[name] = None
                meaning = meaning_of(name, self.knowledge) or self.knowledge.get(Meaning, name.stem)
                waiting += names_in(meaning.body) if meaning else ()
                for function in self.knowledge.functions(name):
                    waiting += [inner for inner in names_in(function.body) if inner not in names_in(function.head)]
        return list(found)

    @cached_property
    def _averaged(self) -> set[str]:
        return {key for name in self._averaged_names for key in _keys(name)}


def error_of(meaning: Meaning, knowledge: Knowledge) -> Name | None:
    """The error term, if the meaning is a model such as y = X beta + epsilon."""
    if meaning.origin != "text" or meaning.body.kind != "add":
        return None
    head, error = name_of(meaning.head), name_of(meaning.body.children[-1])
    if head is None or error is None or head.accents or error.accents or error.letter not in letters.ERRORS:
        return None
    return None if knowledge.meaning(error) or is_term(head) != is_term(error) else error


def _keys(name: Name) -> set[str]:
    return keys_of(name) | ({name.stem} if is_numbered(name) else set())


def _averages(node: Node) -> bool:
    call = called(node)
    return call is not None and (moment_call(node) is not None or call.name.spelling in letters.MOMENT_NAMES)


def _coefficients(value: Node, given: Sequence[Node]) -> list[Node]:
    """The a and the b of E(Y | X) = a + bX, whose value is written out in all that is given."""
    letters_given = {name.letter.lower() for part in given for name in names_in(part)}
    names = [*_outside_moments(value)]
    if not letters_given <= {name.letter.lower() for name in names} or any(map(called, value.walk())):
        return []
    plain = (name for name in names if name.letter.islower() and not (name.accents or is_term(name)))
    return [name.node for name in plain if name.letter not in letters_given | letters.ERRORS]


def _outside_moments(tree: Node) -> Iterator[Name]:
    """The names on which the value of a formula depends. A moment depends only on what it is given."""
    if name := name_of(tree):
        yield name
    elif call := moment_call(tree):
        yield from (name for part in call.given if part.kind != "relation" for name in names_in(part))
    elif any(map(moment_call, tree.walk())):
        yield from (name for child in tree.children for name in _outside_moments(child))
    else:
        yield from names_in(tree)
