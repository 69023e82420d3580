"""How long each thing that the text says stays in force."""

from dataclasses import replace

from symest.documents.context.knowledge import EVERYTHING, Knowledge, TextEntry, doubt
from symest.documents.context.usage import Usage
from symest.documents.trees import names_in
from symest.notation import Name


class FactScopes:
    """An example or a theorem keeps its own entries until the next part opens. An "if" lasts for its sentence.

    `lapsed` has the hypotheses of earlier sentences of this part, and `topic` the random names last spoken of.
    """

    def __init__(self) -> None:
        self.knowledge = Knowledge()
        self.usage = Usage(())
        self.epoch = self.line = 0
        self.lapsed: list[TextEntry] = []
        self.topic: list[Name] = []
        self.definitions: list[TextEntry] = []
        self.labelled: dict[str, list[TextEntry]] = {}
        self.last_part: list[TextEntry] = []
        self._part: list[TextEntry] | None = None
        self._inside = False
        self._outer = self._lasting = self.knowledge
        self._lapsing: list[TextEntry] = []
        self._passing: list[TextEntry] = []

    def learn(
        self, entry: TextEntry, line: int, for_sentence: bool = False, lapses: bool = True, for_section: bool = False
    ) -> None:
        entry = replace(entry, line=line, epoch=self.epoch)
        self._passing += [entry] * for_section
        if for_sentence:
            self.knowledge = self.knowledge.plus([entry])
            self._lapsing += [entry] * (lapses and entry.kind in ("premise", "property", "meaning"))
        else:
            self._keep(entry)

    def _keep(self, entry: TextEntry, borrowed: bool = False) -> None:
        """What is `borrowed` from another part goes when this one does."""
        shared, outermost = self.knowledge is self._lasting, self._outer is self._lasting
        self._lasting = self._lasting.plus([entry])
        self.knowledge = self._lasting if shared else self.knowledge.plus([entry])
        if self._inside and self._part is not None:
            self._part.append(entry)
        elif not borrowed:
            self._outer = self._lasting if outermost else self._outer.plus([entry])

    def forget(self, unwanted: list[TextEntry]) -> None:
        if self._part:
            self._part[:] = [entry for entry in self._part if entry not in unwanted]
        self.knowledge, self._lasting, self._outer = (
            knowledge.without(lambda entry: entry in unwanted)
            for knowledge in (self.knowledge, self._lasting, self._outer)
        )

    def end_sentence(self, keep_hypotheses: bool = False) -> None:
        lapsing, self._lapsing, self.knowledge = self._lapsing, [], self._lasting
        if keep_hypotheses:
            for entry in lapsing:
                self._keep(entry)
        elif lapsing:
            self.lapsed = lapsing

    def forthcoming(self) -> tuple[TextEntry, ...]:
        return tuple(entry for entry in self.definitions if entry.line > self.line)

    def label(self, name: str) -> None:
        if self._inside and self._part is not None:
            self.labelled[name] = self._part

    def recall(self, entries: list[TextEntry]) -> None:
        """Bring back what an earlier part established, where nothing newer has taken its place."""
        if entries is not self._part:
            own = {(entry.kind, entry.subject) for entry in self._part or () if entry.kind != "doubt"}
            for entry in [entry for entry in entries if (entry.kind, entry.subject) not in own]:
                self._keep(
                    replace(entry, epoch=self.epoch, value=None if entry.value == "afresh" else entry.value),
                    borrowed=True,
                )

    def open(self, scoped: bool) -> None:
        """A new section, or a `scoped` part. What the last part defined is now only a reason for caution.

        A number that was given to a name lapses with its section.
        """
        self.epoch += 1
        if not scoped:
            self.forget(self._passing)
            self._passing = []
        outer = self._outer.without(
            lambda entry: (
                entry.kind == "doubt" and entry.subject.startswith(EVERYTHING) and (scoped or entry.value != "moments")
            )
        )
        values = [entry for entry in outer.every("meaning") if not entry.pinned and not names_in(entry.trees[1])]
        outer = outer.without(lambda entry: entry in values and not scoped)
        for entry in self._part or ():
            subject = entry.subject.removesuffix("_#")
            if entry.kind in ("meaning", "law") and not outer.get(entry.kind, entry.subject):
                outer.add(
                    replace(
                        doubt(subject, "was given a meaning in an earlier part", "faint"),
                        line=entry.line,
                        epoch=entry.epoch,
                    )
                )
        self.last_part = self._part or self.last_part
        self.knowledge = self._lasting = self._outer = outer
        self._part, self._inside, self.lapsed = [] if scoped else None, scoped, [] if scoped else values

    def close(self) -> None:
        self._inside = False

    def reopen(self) -> bool:
        """A proof or a solution goes on with the part before it, if there is one."""
        self._inside = self._part is not None
        return self._inside
