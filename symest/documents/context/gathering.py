"""Entering what a sentence declares, in words or in formulas, before any of its steps is judged."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from symest.documents.chains import Chain
from symest.documents.context import declarations
from symest.documents.context.fact_scopes import FactScopes
from symest.documents.context.knowledge import TextEntry, doubt
from symest.documents.context.mentions import subjects
from symest.documents.context.phrases import described
from symest.documents.context.sentence_role import mood_at, role_of_sentence
from symest.documents.trees import key_of, names_in
from symest.notation import Name

_REFERS_BACK = re.compile(
    r"\b(?:continu\w+"
    r"|(?:previous|preceding|last|above|earlier|same) (?:example|exercise|problem|setting|model|theorem|lemma))\b"
)


@dataclass(frozen=True)
class Gathering:
    """`lines` has the line of each of the `chains`. In a theorem, what follows "then" is not taken on trust."""

    scopes: FactScopes
    text: str
    chains: Sequence[Chain]
    lines: Sequence[int]
    in_theorem: bool

    def enter(self, cited: Sequence[str]) -> None:
        scopes = self.scopes
        for label in cited:
            scopes.recall(scopes.labelled.get(label, []))
        if _REFERS_BACK.search(self.text):
            scopes.recall(scopes.last_part)
        for position, entry in described(self.text, self.chains, scopes.topic):
            self._enter_phrase(entry, position)
        for number, chain in enumerate(self.chains):
            for entry in declarations.declared_by(chain, self.chains, self.text):
                self._enter_declaration(entry, number)
        named = [name for chain in self.chains for name in subjects(chain)[0]]
        usual = [name for name in named if name.letter in ("X", "Y")]
        scopes.topic = [name for name in named if self._is_random(name)][:1] or scopes.topic or usual[:1]

    def _is_random(self, name: Name) -> bool:
        nature = self.scopes.knowledge.about("nature", name)
        return nature is not None and nature.detail == "random"

    def _enter_phrase(self, entry: TextEntry, position: int) -> None:
        knowledge, (mood, _) = self.scopes.knowledge, mood_at(self.text, position)
        is_fact = entry.kind in ("premise", "property")
        names = [name for tree in entry.trees for name in names_in(tree)[:1]]
        defined = any(map(knowledge.meaning, names))
        if is_fact and (mood == "ask" or (mood == "so" and (self.in_theorem or defined))):
            return
        spelled_out = [("meaning", entry.subject), ("meaning", f"{entry.subject}_#"), ("law", entry.subject)]
        if entry.kind == "doubt" and any(knowledge.get(*key) for key in spelled_out):  # type: ignore[arg-type]
            return
        is_moment = entry.kind == "premise" and entry.trees[0].text == "="
        if is_moment and (knowledge.about("law", names[0]) or (defined and mood != "let")):
            return
        clause = re.compile(r"§(\d+)").match(self.text, position)
        line = self.lines[int(clause[1])] if clause else self.scopes.line
        self.scopes.learn(entry, line, for_sentence=is_fact and mood == "if")

    def _enter_declaration(self, entry: TextEntry, number: int) -> None:
        role = role_of_sentence(self.text, number)
        if entry.kind in ("law", "premise") and (role.mood == "ask" or (self.in_theorem and role.mood == "so")):
            if entry.kind == "law":
                self.scopes.learn(
                    doubt(entry.subject, "has a law that is yet to be shown", "faint"), self.lines[number]
                )
            return
        if entry.kind == "law":
            name, written = names_in(entry.trees[0])[0], names_in(entry.trees[1])
            meaning = self.scopes.knowledge.meaning(name)
            superseded = meaning is not None and role.supposes and meaning.epoch < self.scopes.epoch
            if name.accents or (meaning and not superseded):
                entry = doubt(key_of(name), "has a stated law beside its definition", "faint")
            else:
                entry = replace(entry, detail=entry.detail or self.scopes.usage.role_in_exponent(written[-1:]))
        self.scopes.learn(entry, self.lines[number])
