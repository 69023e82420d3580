"""The statements that are in force at one place in a text."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import TypeVar

from symest.algebra.expr.binders import free_names
from symest.documents.context import letters
from symest.documents.context.statements import (
    EVERYTHING,
    AboutName,
    AnnotatedProblem,
    ChosenConvention,
    Declared,
    Distance,
    FunctionMeaning,
    Introduction,
    Meaning,
    Nature,
    Premise,
    Property,
    Shape,
    Size,
    StatedLaw,
    Statement,
    Unread,
    general_key,
)
from symest.documents.trees import has_moment, is_numbered, is_term, moment_call, names_in
from symest.model.variables import Variable, label_of
from symest.notation.syntax.tree import Name

MAX_PREMISES = 200

Kind = TypeVar("Kind", bound=Statement)


class Knowledge:
    """Statements by their kind and key, oldest first. It never changes: `plus` and `without` make another."""

    def __init__(self, statements: Iterable[Statement] = ()) -> None:
        self._kinds: dict[type, dict[Hashable, Statement]] = {}
        for statement in statements:
            self._kinds.setdefault(type(statement), {})[statement.key] = statement

    def __iter__(self) -> Iterator[Statement]:
        return (statement for statements in self._kinds.values() for statement in statements.values())

    def get(self, kind: type[Kind], key: Hashable) -> Kind | None:
        return self._kinds[kind].get(key) if kind in self._kinds else None  # type: ignore[return-value]

    def every(self, kind: type[Kind]) -> list[Kind]:
        return list(self._kinds.get(kind, {}).values())  # type: ignore[arg-type]

    def about(self, kind: type[Kind], name: Name) -> Kind | None:
        """The statement about this very name, or else about the sequence that it is a term of."""
        return self.get(kind, name.spelling) or (self.get(kind, name.stem) if is_numbered(name) else None)

    def meaning(self, name: Name) -> Meaning | None:
        return self.get(Meaning, name.spelling) or (self.general_meaning(name) if is_numbered(name) else None)

    def general_meaning(self, name: Name) -> Meaning | None:
        return self.get(Meaning, general_key(name))

    def functions(self, name: Name) -> list[FunctionMeaning]:
        """The functions of this name, the latest first."""
        return [each for each in reversed(self.every(FunctionMeaning)) if each.name.spelling == name.spelling]

    def chosen(self, subject: str) -> int:
        choice = self.get(ChosenConvention, subject)
        return choice.option if choice else 0

    @property
    def problem(self) -> AnnotatedProblem | None:
        return self.get(AnnotatedProblem, None)

    @cached_property
    def declared_parameters(self) -> frozenset[str]:
        """The constants in the laws that annotations have declared."""
        labels = [label_of(getattr(each.value, "term", each.value)) for each in self.every(Declared)]
        laws = [label.law for label in labels if isinstance(label, Variable) and label.law is not None]
        return frozenset(symbol.name for law in laws for symbol in free_names(law))

    def plus(self, statements: Iterable[Statement]) -> "Knowledge":
        """This with the `statements`, and without what they displace."""
        extended = Knowledge()
        extended._kinds = {kind: dict(statements) for kind, statements in self._kinds.items()}
        for statement in statements:
            extended._add(statement)
        return extended

    def without(self, unwanted: Callable[[Statement], bool]) -> "Knowledge":
        rest = Knowledge()
        for kind, statements in self._kinds.items():
            if kept := {key: each for key, each in statements.items() if not unwanted(each)}:
                rest._kinds[kind] = kept
        return rest

    def _add(self, new: Statement) -> None:
        if isinstance(new, Shape) and not new.sizes and (known := self.get(Shape, new.key)) and known.kind == new.kind:
            new = replace(new, sizes=known.sizes if known.of_terms == new.of_terms else ())
        for old in _displaced(new, self):
            del self._kinds[type(old)][old.key]
        alike = self._kinds.setdefault(type(new), {})
        alike.pop(new.key, None)
        alike[new.key] = new
        if isinstance(new, Premise) and len(alike) > MAX_PREMISES:
            del alike[next(iter(alike))]


def _displaced(new: Statement, knowledge: Knowledge) -> list[Statement]:
    """What no longer holds once `new` is said. A name that is introduced afresh loses what was said of it before."""
    if isinstance(new, Property) and new.word == "dependent":
        joint = [old for old in knowledge.every(Property) if old.word.startswith(("independent", "uncorrelated"))]
        return [old for old in joint if not old.members or not new.members or old.mentions & new.mentions]
    if isinstance(new, Property) and new.word == "nonstationary":
        return [old for old in knowledge.every(Property) if old.word == "stationary"]
    if isinstance(new, Introduction) or (isinstance(new, Property) and new.word == "heteroskedastic"):
        earlier = (old for old in knowledge if old.source.topic != new.source.topic and not old.source.pinned)
        return [old for old in earlier if _is_given_up(old, new)]
    if isinstance(new, Meaning | StatedLaw | Declared) or (isinstance(new, Nature) and new.afresh):
        return [old for old in knowledge if (new.source.pinned or not old.source.pinned) and _displaces(new, old)]
    return []


def _is_given_up(old: Statement, new: Introduction | Property) -> bool:
    """Whether it is an assumption about a name that is introduced anew, or one of a constant variance."""
    if isinstance(new, Property):
        call = moment_call(old.relation.children[0]) if isinstance(old, Premise) and old.is_equation else None
        is_constant = call is not None and not any(name.subscript for name in names_in(old.trees[0].children[1]))
        return call is not None and is_constant and call.name.letter == "Var" and any(map(is_term, names_in(call.node)))
    if new.subject == EVERYTHING:
        return isinstance(old, Property) and len(old.members) > 1 and old.word.startswith(("indep", "uncorr"))
    if isinstance(old, StatedLaw):
        return old.subject == new.subject
    return isinstance(old, Premise | Property) and new.subject in old.mentions


def _is_other_parameter(old: Meaning, law: StatedLaw) -> bool:
    """Whether a parameter of the law has a name that another passage gave to a moment."""
    is_far = old.source.distance(law.source) is Distance.DOCUMENT
    return is_far and old.name in law.parameters and has_moment(old.body)


def _displaces(new: Meaning | StatedLaw | Declared | Nature, old: Statement) -> bool:
    earlier = old.source.topic != new.source.topic
    if isinstance(old, Unread):
        return old.subject == new.subject and (earlier or not (isinstance(new, Nature) or old.ties))
    if not earlier:
        return False
    if isinstance(old, FunctionMeaning):
        owner = old.name.subscript.text if old.name.subscript else new.subject
        return not isinstance(new, Meaning) and old.name.letter in letters.DENSITIES and owner == new.subject
    if isinstance(old, Property) and not old.members and isinstance(new, Nature):
        return old.source.distance(new.source) is Distance.DOCUMENT
    if isinstance(old, Premise | Property):
        return new.subject in old.mentions and (isinstance(old, Premise) or not isinstance(new, StatedLaw))
    if isinstance(old, Meaning) and isinstance(new, StatedLaw) and _is_other_parameter(old, new):
        return True
    if isinstance(old, Meaning):
        return not isinstance(new, Meaning | Declared) and old.subject == new.subject
    if isinstance(old, StatedLaw):
        return old.subject == new.subject
    forgotten = Shape | Size if isinstance(new, Nature) else ChosenConvention
    return isinstance(old, AboutName) and isinstance(old, forgotten) and old.subject == new.subject
