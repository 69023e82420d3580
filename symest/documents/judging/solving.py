"""Equations that are set up and then solved, row by row."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from symest.documents.chains import Chain
from symest.documents.context.knowledge import Entry, premise
from symest.documents.judging.bench import Background, Bench, Ruling
from symest.documents.judging.derivation import Court, Derivation
from symest.documents.judging.trial import Equation
from symest.documents.judging.voice import Voice
from symest.documents.trees import called, is_zero, names_in, parameter_name, relation, unsubscripted, without_accent
from symest.notation import Name, Node

MOST_ROWS = 6
_ZERO = Node("number", (), "0")


@dataclass(frozen=True)
class Row:
    """A `slope` is a derivative that the text has worked out, and may go on to set to zero."""

    equation: Equation
    line: int
    display: int | None
    sentence: int
    slope: bool = False
    opens: bool = False  # it is set up rather than derived
    faulty: bool = False


def is_slope(tree: Node) -> bool:
    """A first derivative or a gradient."""
    if tree.kind == "evaluated":
        return is_slope(tree.children[0])
    call = called(tree)
    return len(tree.children) == 2 if tree.kind == "derivative" else call is not None and call.primes == 1


def sets_to_zero(equation: Equation) -> bool:
    return any(
        is_slope(one) and is_zero(other)
        for one, other in ((equation.left, equation.right), (equation.right, equation.left))
    )


class Solving:
    """The rows that a later row may follow from."""

    def __init__(self, court: Court) -> None:
        self.court = court
        self.rows: list[Row] = []

    def add(self, row: Row) -> None:
        """A derived row takes the place of the one that it came from."""
        derived = not row.opens and not row.slope
        if (
            derived
            and self.rows
            and not self.rows[-1].slope
            and not self.rows[-1].opens
            and not row.faulty
            and not _solved(self.rows[-1].equation)
        ):
            self.rows.pop()
        self.rows = [*self.rows, row][-MOST_ROWS:]

    def slope(self, value: Node, line: int, display: int | None, sentence: int) -> None:
        self.add(Row(Equation(value, _ZERO), line, display, sentence, slope=True))

    def premises(self) -> tuple[Entry, ...]:
        rows = [row for row in self.rows if row.opens and not sets_to_zero(row.equation)]
        return tuple(
            replace(premise(relation(row.equation.left, "=", row.equation.right)), line=row.line) for row in rows
        )

    def is_linked(self, chain: Chain, voice: Voice, sentence: int) -> bool:
        if not self.rows:
            return False
        last, clause = self.rows[-1], chain.clause
        adjacent = clause.after_arrow or (clause.display is not None and clause.display == last.display)
        if last.slope:
            return voice.solves or (adjacent and sentence - last.sentence <= 1)
        return (
            (adjacent and sentence - last.sentence <= 1)
            or (sentence - last.sentence <= 2 and not voice.defines)
            or voice.solves
        )

    def rule(self, chain: Chain, equation: Equation, background: Background, voice: Voice) -> Ruling | None:
        """The ruling on a row that follows, or that is plainly meant to and does not. None leaves it open."""
        single = Chain(
            replace(chain.clause, sides=chain.clause.sides[:2], signs=chain.clause.signs[:1]), chain.parsed[:2]
        )
        last, failures = self.rows[-1], []
        for rows in self._choices():
            bench = self._bench(equation, rows, background)
            ruling = bench.rule(equation)
            lines = tuple(sorted({*ruling.uses, *(row.line for row in rows)}))
            if ruling.verdict == "proved":
                if last.faulty and last not in rows and failures and failures[0][1].verdict == "refuted":
                    reason = "the row before differs from the rows round it, which agree with each other"
                    return replace(failures[0][1], reason=reason, doubts=(), echo=True)
                if rows[-1].slope and (is_zero(equation.left) or is_zero(equation.right)):
                    return replace(ruling, verdict="assumed", reason="it sets the derivative to zero", uses=lines)
                return replace(ruling, reason="it follows from the row before", uses=lines)
            failures.append((bench, replace(ruling, uses=lines)))
        conditional = next((ruling for _, ruling in failures if ruling.verdict == "conditional"), None)
        if conditional or any(ruling.verdict != "refuted" for _, ruling in failures):
            return conditional or (failures[0][1] if self._is_meant(chain, equation, voice) else None)
        ruling = Derivation(single, 0, failures[0][0], self.court, None).sentenced(0)
        if ruling.mend or self._is_meant(chain, equation, voice):
            return replace(ruling, uses=failures[0][1].uses)
        return None

    def _is_meant(self, chain: Chain, equation: Equation, voice: Voice) -> bool:
        """Whether the row can only be read as a consequence, and not as one more equation of a system."""
        last = self.rows[-1]
        unknowns = {_base(name) for tree in (last.equation.left, last.equation.right) for name in names_in(tree)}
        solved = _solved(equation)
        if solved:
            return (
                _base(solved) in unknowns
                and (
                    chain.clause.after_arrow
                    or voice.solves
                    or voice.mood == "so"
                    or chain.clause.display == last.display
                )
                and not (last.opens and _solved(last.equation))
            )
        alone = sum(row.slope or row.opens for row in self.rows if row.sentence >= last.sentence - 1) <= 2
        return chain.clause.after_arrow or (
            alone and not last.slope and not last.opens and chain.clause.display == last.display is not None
        )

    def _choices(self) -> Iterator[Sequence[Row]]:
        """The row before; the one before that; each derivative; and the whole system."""
        sound = [row for row in self.rows if not row.faulty]
        choices = [
            self.rows[-1:],
            *([row] for row in reversed(sound) if row.slope or row.opens or self.rows[-1].faulty),
            sound,
        ]
        return iter(dict.fromkeys(tuple(rows) for rows in choices if rows))

    def _bench(self, equation: Equation, rows: Sequence[Row], background: Background) -> Bench:
        """A parameter and its estimate are one unknown, and what a theorem says of it is not yet known."""
        equations = [equation, *(row.equation for row in rows)]
        names = dict.fromkeys(name for each in equations for tree in (each.left, each.right) for name in names_in(tree))
        functions = [name for entry in background.knowledge.every("function") for name in names_in(entry.trees[0])]
        plain = {name.spelling for name in (*names, *functions) if not name.accents}
        target = _solved(equation)
        knowledge = background.knowledge.without(
            lambda e: e.provisional or (e.kind == "meaning" and target is not None and e.subject == target.spelling)
        )
        aliases, known = [], []
        for name in names:
            if name.accents[-1:] in (("hat",), ("tilde",), ("star",)):
                base = without_accent(name)
                node = (
                    base.node
                    if base.spelling in plain
                    else unsubscripted(base)
                    if base.stem in plain and not (base.subscript and base.subscript.kind == "number")
                    else None
                )
                meaning = knowledge.get("meaning", name.spelling)
                if node is not None:
                    aliases.append(Entry("meaning", name.spelling, (name.node, node)))
                    known += [Equation(*meaning.trees)] if meaning and len(rows) > 1 else []
        doubted = {name.spelling for name in names}
        knowledge = knowledge.without(lambda e: e.kind == "doubt" and e.subject in doubted and "hat" in e.subject).plus(
            aliases
        )
        return Bench(
            [equation.left, equation.right],
            replace(background, knowledge=knowledge, supposed=(), lapsed=()),
            [*known, *(row.equation for row in rows)],
        )


def _solved(equation: Equation) -> Name | None:
    """The name that the row gives a value for."""
    name = parameter_name(equation.left)
    return name if name and name not in names_in(equation.right) and name.accents[-1:] != ("bar",) else None


def _base(name: Name) -> str:
    return name.letter
