"""Entering what a sentence declares, in words or in formulas, before any of its steps is judged."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from symest.documents.chains import Chain
from symest.documents.context import declarations, letters
from symest.documents.context import vocabulary as words
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.mentions import subjects
from symest.documents.context.phrases import condition_in, described
from symest.documents.context.quantifiers import quantified_letters
from symest.documents.context.sentence_role import Mood, is_hypothetical, mood_at, role_of_sentence
from symest.documents.context.statements import (
    EVERYTHING,
    AnyFunction,
    Distance,
    Introduction,
    Meaning,
    Nature,
    Premise,
    Property,
    StatedLaw,
    Statement,
    Unread,
)
from symest.documents.reading.clauses import Clause
from symest.documents.trees import (
    general_term,
    has_moment,
    is_numbered,
    is_term,
    key_of,
    moment_call,
    names_in,
    rewritten,
)
from symest.frozen import frozen
from symest.notation import Name, Node, name_of
from symest.notation.syntax.tree import items_of

_REFERS_BACK = re.compile(
    r"\b(?:continu(?:e|es|ed|ing|ation)"
    r"|(?:previous|preceding|last|above|earlier|same) (?:example|exercise|problem|setting|model|theorem|lemma))\b"
)
_OF_NEW_VARIABLES = ("independent", "uncorrelated", "identical")
_OF_MATRICES = (*words.MATRIX_QUALITIES, "covariance")


@frozen
class Gathering:
    """`lines` has the line of each of the `chains`. In a theorem, what follows "then" is not taken on trust."""

    scopes: FactScopes
    text: str
    chains: Sequence[Chain]
    lines: Sequence[int]
    in_theorem: bool

    def enter(self, cited: Sequence[str]) -> None:
        scopes = self.scopes
        scopes.quantified = quantified_letters(self.text, self.chains)
        scopes.at_one_time = words.AT_ONE_TIME.search(self.text) is not None
        for label in cited:
            scopes.recall(label)
        if _REFERS_BACK.search(self.text):
            scopes.recall()
        self._note_error_term()
        self._enter_functions()
        self._with_errors_named()._enter_phrases()
        for number, chain in enumerate(self.chains):
            for statement in declarations.declared_by(chain, self.chains, self.text):
                self._enter_declaration(statement, number)
        if (cue := words.SUPPOSES.search(self.text)) and words.unread_words(self.text[cue.start() :]):
            said = f'the text says "{words.unread_words(self.text[cue.start() :])}"'
            scopes.learn(Unread(EVERYTHING, said), scopes.here.line)
        if words.OTHERS_CONSTANT.search(self.text):
            self._enter_others_as_constant()
        named = [name for chain in self.chains for name in subjects(chain)[0]]
        capitals = [name for name in named if name.letter.isupper()]
        scopes.topic = [name for name in named if self._is_random(name)] or capitals[:2] or scopes.topic

    def _enter_functions(self) -> None:
        for said in words.ANY_FUNCTION.finditer(self.text):
            for name in (
                name for tree in self.chains[int(said[1] or said[2])].trees[:1] for name in names_in(tree)[:1]
            ):
                self.scopes.learn(AnyFunction(name.spelling), self.scopes.here.line)

    def _note_error_term(self) -> None:
        """Remember the last term of a model such as y = a + b x + e. Beside a rival model, neither is remembered."""
        for chain in (chain for chain in self.chains if chain.relations == ["="] and len(chain.trees) == 2):
            response, error = name_of(chain.trees[0]), name_of(items_of(chain.trees[1], "add")[-1])
            is_model = chain.trees[1].kind == "add" and response and error and not (response.accents or error.accents)
            if not (is_model and error):
                continue
            known, here = self.scopes.error_term, self.scopes.here
            has_rival = known is not None and known[0].stem != error.stem and known[1].paragraph == here.paragraph
            self.scopes.error_term = (error, here) if error.letter in letters.ERRORS and not has_rival else None

    def _with_errors_named(self) -> "Gathering":
        """The sentence with the error term of the passage's model written after "the errors"."""
        said, known = words.THE_ERRORS.search(self.text), self.scopes.error_term
        if said is None or known is None or known[1].distance(self.scopes.here) is Distance.DOCUMENT:
            return self
        error = general_term(known[0]) if said["plural"] and known[0].subscript is None else known[0]
        return replace(
            self,
            text=f"{self.text[: said.end()]} §{len(self.chains)}{self.text[said.end() :]}",
            chains=[*self.chains, Chain(Clause([]), (error.node,))],
            lines=[*self.lines, self.scopes.here.line],
        )

    def _enter_phrases(self) -> None:
        for position, statement in described(self.text, self.chains, self.scopes.topic, self.scopes.usage.spellings):
            self._enter_phrase(statement, position)

    def _enter_others_as_constant(self) -> None:
        """Learn that the names which the paragraph describes are constant, unless it has called them random."""
        scopes = self.scopes
        for said in scopes.knowledge.every(Unread):
            is_near = said.source.distance(scopes.here) is Distance.PARAGRAPH and said.subject != EVERYTHING
            if is_near and not any(scopes.knowledge.get(kind, said.subject) for kind in (Nature, Meaning)):
                scopes.learn(Nature(said.subject, random=False), scopes.here.line)

    def _is_random(self, name: Name) -> bool:
        nature = self.scopes.knowledge.about(Nature, name)
        return nature is not None and nature.random

    @cached_property
    def _condition(self) -> Node | None:
        return condition_in(self.text, self.chains)

    @cached_property
    def _hedge(self) -> str:
        """The word, if any, that makes inexact what the sentence says of laws."""
        text = self.text.replace("conditionally", "") if self._condition else self.text
        given = re.search(r"(?<=[a-z0-9] )given(?= §(\d+))", text)
        is_event = given and set(self.chains[int(given[1])].relations) & set(declarations.ORDERS)
        found = given if is_event else words.HEDGED.search(text)
        return found[0] if found else ""

    def _enter_phrase(self, statement: Statement, position: int) -> None:
        mood, _ = mood_at(self.text, position)
        clause = re.compile(r"§(\d+)").match(self.text, position)
        line = self.lines[int(clause[1])] if clause else self.scopes.here.line
        if isinstance(statement, Premise | Property | StatedLaw | Meaning):
            passing = mood in ("so", "plain") and not self.in_theorem and is_hypothetical(self.text, position)
            if not self._is_known_otherwise(statement, mood):
                self._enter_fact(statement, "if" if passing else mood, line)
        elif isinstance(statement, Introduction):
            self.scopes.learn(statement, line, for_sentence=mood != "let")
        elif mood != "deny" or not (isinstance(statement, Nature) and not statement.random):
            self.scopes.learn(statement, line)

    def _is_known_otherwise(self, statement: Statement, mood: Mood) -> bool:
        """Whether the words only remark on what a definition or a law already settles."""
        knowledge = self.scopes.knowledge
        if isinstance(statement, Property) and statement.word == "stationary" and not statement.members:
            # "By stationarity" recalls the series that the passage has called so, and says nothing of another.
            named = (each for each in knowledge.every(Property) if each.word == "stationary" and each.members)
            return any(each.source.distance(self.scopes.here) is not Distance.DOCUMENT for each in named)
        names = [name for tree in statement.trees for name in names_in(tree)[:1]]
        defined = any(map(knowledge.meaning, names))
        if isinstance(statement, Premise | Property) and mood == "so" and defined:
            return True
        if not (isinstance(statement, Premise) and statement.is_equation and names):
            return False
        law = knowledge.about(StatedLaw, names[0])
        return (law is not None and law.source.topic == self.scopes.here.topic) or (defined and mood != "let")

    def _enter_declaration(self, statement: Statement, number: int) -> None:
        role = role_of_sentence(self.text, number)
        if isinstance(statement, StatedLaw):
            statement = self._of_every_term(statement)
            meaning = self.scopes.knowledge.meaning(statement.name)
            superseded = meaning is not None and meaning.source.topic < self.scopes.here.topic and role.mood != "so"
            if statement.name.accents or (meaning and not superseded):
                statement = Unread(statement.subject, "has a stated law beside its definition")
            elif not statement.hints and (hint := self.scopes.usage.role_in_exponent(names_in(statement.law)[-1:])):
                statement = replace(statement, hints=frozenset([hint]))
        if isinstance(statement, Premise | Property | StatedLaw):
            self._enter_fact(statement, role.mood, self.lines[number])
        else:
            self.scopes.learn(statement, self.lines[number])

    def _of_every_term(self, law: StatedLaw) -> StatedLaw:
        """The law of one term as that of all, if they are identically distributed. Otherwise it only bears on them."""
        name = law.name
        if not is_numbered(name) or is_term(name):
            return law
        if any(
            each.word == "identical" and name.stem in each.mentions for each in self.scopes.knowledge.every(Property)
        ):
            return replace(law, name=general_term(name))
        self.scopes.learn(Unread(name.stem, "has a law that is stated of one term"), self.scopes.here.line)
        return law

    def _enter_fact(self, fact: Premise | Property | StatedLaw | Meaning, mood: Mood, line: int) -> None:
        """Learn a fact if the sentence asserts it, and otherwise only that something was said of its names."""
        if isinstance(fact, StatedLaw) and self._is_total(fact.name):
            return
        denial = isinstance(fact, Property) and fact.word in ("dependent", "nonstationary", "heteroskedastic")
        claimed = mood in ("ask", "deny") or (mood == "so" and self.in_theorem)
        exact = self._as_stated(fact)
        if denial or (exact and not claimed):
            if isinstance(fact, Property) and fact.word in _OF_NEW_VARIABLES and mood in ("if", "let"):
                self._introduce(fact.members, line, for_sentence=mood == "if")
            passing = mood == "if" and not denial and not isinstance(fact, StatedLaw)
            self.scopes.learn(exact or fact, line, for_sentence=passing)
            return
        if mood == "deny" and isinstance(fact, Property) and fact.word.startswith(("independent", "uncorrelated")):
            self.scopes.learn(Property("dependent", fact.members), line)
        for name in (name for tree in fact.trees[:1] for name in names_in(tree)[:1]):
            said = f'is described with the word "{self._hedge}"' if self._hedge else "is in a claim that is not a fact"
            self.scopes.learn(Unread(key_of(name), said, ties=not claimed), line)

    def _introduce(self, members: Sequence[Node], line: int, for_sentence: bool) -> None:
        """Learn that the X and the Y of "if X and Y are independent" are not those that a far passage defined."""
        scopes = self.scopes
        meanings = [each for each in (*scopes.earlier, *scopes.knowledge.every(Meaning)) if isinstance(each, Meaning)]
        latest = {each.subject: each.source.distance(scopes.here) for each in meanings}
        for tree in members:
            if tree.kind == "name" and tree.text.isupper() and latest.get(tree.text) is Distance.DOCUMENT:
                scopes.learn(Nature(tree.text, random=True, afresh=True), line, for_sentence)

    def _is_total(self, name: Name) -> bool:
        """Whether the sentence makes X of the terms X_i, so that its law is not theirs."""
        steps = (chain.trees[:2] for chain in self.chains if chain.relations[:1] == ["="] and chain.trees[1:])
        return any(
            left == name.node and any(other.stem == name.stem and other != name for other in names_in(right))
            for left, right in steps
        )

    def _as_stated(self, fact: Premise | Property | StatedLaw | Meaning) -> Statement | None:
        """The fact with the condition of its sentence. None where a hedge or a condition cannot be expressed."""
        if isinstance(fact, Premise) and fact.is_law:
            return None if self._hedge else fact
        about_law = isinstance(fact, StatedLaw) or any(map(has_moment, fact.trees))
        if not (about_law or (isinstance(fact, Property) and fact.word not in _OF_MATRICES)):
            return fact
        given = self._condition
        if self._hedge or given is None:
            return None if self._hedge else fact
        if isinstance(fact, Property):
            return replace(fact, given=given)
        if isinstance(fact, StatedLaw):
            return fact if {name.stem for name in names_in(given)} & fact.mentions else None
        assert isinstance(fact, Premise)
        return replace(fact, relation=rewritten(fact.relation, lambda node: _conditioned(node, given)))


def _conditioned(node: Node, given: Node) -> Node | None:
    """E(X | given) for E(X)."""
    call = moment_call(node)
    if call is None or call.given:
        return None
    bracket = node.children[1]
    return node.with_children(node.children[0], bracket.with_children(Node("given", (*bracket.children, given), "|")))
