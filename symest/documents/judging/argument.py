"""Following the argument of a text: what each formula defines, supposes or claims."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from symest.documents.chains import Chain
from symest.documents.context import declarations
from symest.documents.context.knowledge import Entry, doubt, premise
from symest.documents.context.ledger import Ledger
from symest.documents.context.usage import looks_like_parameter
from symest.documents.judging.bench import Background, Bench, Ruling
from symest.documents.judging.derivation import JUDGED, Court, Derivation, equation_at
from symest.documents.judging.solving import Row, Solving, is_slope, sets_to_zero
from symest.documents.judging.trial import Equation, Unbuilt
from symest.documents.judging.voice import Voice, cites
from symest.documents.meaning.cast import DENSITIES, LIKELIHOODS
from symest.documents.trees import (
    INDICES,
    called,
    is_term,
    is_zero,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    relation,
)
from symest.errors import SymestError
from symest.evaluate import evaluate
from symest.model.quantities import Quantity
from symest.notation import Node, name_of
from symest.notation.syntax.tree import bare


@dataclass(frozen=True)
class Occasion:
    """A chain with its setting: the words and the other formulas of its sentence, and that sentence's number."""

    chain: Chain
    voice: Voice
    text: str
    fellows: Sequence[Chain]
    sentence: int
    line: int
    concludes: bool  # it is what a theorem or an exercise sets out to show

    @property
    def lone(self) -> bool:
        return len(self.chain.relations) == 1 and not self.chain.clause.resumes

    @property
    def inline(self) -> bool:
        return self.chain.clause.display is None or self.chain.clause.aside


class Argument:
    def __init__(self, court: Court, ledger: Ledger) -> None:
        self.court, self.ledger = court, ledger
        self.solving = Solving(court)

    def background(self) -> Background:
        ledger = self.ledger
        return Background(
            ledger.knowledge, ledger.usage, ledger.forthcoming(), tuple(ledger.lapsed), self.solving.premises()
        )

    def hear(self, at: Occasion) -> dict[int, Ruling]:
        """The ruling on each step of the chain that deserves one, by its position."""
        chain, rulings, first = at.chain, {}, 0
        if declarations.range_of(chain) or not set(chain.relations) & set(JUDGED):
            return {}
        if self._is_restriction(at):
            return self._restrict(at)
        while first < len(chain.relations) and not chain.clause.resumes and (opening := self._opening(at, first)):
            rulings[first] = opening
            first += 1
            if opening.verdict != "assumed":
                break
        if first < len(chain.relations):
            rulings |= self._claims(at, first)
        self._remember(at, rulings)
        return rulings

    def _learn(self, at: Occasion, *entries: Entry) -> None:
        for entry in entries:
            self.ledger.learn(entry, at.line, for_sentence=at.voice.mood == "if" and entry.kind != "doubt")

    def _is_restriction(self, at: Occasion) -> bool:
        chain = at.chain
        if not set(chain.relations) <= set(declarations.ORDERS) or chain.clause.resumes:
            return False
        simple = all(map(declarations.is_simple, chain.trees))
        supposed = at.voice.mood in ("let", "if", "with") and at.voice.governed
        return (simple and (at.inline or at.voice.mood != "so")) or supposed

    def _restrict(self, at: Occasion) -> dict[int, Ruling]:
        of_indices = any(tree.is_name(*INDICES) for tree in at.chain.trees) and not any(
            tree.kind == "number" and tree.text == "0" for tree in at.chain.trees
        )
        if not at.concludes or at.voice.mood != "so":
            for entry in declarations.bounds(at.chain):
                if names_in(entry.trees[0]):
                    self.ledger.learn(
                        entry, at.line, for_sentence=at.voice.mood == "if" or of_indices, lapses=not of_indices
                    )
        assumed = Ruling("assumed", "it states a restriction")
        return {} if at.inline else dict.fromkeys(range(len(at.chain.relations)), assumed)

    def _opening(self, at: Occasion, position: int) -> Ruling | None:
        """The ruling on a step that is no ordinary claim."""
        chain = at.chain
        equation, sign = equation_at(chain, position), chain.clause.signs[position]
        if equation is None or equation.relation != "=":
            return None
        if reason := self.court.attempt(sign.typed, "opening"):
            return Ruling("undecided", reason)
        if re.fullmatch(r"\W*(\\\w+\W*)?[dD?]\W*", sign.remark) or "law" in sign.remark.split():
            return Ruling("undecided", "this is not an equation between values")
        if sign.relation == "=:":
            equation = Equation(equation.right, equation.left)
        if position == 0:
            if self._is_set_up(at, equation):
                return self._suppose(at, equation)
            if self.solving.is_linked(chain, at.voice, at.sentence) and (ruling := self._as_row(at, equation)):
                return ruling
        return (
            self._observation(at, equation)
            or self._naming(at, equation, position)
            or self._hypothesis(at, equation, position)
        )

    def _is_set_up(self, at: Occasion, equation: Equation) -> bool:
        marked = re.search(r"set|!", at.chain.clause.signs[0].remark)
        if (
            at.lone
            and at.voice.solves
            and any(name.accents == ("bar",) for name in names_in(equation.left))
            and declarations.is_simple(equation.left)
        ):
            return not self._bench(at).proof(equation)
        return bool(marked) or (
            sets_to_zero(equation) and not self._bench(at).proof(equation)
            if not at.voice.solves
            else sets_to_zero(equation)
        )

    def _suppose(self, at: Occasion, equation: Equation, reason: str = "it sets up an equation to solve") -> Ruling:
        last = at.chain.tree(len(at.chain.relations))
        if is_zero(equation.left) and last and not at.lone:
            equation = Equation(last, equation.left)
        self.solving.add(Row(equation, at.line, at.chain.clause.display, at.sentence, opens=True))
        return Ruling("assumed", reason)

    def _bench(self, at: Occasion, first: int = 0, background: Background | None = None) -> Bench:
        return Bench(
            [tree for tree in at.chain.parsed[first:] if isinstance(tree, Node)], background or self.background()
        )

    def _as_row(self, at: Occasion, equation: Equation) -> Ruling | None:
        background = self.background()
        unaided = replace(background, knowledge=background.knowledge.without(lambda entry: entry.provisional))
        if is_slope(equation.left) or self._bench(at, 0, unaided).proof(equation):
            return None
        head = equation.left
        fresh = declarations.definition(head, equation.right)
        rows = [tree for row in self.solving.rows for tree in (row.equation.left, row.equation.right)]
        letters = {
            name.letter
            for tree in (*rows, *(e.trees[0] for e in background.knowledge.every("function")))
            for name in names_in(tree)
        }
        if (fresh and (fresh.kind == "function" or names_in(head)[0].letter not in letters)) or (
            moment_call(head) and not at.chain.clause.after_arrow
        ):
            return None
        ruling = self.solving.rule(at.chain, equation, background, at.voice)
        if ruling is None:
            return None
        opens = ruling.verdict == "assumed"
        self.solving.add(
            Row(
                equation,
                at.line,
                at.chain.clause.display,
                at.sentence,
                opens=opens,
                faulty=ruling.verdict == "refuted" and not ruling.echo,
            )
        )
        if fresh and names_in(head)[0].accents[-1:] in (("hat",), ("tilde",), ("star",)):
            self._learn(at, fresh)
        return ruling

    def _observation(self, at: Occasion, equation: Equation) -> Ruling | None:
        """X_1 = 3 or X_1 = x_1 gives the data, and leaves X_1 random."""
        name, knowledge = name_of(equation.left), self.ledger.knowledge
        if not (
            name
            and at.inline
            and name.letter in "XYZxyz"
            and not name.accents
            and declarations.is_simple(equation.right)
        ):
            return None
        numbered = name.subscript is not None and name.subscript.kind == "number"
        if not (name.letter.isupper() and (knowledge.about("law", name) or knowledge.about("nature", name))) and not (
            numbered and not names_in(equation.right)
        ):
            return None
        values = {}
        for chain in at.fellows:
            other, value = (
                chain.tree(0) and name_of(chain.trees[0]),
                chain.tree(1) if chain.relations == ["="] else None,
            )
            if other and other.stem == name.stem and other.subscript and value and not names_in(value):
                values[other.subscript.text] = value
        if len(values) > 1 and list(values) == [str(k + 1) for k in range(len(values))]:
            stem, listing = name.stem.lower(), Node("group", (Node("list", tuple(values.values())),), "()")
            self._learn(
                at,
                Entry("meaning", stem, (letter(stem), listing)),
                Entry("size", stem, (Node("number", (), str(len(values))),)),
            )
        elif not names_in(equation.right):
            self._learn(at, doubt(name.stem.lower(), "has an observed value"))
        return Ruling("assumed", "it gives the data")

    def _naming(self, at: Occasion, equation: Equation, position: int) -> Ruling | None:
        """A name that has no meaning yet gets one. One that has a meaning is redefined only when the text says so."""
        entry = declarations.definition(equation.left, equation.right)
        knowledge, sign = self.ledger.knowledge, at.chain.clause.signs[position]
        if entry is None or (entry.kind == "function" and not self._is_function(equation.left, at)):
            return None
        name = names_in(equation.left)[0]
        if listed := listed_terms(equation.right):
            if listed[0].stem == name.stem:
                return Ruling("assumed", f"it lists the terms of {name.stem}")
        if name.spelling in self.ledger.usage.integrated and entry.kind == "meaning":
            return Ruling("assumed", "it changes the variable of an integral")
        old = knowledge.get(entry.kind, entry.subject) or (knowledge.meaning(name) if entry.kind == "meaning" else None)
        old = old or knowledge.about("declared", name)
        marked = sign.relation != "=" or re.search("def|Delta|triangle", sign.remark)
        if (
            old
            and not old.provisional
            and not marked
            and not (at.voice.defines and at.voice.governed or at.voice.mood == "if")
        ):
            return None
        bench = self._bench(
            at, position, replace(self.background(), knowledge=knowledge.without(lambda e: e is old and e.provisional))
        )
        cast = bench.trial.cast
        implied = (
            bool(cast.meaning(name) or cast.law(name))
            or name.accents[-1:] == ("bar",)
            or (entry.kind == "function" and name.letter in (*DENSITIES, *LIKELIHOODS))
        )
        circular = (
            any(
                name.spelling == inner.spelling
                for e in cast.entries.values()
                if e.kind == "meaning" and e is not old
                for inner in names_in(e.trees[1])
            )
            and any(cast.meaning(inner) for inner in names_in(equation.right))
            and self._reaches(equation.right, name.spelling)
        )
        in_use = (
            entry.kind == "meaning"
            and looks_like_parameter(name)
            and any(
                name.spelling in e.mentions()
                for e in knowledge
                if e.kind in ("law", "premise", "function") and (e.kind != "premise" or e.trees[0].text == "=")
            )
        )
        if (implied or circular or in_use) and (ruling := self._implied(at, equation, position, bench, entry)):
            return ruling
        if circular or (
            in_use and not (at.voice.supposes or marked) and not any(map(moment_call, equation.right.walk()))
        ):
            return None
        averaged = name.accents == ("bar",) and name.letter in self.ledger.usage.indexed
        if (
            averaged
            and all(other.letter.lower() != name.letter.lower() for other in names_in(equation.right))
            and not at.concludes
        ):
            self._learn(at, premise(relation(equation.left, "=", equation.right)))
            return Ruling("assumed", "it states a hypothesis")
        if moment_call(equation.right) and any(map(is_term, names_in(equation.right))) and not is_term(name):
            self._learn(at, premise(relation(equation.right, "=", equation.left)))
        elif not at.concludes or name.accents[-1:] == ("hat",) or at.voice.mood != "so" or "defin" in at.text:
            self._define(at, replace(entry, provisional=at.concludes and not at.voice.defines))
        else:
            return Ruling("undecided", f"{name.spelling} is not defined by a formula before this")
        return Ruling("assumed", f"it defines {name.spelling}")

    def _reaches(self, tree: Node, spelling: str) -> bool:
        cast = Bench([tree], self.background()).trial.cast
        meanings = [entry for entry in cast.entries.values() if entry.kind == "meaning" and entry.detail != "residual"]
        return any(spelling == name.spelling for entry in meanings for name in names_in(entry.trees[1]))

    def _implied(self, at: Occasion, equation: Equation, position: int, bench: Bench, entry: Entry) -> Ruling | None:
        """A mean, a density or a likelihood has a meaning before the text spells it out."""
        ruling = bench.rule(equation) if entry.kind == "function" else bench.proof(equation)
        if ruling and ruling.verdict == "refuted" and position == 0 and not ruling.doubts:
            if not re.search(
                r"average|negative|loss|\bper\b|constant|proportional|single|one observation|kernel", at.text
            ):
                ruling = Derivation(at.chain, 0, bench, self.court, None).sentenced(0)
                ruling = ruling if ruling.mend and not re.fullmatch(r"-.*", ruling.mend.new) else None
        if (
            ruling is None
            or ruling.verdict not in ("proved", "refuted")
            or (ruling.verdict == "refuted" and not ruling.mend)
        ):
            return None
        self._learn(at, *ruling.settles)
        if entry.kind == "function" and ruling.verdict == "proved":
            self._learn(at, entry)
        return ruling

    def _is_function(self, head: Node, at: Occasion) -> bool:
        """p(x) = ... defines a function, unless p is a number that multiplies x."""
        call, knowledge = called(head), self.ledger.knowledge
        assert call is not None
        valued = any(
            knowledge.get(kind, call.name.spelling) for kind in ("shape", "nature")
        ) and call.name.letter not in ("Sigma", "sigma")
        return bool(call.given or call.arguments[1:]) or not (valued or call.name.letter in ("E", "P", "V", "D"))

    def _define(self, at: Occasion, entry: Entry) -> None:
        self._learn(at, entry)
        if entry.kind == "function":
            self._learn(at, *declarations.density_law(entry, at.fellows, at.text, self.ledger.topic))

    def _hypothesis(self, at: Occasion, equation: Equation, position: int) -> Ruling | None:
        """An equation that the text lays down: by its words, or by being about a moment that nothing else fixes."""
        voice, rest = at.voice, at.chain.trees[position + 1 :]
        short = (
            all(declarations.is_simple(tree) or moment_call(tree) for tree in rest[:-1])
            and len(rest) == len(at.chain.relations) - position
        )
        moment = _is_moment(equation.left) and not any(map(moment_call, equation.right.walk()))
        laid_down = short and voice.governed and voice.mood in ("let", "if", "with")
        if (
            at.concludes
            or voice.mood == "ask"
            or not (moment or laid_down or (at.lone and (voice.solves or voice.needs)))
        ):
            return None
        bench = self._bench(at, position)
        if bench.proof(equation):
            return None
        fixed, primitive = (
            self._is_fixed(bench, equation.left),
            not any(map(bench.trial.cast.meaning, names_in(equation.left))),
        )
        if (
            moment
            and not fixed
            and (laid_down or (short and voice.mood == "let") or (primitive and _is_basic(equation.left)))
        ):
            self._learn(at, premise(relation(equation.left, "=", equation.right), *self._index_conditions(at)))
            return Ruling("assumed", "it states a hypothesis")
        if at.lone and voice.solves:
            return self._suppose(at, equation)
        if laid_down and (voice.supposes or not (fixed or re.search(r"since|because|using", at.text))):
            self._learn(at, premise(relation(equation.left, "=", equation.right), *self._index_conditions(at)))
            return Ruling("assumed", "it states a hypothesis")
        return None

    @staticmethod
    def _is_fixed(bench: Bench, tree: Node) -> bool:
        """Whether what is known already gives the value of a moment."""
        if not any(map(moment_call, tree.walk())):
            return False
        try:
            return not evaluate(bench.trial.side(tree).value, bench.trial.context).value.has(Quantity)
        except (SymestError, Unbuilt):
            return False

    @staticmethod
    def _index_conditions(at: Occasion) -> list[Node]:
        chains = [
            chain
            for chain in at.fellows
            if len(chain.trees) == 2 and all(tree.is_name(*INDICES, "s", "t") for tree in chain.trees)
        ]
        return [
            relation(chain.trees[0], chain.relations[0], chain.trees[1])
            for chain in chains
            if chain.relations[0] in declarations.ORDERS
        ][:1]

    def _claims(self, at: Occasion, first: int) -> dict[int, Ruling]:
        derivation = Derivation(at.chain, first, self._bench(at, first), self.court, cites(at.text))
        last, rulings = len(at.chain.relations) - 1, {}
        for position, ruling in derivation.rulings.items():
            self._learn(at, *ruling.settles)
            open_ended = (
                ruling.verdict in ("refuted", "undecided", "conditional") and position not in derivation.convicted
            )
            equation = equation_at(at.chain, position)
            if open_ended and equation and position == last and (position > 0 or at.chain.clause.resumes):
                ruling = self._closing(at, equation, ruling) or derivation.sentenced(position)
            elif open_ended and equation and position == first and not at.chain.clause.resumes:
                ruling = self._statement(at, equation, derivation, position)
            else:
                ruling = derivation.sentenced(position)
            rulings[position] = ruling
        for caution in derivation.cautions():
            self.court.manuscript.warn(*caution)
        return rulings

    def _closing(self, at: Occasion, equation: Equation, ruling: Ruling) -> Ruling | None:
        """A chain may end by setting its value to something, or by giving it a name."""
        sign, head, voice = at.chain.clause.signs[-1], at.chain.tree(0), at.voice
        if equation.relation != "=":
            return (
                Ruling("undecided", "this may be a condition rather than a claim", ruling.claim)
                if voice.needs or voice.leads_on or equation.relation == "!="
                else None
            )
        entry = declarations.definition(equation.right, equation.left)
        if entry and (sign.relation != "=" or re.search(r"\bsay\b|def", sign.remark + at.text[-8:])):
            self._learn(at, entry)
            return Ruling("assumed", f"it defines {names_in(equation.right)[0].spelling}")
        zeroed = is_zero(equation.right) and head is not None and is_slope(head)
        demanded = declarations.is_simple(equation.right) and (
            voice.leads_on or (voice.solves and re.search(r"\bset|equat", at.text))
        )
        if zeroed or demanded or re.search(r"set|!", sign.remark):
            self.solving.add(Row(equation, at.line, at.chain.clause.display, at.sentence, opens=True))
            return Ruling("assumed", "it sets up an equation to solve")
        if (
            declarations.is_simple(equation.right)
            and re.search(r"requir|must|\bwant|we need|only if|iff|in order|provided", at.text)
            and ruling.verdict == "refuted"
        ):
            self.solving.add(Row(equation, at.line, at.chain.clause.display, at.sentence, opens=True))
            return Ruling("undecided", "this may be a condition rather than a claim", ruling.claim)
        return None

    def _statement(self, at: Occasion, equation: Equation, derivation: Derivation, position: int) -> Ruling:
        """The first step of a chain, or a lone formula, that is not an identity. It may be a new definition or a condition."""
        voice, knowledge = at.voice, self.ledger.knowledge
        entry = declarations.definition(equation.left, equation.right) if equation.relation == "=" else None
        old = entry and knowledge.get(entry.kind, entry.subject)
        ruling = derivation.sentenced(position)
        if voice.mood == "ask" and re.search(r"not true|incorrect|wrong|mistake|tempting|whether|in general", at.text):
            return Ruling("undecided", "the text may not be asserting this", ruling.claim)
        derived = not at.lone or voice.mood == "so" or at.chain.clause.after_arrow
        if entry and old:
            if (
                ruling.verdict == "refuted"
                and derived
                and (ruling.mend or old.epoch == self.ledger.epoch)
                and not (at.inline and at.lone and not ruling.mend)
            ):
                return ruling
            if old.epoch < self.ledger.epoch and not at.concludes and not (at.inline and not names_in(equation.right)):
                self._define(at, entry)
                return Ruling("assumed", f"it defines {names_in(equation.left)[0].spelling} anew")
            if ruling.verdict != "refuted":
                return ruling
            self._learn(at, doubt(key_of(names_in(equation.left)[0]), "is given two different formulas", "faint"))
            return Ruling(
                "undecided",
                f"this is not what line {old.line} defines: it is either false or a new definition",
                ruling.claim,
                uses=ruling.uses,
            )
        if ruling.verdict == "refuted" and not self._is_asserted(at, equation, ruling, derivation.bench):
            self.solving.add(
                Row(equation, at.line, at.chain.clause.display, at.sentence, opens=True)
            ) if equation.relation == "=" else None
            if voice.needs:
                return Ruling("assumed", "it states a condition")
            for name in names_in(equation.left) + names_in(equation.right):
                if name.spelling not in ("n", *INDICES):
                    self._learn(at, doubt(key_of(name), "is in an equation that is not an identity", "faint"))
            return Ruling(
                "undecided", "this is not an identity, and may be a condition rather than a claim", ruling.claim
            )
        return ruling

    def _is_asserted(self, at: Occasion, equation: Equation, ruling: Ruling, bench: Bench) -> bool:
        """Whether a false formula is put forward as true in general."""
        left, right = ({name.letter for name in names_in(tree)} - {"n"} for tree in (equation.left, equation.right))
        computes = (
            any(moment_call(node) or node.kind in ("derivative", "integral") for node in equation.left.walk())
            or not left
        )
        if equation.relation == "!=" or (at.voice.needs and at.lone and not ruling.mend) or at.voice.mood == "if":
            return False
        if equation.relation != "=":
            return (
                bool(left)
                and computes
                and left == right
                and not at.inline
                or (not at.lone and not at.inline and not at.voice.needs)
            )
        if not left and not right:
            return True
        if declarations.is_simple(equation.left) or (declarations.is_simple(equation.right) and not computes):
            return False
        if at.inline and at.lone:
            return (ruling.mend is not None and left >= right) or (
                computes
                and self._is_fixed(bench, equation.left)
                and at.voice.mood in ("so", "plain")
                and not at.voice.needs
            )
        return not at.lone or computes or left == right or ruling.mend is not None

    def _remember(self, at: Occasion, rulings: dict[int, Ruling]) -> None:
        """Keep a derivative that may be set to zero, and note the names of a statement that could not be read."""
        chain = at.chain
        head = chain.clause.resumes and self.court.parser.chain(chain.clause.resumes).tree(0) or chain.tree(0)
        last = chain.tree(len(chain.relations))
        if head and last and is_slope(head) and not is_zero(last) and set(chain.relations) == {"="}:
            self.solving.slope(last, at.line, chain.clause.display, at.sentence)
        if (
            0 in rulings
            and rulings[0].verdict in ("unreadable", "undecided")
            and not chain.clause.resumes
            and not at.concludes
        ):
            readable = [tree for tree in chain.parsed[:2] if isinstance(tree, Node)]
            if rulings[0].verdict == "unreadable" and (at.lone or (readable and declarations.is_simple(readable[0]))):
                for name in names_in(readable[0]) if readable else ():
                    self._learn(at, doubt(key_of(name), "is in a statement that could not be read"))


def _is_moment(tree: Node) -> bool:
    return (
        moment_call(tree) is not None
        or (tree.kind == "power" and moment_call(tree.children[0]) is not None)
        or bool((call := called(tree)) and call.name.spelling in ("V", "D"))
    )


def _is_basic(tree: Node) -> bool:
    """A moment of names, their powers or their products, rather than of a sum."""
    call = called(tree.children[0] if tree.kind == "power" else tree)
    assert call is not None
    centred = [
        bare(part.children[0])
        for part in call.arguments
        if part.kind == "power" and bare(part.children[0]).kind == "add"
    ]
    if centred:
        return all(len(part.children) == 2 and all(map(declarations.is_simple, part.children)) for part in centred)
    means = any(name.accents[-1:] == ("bar",) for part in call.arguments for name in names_in(part))
    return not means and not any(
        node.kind in ("add", "operator", "fraction") for part in call.arguments for node in part.walk()
    )
