"""How long each thing that the text says stays in force."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from symest.documents.context.knowledge import Knowledge
from symest.documents.context.quantifiers import of_every_term
from symest.documents.context.statements import (
    EarlierEquation,
    Formula,
    Introduction,
    Meaning,
    Nature,
    Premise,
    Property,
    Shape,
    Size,
    Source,
    StatedLaw,
    Statement,
    Target,
    Theme,
    Treatment,
    Unread,
)
from symest.documents.context.usage import Usage
from symest.documents.trees import has_moment, is_term, names_in, rewritten, subscript_parts
from symest.notation import Name, Node

MAX_EARLIER = 120
_EQUATIONS = (EarlierEquation, Premise, Formula)
# These say what kind of thing a name is, or how it is defined, and so outlive their slide.
_NOTATION = (Formula, Nature, Shape, Size, Target, Theme, Treatment)


@dataclass
class Part:
    """A slide, a theorem or an example, with what has been `said` in it and the knowledge `outside` it.

    One that has `ended` may linger, for a proof or a solution that is not marked as one. `depth` counts the parts that
    the markup puts round it.
    """

    kind: str
    outside: Knowledge
    said: list[Statement] = field(default_factory=list)
    ended: bool = False
    depth: int = 0

    def holds(self, depth: int) -> bool:
        """Whether a part that starts at this depth lies within this one."""
        return self.kind == "slide" or (self.depth < depth and not self.ended)


def _content(statement: Statement) -> tuple[Node, ...]:
    return (statement.length,) if isinstance(statement, Size) else statement.trees


def _restates(new: Meaning, old: Meaning) -> bool:
    """Whether two definitions of a name differ only in the letters of their indices."""
    indices = dict(zip(subscript_parts(new.name), subscript_parts(old.name), strict=False))
    return rewritten(new.body, indices.get) == old.body


def _term_at_any_time(statement: Statement) -> Name | None:
    """The x_t of a law or a moment that would be taken to hold for every t."""
    is_of_law = isinstance(statement, StatedLaw | Premise) and (
        isinstance(statement, StatedLaw) or statement.is_law or has_moment(statement.relation)
    )
    return next(filter(is_term, names_in(statement.trees[0])), None) if is_of_law else None


class FactScopes:
    """A slide, a theorem or an example confines what it states, and an "if" lasts for its sentence.

    `knowledge` is what is in force at the place `here`. `earlier` has what is so no longer, oldest first. `topic` has
    the random names that were last spoken of, and `forthcoming` the definitions that are still to come in this part.
    The sentence at `here` is meant for each value of the `quantified` letters, or else only `at_one_time`.
    `error_term` is that of the last model.
    """

    def __init__(self) -> None:
        self.knowledge = Knowledge()
        self.usage = Usage(())
        self.here = Source()
        self.earlier: list[Statement] = []
        self.topic: list[Name] = []
        self.forthcoming: list[Formula] = []
        self.quantified: frozenset[str] = frozenset()
        self.at_one_time = False
        self.error_term: tuple[Name, Source] | None = None
        self._parts: list[Part] = []
        self._last: list[Statement] = []
        self._labelled: dict[str, list[Statement]] = {}
        self._equations: dict[str, list[Statement]] = {}
        self._cited: list[Statement] = []
        self._lasting = self.knowledge
        self._for_sentence: list[Statement] = []
        self._for_section: list[Statement] = []

    def move_to(self, line: int, paragraph: bool, topic: bool) -> None:
        """Go on to the next sentence, which may open a paragraph or a topic."""
        here = self.here
        self.here = Source(line, here.sentence + 1, here.paragraph + paragraph, here.topic + topic, here.part)

    def learn(self, statement: Statement, line: int, for_sentence: bool = False) -> None:
        names = (name for tree in statement.trees for name in names_in(tree) if name.subscript)
        if isinstance(statement, Introduction) and any(p.kind == "theorem" and not p.said for p in self._parts[-1:]):
            self.here = replace(self.here, topic=self.here.topic + 1)  # the theorem has variables of its own
        if self.at_one_time and (term := _term_at_any_time(statement)):
            statement = Unread(term.stem, "is described at one time only", ties=True)
        if self.quantified and not any(map(self.knowledge.meaning, names)):
            statement = of_every_term(statement, self.quantified)
        old = self.knowledge.get(Meaning, statement.key) if isinstance(statement, Meaning) else None
        if old and old.source.pinned and isinstance(statement, Meaning) and _restates(statement, old):
            return
        # Words that repeat an annotation must not take its place, or it would lapse with them.
        same = self.knowledge.get(type(statement), statement.key) if isinstance(statement, Premise | Size) else None
        if same and same.source.pinned and _content(same) == _content(statement):
            return
        statement = statement.at(replace(self.here, line=line))
        if for_sentence:
            self.knowledge = self.knowledge.plus([statement])
            self._for_sentence.append(statement)
        else:
            self._keep(statement)

    def pin(self, statement: Statement, line: int, for_section: bool = False) -> None:
        """Learn what an annotation says."""
        statement = statement.at(replace(self.here, line=line, pinned=True))
        if for_section:
            self._for_section.append(statement)
        self._keep(statement)

    def _keep(self, statement: Statement) -> None:
        shared = self.knowledge is self._lasting
        self._lasting = self._lasting.plus([statement])
        self.knowledge = self._lasting if shared else self.knowledge.plus([statement])
        if self._parts:
            self._parts[-1].said.append(statement)

    def forget(self, unwanted: list[Statement]) -> None:
        if not unwanted:
            return
        self.knowledge, self._lasting = (
            each.without(unwanted.__contains__) for each in (self.knowledge, self._lasting)
        )
        self.earlier = [statement for statement in self.earlier if statement not in unwanted]
        for part in self._parts:
            part.outside = part.outside.without(unwanted.__contains__)
            part.said[:] = [statement for statement in part.said if statement not in unwanted]

    def end_sentence(self, keep_hypotheses: bool = False) -> None:
        passing, self._for_sentence, self.knowledge = self._for_sentence, [], self._lasting
        if keep_hypotheses:
            for statement in passing:
                self._keep(statement)
        else:
            self._lapse(passing)

    def _lapse(self, statements: list[Statement]) -> None:
        kept = [each for each in statements if isinstance(each, Formula | Premise | Property | StatedLaw | Shape)]
        self.earlier = [*self.earlier, *kept][-MAX_EARLIER:]

    def label(self, name: str) -> None:
        if self._parts:
            self._labelled[name] = self._parts[-1].said

    def label_equations(self, names: Sequence[str]) -> None:
        """Keep the equations of this sentence under each of the labels of its displays."""
        equations = [each for each in self.knowledge if isinstance(each, _EQUATIONS)] if names else []
        said = (each for each in equations if each.source.sentence == self.here.sentence)
        own: list[Statement] = [each for each in said if each not in self._cited]
        self._equations |= dict.fromkeys(names, own)

    def cite(self, names: Sequence[str]) -> None:
        """Put the equations with these labels in force for this sentence."""
        cited = [each for name in names for each in self._equations.get(name, ())]
        self._cited = [each.at(replace(self.here, line=each.line)) for each in cited]
        self.knowledge = self.knowledge.plus(self._cited) if cited else self.knowledge

    def recall(self, label: str | None = None) -> None:
        """Bring back what the part with this label, or else the last part, established."""
        said = self._last if label is None else self._labelled.get(label, [])
        if self._parts and said is self._parts[-1].said:
            return
        if not self._parts and said:
            self._parts.append(Part("example", self._lasting, ended=True))
        own = {(type(each), each.key) for each in (self._parts[-1].said if self._parts else ())}
        for statement in [each for each in said if (type(each), each.key) not in own]:
            statement = replace(statement, afresh=False) if isinstance(statement, Nature) else statement
            self._keep(statement.at(replace(self.here, line=statement.line, pinned=statement.source.pinned)))

    def open(self, kind: str, depth: int = 0) -> None:
        """Start a section, a slide, a definition, a theorem or an example. One within another shares its setting."""
        closes = bool(self._parts)
        while self._parts and (kind in ("section", "slide") or not self._parts[-1].holds(depth)):
            self._close()
        if self._is_within_part():
            self.here = replace(self.here, topic=self.here.topic + (kind != "definition"))
            self._parts += [] if kind == "definition" else [Part(kind, self._lasting, depth=depth)]
            return
        if closes or kind != "theorem":  # a theorem mostly goes on with the setting before it
            self.here = replace(self.here, topic=self.here.topic + 1, part=self.here.part + 1)
        if kind in ("section", "definition"):
            values = [each for each in self._lasting.every(Meaning) if each.is_number and not each.source.pinned]
            self.forget([*self._for_section, *values, *self._lasting.every(Unread)])
            self._lapse([*values])
            self._for_section = []
        else:
            self._parts.append(Part(kind, self._lasting, depth=depth))

    def _is_within_part(self) -> bool:
        return bool(self._parts) and self._parts[-1].kind != "slide"

    def open_proof(self, depth: int = 0) -> bool:
        """Start a proof or a solution, and say whether it goes on with the part that is open."""
        self._close_below(depth)
        if self._is_within_part():
            self._parts[-1].ended = False
            return True
        self.open("example", depth)
        self.recall()
        return False

    def end(self, depth: int = 0) -> None:
        self._close_below(depth)
        if self._is_within_part() and self._parts[-1].depth == depth:
            self._parts[-1].ended = True

    def _close_below(self, depth: int) -> None:
        while self._is_within_part() and self._parts[-1].depth > depth:
            self._close()

    def leave_ended_part(self) -> None:
        """The text has moved on from the part that has ended. What an annotation says lasts to the next part."""
        if self._parts and self._parts[-1].ended and not any(each.source.pinned for each in self._parts[-1].said):
            self._close()
            if not self._is_within_part():
                self.here = replace(self.here, topic=self.here.topic + 1, part=self.here.part + 1)

    def _close(self) -> None:
        part = self._parts.pop()
        self.knowledge = self._lasting = part.outside
        if part.kind != "slide":
            self._last = part.said or self._last
        lasting = [each for each in part.said if _outlives(each, part)]
        self._lapse([each for each in part.said if each not in lasting])
        if part.kind == "slide":
            lasting += [Nature(law.subject, True, source=law.source) for law in part.said if isinstance(law, StatedLaw)]
        for statement in lasting:
            self._keep(statement)


def _outlives(statement: Statement, part: Part) -> bool:
    if part.kind != "slide":
        return isinstance(statement, Theme) and statement.subject == "regularity"
    is_value = isinstance(statement, Meaning) and statement.is_number
    return statement.source.pinned or (isinstance(statement, _NOTATION) and not is_value)
