"""The scope of a problem. A declaration is worked out when its name is first needed, so order does not matter."""

import re
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import pairwise

from sympy import Basic, Eq, Expr, Indexed, IndexedBase, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, mentions, rebuild, substitute
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.values import Listed
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.errors import InputError, InvalidQuestion
from symest.model.families import Normal
from symest.model.law import Law
from symest.model.quantities import Estimation, Quantity, has_quantity, is_random
from symest.model.quantities.quantiles import Quantile
from symest.model.sequences import Constants, Sequence
from symest.model.specialise import specialise
from symest.model.variables import (
    POSITIONS,
    Definition,
    Shaped,
    Variable,
    at_subscripts,
    label_of,
    meaning,
    names_within,
    variables_in,
)
from symest.model.vectors import as_matrix
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.functions import arguments
from symest.notation.formulas.quantities import ESTIMATION
from symest.notation.formulas.scope import Call, Scope
from symest.notation.statements.customary import FUNCTION_LETTERS, spelt_out
from symest.notation.statements.forms import Believe, Define, Draw, ProblemStatement, head_name
from symest.notation.statements.samples import only_recorded, samples_for
from symest.notation.statements.survey import BUILT_IN, Survey, looks_applied, names_in, reduced_name
from symest.notation.statements.ties import moved
from symest.notation.syntax.spelling import LETTER_NAMES
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, meaningless, mistake, name_of, spanning

MAX_CHAINED = 25
# The letters that number terms. Any other subscript, as in T_c, may be part of the name of a constant.
COUNTERS = "ijklmnt"
# The labels that make a name of a declared stem a statistic, never a constant.
STATISTICS = ("bar", "hat", "max", "min", "mean", "med", "median", "new")


@dataclass(eq=False)
class Pending:
    """A declaration that is yet to be worked out. `size` is the written size of a sample."""

    statement: ProblemStatement
    work: Callable[[], None]
    size: Node | None = None


class ProblemScope(Scope):
    """`values` are by spelling and `sequences` by stem."""

    def __init__(self, equations: Callable[[], list[Eq]] = list) -> None:
        self.equations = equations
        self.values: dict[str, Basic] = {}
        self.sequences: dict[str, Sequence] = {}
        self.functions: dict[str, Define] = {}
        self.domains: dict[str, list[Boolean]] = {}
        self.beliefs: dict[Symbol, Law] = {}
        self.observed: set[str] = set()
        self.recorded: set[str] = set()  # the names that are observed with no values
        self.has_matrices = False
        self.text = ""
        self.survey = Survey()
        self.arrays = self.survey.arrays
        self.declared: dict[str, Pending] = {}
        self._constants: dict[tuple[str, int, int], Sequence] = {}  # until more is declared or said of the stem
        self._done: set[Pending] = set()
        self._working: list[Pending | str] = []

    def settle(self, key: str, place: Node | None = None) -> None:
        """Work out the declaration of `key`, if it has one."""
        pending = self.declared.get(key)
        if pending is None or pending in self._done:
            return
        self._enter(pending, key, place or next(pending.statement.trees()))
        try:
            pending.work()
        finally:
            self._working.pop()
        self._done.add(pending)

    def _enter(self, work: Pending | str, key: str, place: Node) -> None:
        if work in self._working:
            drawn = isinstance(work, Pending) and isinstance(work.statement, Draw)
            raise mistake(
                place, f"the law of {key} depends on {key}" if drawn else f"{key} is defined in terms of itself"
            )
        if len(self._working) > MAX_CHAINED:
            raise mistake(place, "too many names are used before they are defined", "define each before its use")
        self._working.append(work)

    def store(self, key: str, meaning: Basic | Sequence) -> None:
        """Give a name its meaning, in place of any earlier one."""
        self.values.pop(key, None)
        self.sequences.pop(key, None)
        (self.sequences if isinstance(meaning, Sequence) else self.values)[key] = meaning

    def check_apart(self, key: str, place: Node) -> None:
        """Refuse X_3 as a name of its own beside a sequence X."""
        stem, _, number = key.rpartition("_")
        if number.isdigit() and number != "0" and stem in self.declared and self.is_sequence(stem):
            raise mistake(
                place, f"{key} would be a term of {stem}", "give it another letter; data are given by observe"
            )

    def labels(self) -> list[Basic]:
        """The label of everything that is worked out, in the order of the text."""
        terms = (self.sequences[key].term if key in self.sequences else self.values.get(key) for key in self.declared)
        return [label for term in terms if term is not None and (label := label_of(term)) is not None]

    def name(self, name: Name, build: Builder) -> Basic | None:
        self.settle(name.spelling, name.node)
        if name.spelling in self.values and not self._has_a_running_label(name, build):
            for condition in self.domains.get(name.spelling, ()):
                build.require(condition)
            return self.values[name.spelling]
        if self._is_only_a_function(name.spelling):
            raise meaningless(name.node, f"{name.spelling} is a function, so its argument must come right after it")
        if name.accents == ("bar",) and (self.is_separate(name.letter) or self._is_single(name)):
            return self._mean(name, build)
        if name.spelling == "I" and not self.has_matrices and "I" not in self.sequences:
            return Symbol("I")
        if name.subscript is None:
            sequence = self.sequence(name) if self.has_matrices else None
            return None if sequence is None else as_matrix(sequence)
        return self._subscripted(name, name.subscript, build)

    def _has_a_running_label(self, name: Name, build: Builder) -> bool:
        """Whether a sum binds the k of a single name T_k, whose meaning depends on k."""
        index = build.bound.get(name.subscript.text) if name.subscript and name.subscript.kind == "name" else None
        if index is None or (index.is_Symbol and index.name.endswith(" ")):
            return False  # a function's argument reaches the laws in its own way
        return isinstance(self.declared[name.spelling].statement, Draw) or bool(self._defined_by_a_letter(name.stem))

    def _require_no_random_sibling(self, name: Name) -> None:
        """Beside random X_1 and X_2, or a single X_n, an undeclared X_3 or mean(X) is a slip, not a constant."""
        written = name.subscript
        is_label = written is not None and (
            written.text == "0" or (written.kind == "name" and not written.is_name(*COUNTERS))
        )
        if is_label or name.stem in self.declared:
            return
        for key in [key for key in self.declared if key.startswith(f"{name.stem}_")]:
            if self.declared[key] not in self._working:
                self.settle(key, name.node)
            if key in self.values and is_random(self.values[key]):
                raise meaningless(name.node, f"{key} is a single variable, and {name.spelling} is not declared")

    def _is_only_a_function(self, spelling: str) -> bool:
        """Whether the name is no parameter too, as p is in p(x) = p^x (1 - p)."""
        if spelling not in self.functions or spelling in self.declared or self._is_in_a_law(spelling):
            return False
        return not any(name.spelling == spelling for name in names_in(self.functions[spelling].body))

    def _subscripted(self, name: Name, subscript: Node, build: Builder) -> Basic | None:
        labelled = subscript.kind == "name" and len(subscript.text) > 1 and not subscript.is_name(*build.bound)
        if labelled and subscript.text in STATISTICS and name.stem in self.declared:
            raise meaningless(name.node, f"{name.spelling} is not declared; define it, or write a call such as max(X)")
        if labelled and subscript.text not in self.survey.plain:
            return Symbol(name.spelling)
        if name.stem in self.declared and not self._is_being_defined(name):
            self.settle(name.stem, name.node)
        if isinstance(listed := self.values.get(name.stem), Tuple):
            return _component(listed, subscript, build)
        is_numbered = all(part.text.isdigit() for part in items_of(subscript)) and subscript.text != "0"
        if is_numbered and _has_parts(self.values.get(name.stem)):
            raise meaningless(name.node, f"the parts of {name.stem} have no names; ask for each by itself")
        if is_matrix(self.values.get(name.stem)):
            return matrices.entry(self.values[name.stem], *build.indices(subscript))
        if name.stem in self.sequences:
            return self._declared_term(name, subscript, build)
        general = self._defined_by_a_letter(name.stem)
        if general is not None and (subscript.text != "0" or self._is_about_draws(general)):
            return self._at_another_subscript(general, name, subscript, build)
        return self._undeclared_term(name, subscript, build)

    def _defined_by_a_letter(self, stem: str) -> Define | None:
        """The one definition such as S_k = X_1 + ... + X_k, whose subscript is a letter of its formula or a size."""
        found = [p.statement for key, p in self.declared.items() if key.startswith(f"{stem}_")]
        if len(found) != 1 or not isinstance(definition := found[0], Define) or stem in self.declared:
            return None
        head = name_of(definition.head)
        if head is None or head.subscript is None or head.subscript.kind != "name":
            return None
        letter = head.subscript.text
        if letter in self.declared or letter in self.survey.sequences:
            return None
        is_size = any(p.size and p.size.is_name(letter) for p in self.declared.values())
        is_used = any(part.is_name(letter) for part in definition.body.walk())
        if self._is_about_draws(definition):
            return definition if is_size or is_used else None
        # Among constants, t_c = 2 c says nothing of t_1.
        return definition if is_used and not is_size and letter in COUNTERS else None

    def _is_about_draws(self, definition: Define) -> bool:
        """Whether its formula names a variable, directly or through other definitions."""
        reached: set[ProblemStatement] = {definition}
        while True:
            bodies = (each.body for each in reached if isinstance(each, Define))
            stems = {text for body in bodies for name in names_in(body) for text in (name.letter, name.stem)}
            more = {p.statement for key, p in self.declared.items() if key.split("_")[0] in stems} - reached
            if not more:
                return any(isinstance(each, Draw) for each in reached)
            reached |= more

    def _at_another_subscript(self, definition: Define, name: Name, subscript: Node, build: Builder) -> Basic:
        """The formula with the subscript for its letter. A letter of the model cannot be changed in that way."""
        head = head_name(definition.head)
        assert head.subscript is not None
        if subscript.is_group("()") or self._is_in_a_law(head.subscript.text):
            advice = f"to define every term, write {name.stem}_i = ... for i = 1, ..., n"
            raise meaningless(name.node, f"{head.spelling} is a single name, which gives this no meaning; {advice}")
        return self._with_values(
            head.spelling, {head.subscript.text: build.scalar(subscript)}, definition, name.node, build
        )

    def _is_in_a_law(self, letter: str) -> bool:
        others = (p.statement for p in self.declared.values() if isinstance(p.statement, Draw))
        return any(part.is_name(letter) for other in others for tree in other.trees() for part in tree.walk())

    def _is_single(self, name: Name) -> bool:
        return name.letter in self.declared and not self.is_sequence(name.letter)

    def _mean(self, name: Name, build: Builder) -> Basic:
        """A bar on a column or on separately named terms. On a single variable it is a slip."""
        if name.subscript is not None or not (self.is_separate(name.letter) or is_matrix(self.values.get(name.letter))):
            raise mistake(name.node, f"{name.letter} is not a sample, so it has no sample mean")
        letter = replace(name.node, kind="name", children=(), text=name.letter)
        return build(spanning("call", replace(letter, text="mean"), spanning("group", letter, text="()")))

    def _is_being_defined(self, name: Name) -> bool:
        """theta = theta_1 + theta_2 does not define theta by itself."""
        pending = self.declared[name.stem]
        head = name_of(pending.statement.head) if isinstance(pending.statement, Define) else None
        return pending in self._working and head is not None and head.subscript is None

    def _declared_term(self, name: Name, subscript: Node, build: Builder) -> Basic | None:
        if subscript.text == "0" and isinstance(label_of(self.sequences[name.stem].term), Listed):
            return Symbol(name.spelling)
        if not subscript.is_group("()"):
            for condition in self.domains.get(name.stem, ()):
                build.require(at_subscripts(condition, self._subscripts(name.stem, subscript, build)))
        return None

    def _subscripts(self, stem: str, subscript: Node, build: Builder) -> tuple[Expr, ...]:
        return build.indices(subscript) if self.sequences[stem].shape[1:] else (build.position(subscript),)

    def _undeclared_term(self, name: Name, subscript: Node, build: Builder) -> Basic | None:
        if subscript.is_group("()") or name.accents[-1:] == ("bar",):
            return None
        if self.arrays.ranks.get(name.stem, 0) not in (0, len(items_of(subscript))):
            raise mistake(subscript, f"{name.stem} has {self.arrays.ranks[name.stem]} subscripts")
        if self.survey.is_numbered(name.stem) or self._has_numbered_values(name.stem):
            position = build.position(subscript)
            if not position.is_Integer:
                raise mistake(
                    name.node, f"{name.stem}_1, {name.stem}_2 and so on are separate names, so this needs a number"
                )
            spelling = f"{name.stem}_{position}"
            self.settle(spelling, name.node)
            if spelling not in self.values and position != 0:
                self._require_no_random_sibling(name)
            return self.values.get(spelling, Symbol(spelling))
        self._require_no_random_sibling(name)
        if name.stem not in self.survey.sequences or (name.stem == "I" and self.has_matrices):
            return None
        letters = {part.text for part in subscript.walk() if part.kind == "name"}
        # x_0 is a constant apart from x_1, ..., x_n, unless a sum reaches it.
        apart = subscript.text == "0" and name.stem not in self.survey.from_zero
        lettered = subscript.kind == "juxtaposed" and subscript.children[0].kind == "name"
        if apart or (lettered and not letters & {*build.bound, "i", "j"}):
            return Symbol(name.spelling)
        return IndexedBase(Symbol(name.stem))[build.indices(subscript)]

    def _has_numbered_values(self, stem: str) -> bool:
        return stem in self.survey.sequences and f"{stem}_1" in self.declared

    def sequence(self, name: Name) -> Sequence | None:
        stem = name.stem
        if stem in self.declared and not (name.subscript is not None and self._is_being_defined(name)):
            self.settle(stem, name.node)
            if stem in self.sequences or name.subscript is None:
                return self.sequences.get(stem)
        if stem not in self.survey.sequences or self.is_separate(stem) or stem == "I":
            return None
        if name.subscript is None and (general := self._defined_by_a_letter(stem)) is not None:
            hint = "give its definition a range, as in: for k = 1, ..., n"
            raise mistake(name.node, f"{head_name(general.head).spelling} is not defined as a sequence", hint)
        self._require_no_random_sibling(name)
        if (key := (stem, len(self.declared), len(self.survey.beside[stem]))) not in self._constants:
            self._constants[key] = Constants(stem, size=self._shape_in_arrays(stem) or self.size_of(stem, name.node))
        return self._constants[key]

    def _shape_in_arrays(self, stem: str) -> tuple[Expr, ...]:
        """The shape of constants that have subscripts of an array in its law, its sizes or its definition."""
        for key in self.arrays.ranks:
            pending = self.declared.get(key)
            if pending is None or pending in self._working or pending.statement not in self.survey.beside[stem]:
                continue
            self.settle(key)
            label = label_of(self.sequences[key].term) if key in self.sequences else None
            if not isinstance(label, Shaped):
                continue
            for term in Tuple(*label.content[:2]).atoms(Indexed):
                if label_of(term) == Symbol(stem) and set(term.indices) <= set(label.positions):
                    own = dict(zip(term.indices, POSITIONS, strict=False))
                    sizes = [label.shape[POSITIONS.index(k)] for k in term.indices]
                    if free_names(Tuple(*sizes)).intersection(POSITIONS) <= own.keys():
                        return tuple(substitute(size, own) for size in sizes)
        return ()

    def is_sequence(self, stem: str) -> bool:
        if self.declared[stem] not in self._working:
            self.settle(stem)
        return stem in self.sequences

    def is_separate(self, stem: str) -> bool:
        return stem not in self.declared and (self.survey.is_numbered(stem) or self._has_numbered_values(stem))

    def is_value(self, name: Name) -> bool:
        declared = name.spelling in self.declared or (name.subscript is not None and name.stem in self.declared)
        return declared and len(name.letter) == 1 and name.spelling not in ("E", "P", "I", "B")

    def call(self, call: Call, build: Builder) -> Basic | None:
        spelling = call.name.spelling
        if spelling in self.functions and not call.primes and call.power is None:
            return self._applied(self.functions[spelling], call, build)
        if spelling in BUILT_IN and spelling in self.survey.plain:
            hint = f"write {spelling} * (...) for a product, or factorial(x - 1) for the gamma function"
            raise mistake(
                call.node.children[0], f"{spelling}( is ambiguous, since {spelling} is also a parameter", hint
            )
        if spelling == "I" and not self.has_matrices and "I" not in self.declared and not call.given:
            return Indicator(build.event(joined("list", call.arguments)))
        if (value := self._customary(call, build)) is not None:
            return value
        if call.name.subscript is None and (len(spelling) == 1 or spelling in LETTER_NAMES):
            self._check_product(call)
        if spelling == "E" and "E" in self.declared:
            raise mistake(call.node.children[0], "E( is ambiguous, since E is also defined", "give that E another name")
        if spelling == "P" and "P" in self.declared and not any(part.kind == "relation" for part in call.node.walk()):
            return matrices.times(*map(build.expr, call.node.children))
        return None

    def _customary(self, call: Call, build: Builder) -> Basic | None:
        def is_a_variable(node: Node) -> bool:
            is_declared = any(name.letter in self.declared for name in names_in(node))
            return is_declared and is_random(build(node))

        spelling = call.name.spelling
        if spelling in self.declared or self._is_in_a_law(spelling):
            return None
        if spelling == "Phi" and call.power is not None and build.scalar(call.power) == -1 and not call.given:
            return Quantile(Variable("Z", Normal(0, variance=1)), *map(build.scalar, arguments(call, 1)))
        if spelling in ("I_n", "I_1") and not self.has_matrices and looks_applied(call.node):
            raise mistake(call.name.node, f"{spelling} is not a known function", "did you mean Fisher?")
        if call.name.letter == "E" and call.name.subscript and call.name.subscript.kind == "number":
            raise mistake(call.name.node, "this subscript has no meaning", "give the value as in E(X | theta = 2)")
        written = None if self.survey.not_called[spelling] > 0 else spelt_out(call, is_a_variable)
        return None if written is None else build(written)

    def _check_product(self, call: Call) -> None:
        """V(T) and f(x) are no products where V and f are used in no other way."""
        spelling = call.name.spelling
        used = self.survey.plain if spelling in FUNCTION_LETTERS else self.survey.spellings
        known = spelling in (*used, *self.declared, *BUILT_IN) or call.name.letter in ("E", "P", "I")
        if looks_applied(call.node) and len(call.arguments) == 1 and not known and not call.name.font:
            hint = {"D": "Var", "L": "Likelihood", "psi": "digamma"}.get(spelling)
            hint = f"did you mean {hint}?" if hint else f"define it, or write {spelling} * (...) for a product"
            raise mistake(call.name.node, f"{spelling} is not a known function", hint)

    def check_run(self, factors: tuple[Node, ...]) -> None:
        """Refuse e^-2x, which is a product by the grammar and exp(-2 x) on paper."""
        for power, following in pairwise(factors):
            written = self.text[power.start : following.start]
            if following.kind == "name" and re.fullmatch(r"e\^-?[\w.]+", written):
                raise meaningless(power, "it is unclear where this exponent ends; put it in brackets, or leave a space")

    def check_statistic(self, node: Node, value: Basic) -> None:
        """Var(T) of a T that is never declared is a slip, though T could be a constant."""
        is_constant = not variables_in(value)
        letters = {symbol.name for symbol in free_names(value)}
        if is_constant:
            self._require_no_prior(node, letters)
        for name in names_in(node):
            if not is_constant and not (name.letter.isupper() and name.accents == ("bar",)):
                continue
            other = name.letter.swapcase()
            looks_random = name.letter.isupper() or "hat" in name.accents or other in self.declared
            if looks_random and (letters - self.survey.set_up) & {name.spelling, name.letter}:
                hint = f"did you mean {other}?" if other in self.declared else f"define it, or add: random {name.stem}"
                outcome = "nothing here is random" if is_constant else "it is not random"
                raise mistake(name.node, f"{name.stem} is not declared, so {outcome}", hint)
            is_named = name.letter.isupper() and (name.spelling in letters or name.stem in {*letters, *self.declared})
            if is_constant and is_named and not self._has_anything_random():
                raise meaningless(name.node, "nothing is declared to be random; add a law, or a line such as: random X")

    def _require_no_prior(self, node: Node, letters: set[str]) -> None:
        """P(p > 1/2 | X = 3) asks about the posterior, where P would take p for a constant."""
        priors = (pending.statement for pending in self.declared.values() if isinstance(pending.statement, Believe))
        for name in (name for prior in priors for name in names_in(prior.parameter) if name.spelling in letters):
            advice = f"ask for Posterior({name.spelling}), or for Bayes(...) of a function of it"
            raise meaningless(node, f"{name.spelling} is held fixed here, whatever its prior; {advice}")

    def _has_anything_random(self) -> bool:
        statements = [pending.statement for pending in self.declared.values()]
        return any(
            isinstance(each, Draw) or each.line.keyword == "random" or getattr(each, "law", None) for each in statements
        )

    def _applied(self, function: Define, call: Call, build: Builder) -> Basic:
        parameters = [name.spelling for item in items_of(bare(function.head.children[1])) if (name := name_of(item))]
        if len(parameters) != len(call.arguments) or call.given:
            raise mistake(call.node, f"{call.name.spelling} is defined with {len(parameters)} argument(s)")
        given = dict(zip(parameters, map(build.scalar, call.arguments), strict=True))
        return self._with_values(call.name.spelling, given, function, call.node, build)

    def _with_values(self, key: str, given: dict[str, Expr], function: Define, place: Node, build: Builder) -> Basic:
        """The formula that defines `key`, with these values for its letters."""
        parameters = list(given)
        blanks = [Symbol(f"{parameter} ") for parameter in parameters]
        values = dict(zip(blanks, given.values(), strict=True))
        inner = Builder(self)
        self._enter(key, key, place)
        try:
            with inner.binding(dict(zip(parameters, blanks, strict=True))):
                body = inner.scalar(function.body)
        finally:
            self._working.pop()
        with placed(place):
            body = _bound_in_laws(body, dict(zip(map(Symbol, parameters), blanks, strict=True)), values)
        for condition in inner.defined_where:
            build.require(substitute(condition, values))
        return specialise(body, values) if has_quantity(body) else substitute(body, values)

    def special(self, node: Node, build: Builder) -> Basic | None:
        """sum(p) over the separately named p_1, p_2, p_3."""
        whole = reduced_name(node)
        if whole is None or not self.is_separate(whole.stem):
            return None
        terms = spanning("group", spanning("list", *self.separate_terms(whole)), text="()")
        return build(node.with_children(node.children[0], terms))

    def separate_terms(self, name: Name) -> list[Node]:
        numbers = (replace(name.node, kind="number", children=(), text=str(k)) for k in self.numbers_of(name.stem))
        return [spanning("subscript", name.node, number) for number in numbers]

    def choose(self, node: Node, readings: tuple[Node, ...]) -> Node:
        """A problem is never guessed at."""
        short = next(reading for reading in readings if reading.kind in ("product", "juxtaposed"))
        first, rest = short.children[0].children[-1], self.text[short.children[1].start : node.end]
        start = self.text[node.start : first.start].strip()
        first_text = self.text[first.start : first.end]
        apart = f"{start}{first_text} * {rest}" if node.kind == "over" else f"{start}({first_text}) {rest}"
        before = self.text[: node.start].split()[-1].rpartition(",")[2] if node.kind == "over" else ""
        before = before if before.isalnum() else "..." if before else ""
        raise mistake(node, "this is ambiguous", f"write {before}{start}({first_text} {rest}) or {before}{apart}")

    def moving(self, value: Expr, variables: frozenset[Symbol], node: Node) -> Expr:
        partial = any(sign in self.text[node.start : node.end] for sign in ("partial", "∂"))
        return moved(value, variables, self.equations(), node, partial)

    def numbers_of(self, stem: str) -> list[int]:
        declared = (key.removeprefix(f"{stem}_") for key in self.declared if key.startswith(f"{stem}_"))
        return sorted({*self.survey.numbered.get(stem, ()), *(int(number) for number in declared if number.isdigit())})

    def writes_out(self, body: Node) -> bool:
        return any(name.subscript is not None and self.is_separate(name.stem) for name in names_in(body))

    def priors(self) -> dict[Symbol, Law]:
        for key in [key for key in self.declared if key.startswith("prior ")]:
            self.settle(key)
        return self.beliefs

    def samples(self, call: Call, target: Basic, build: Builder) -> tuple[Basic, ...]:
        for key in self._model_keys():
            if self.declared[key] not in self._working:
                self.settle(key)
        return only_recorded(
            call, samples_for(call, target, self.labels(), self.observed), self.recorded, self.observed
        )

    def _model_keys(self) -> list[str]:
        """The declarations that no estimator enters, directly or through other names."""
        uses = {
            key: {
                text
                for tree in pending.statement.trees()
                for name in names_in(tree)
                for text in (name.stem, name.spelling)
            }
            for key, pending in self.declared.items()
        }
        estimated = {*ESTIMATION, *(key for key, pending in self.declared.items() if pending in self._working)}
        while more := {key for key, used in uses.items() if key not in estimated and used & estimated}:
            estimated |= more
        return [key for key in self.declared if key not in estimated]

    def size_of(self, stem: str, place: Node) -> Expr:
        """An undeclared sequence is as long as the sample it goes with, or the sums over it."""
        beside = self.survey.beside.get(stem, [])
        sizes = (
            self.sizes_with(stem) or self._summed_sizes(stem) or self._sample_sizes(beside) or self._sample_sizes(None)
        )
        largest = [size for size in sizes if all((size - other).is_nonnegative for other in sizes)]
        if sizes and not largest:
            raise mistake(place, f"the length of {stem} cannot be told: it may be {sizes[0]} or {sizes[1]}")
        return largest[0] if largest else Symbol("n")

    def sizes_with(self, stem: str) -> list[Expr]:
        """The sizes of the samples in whose law or definition the sequence has its general term."""
        sizes: list[Expr] = []
        for statement in self.survey.beside.get(stem, []):
            head = name_of(statement.head) if isinstance(statement, Define) else None
            index = head.subscript if head else Node("name", (), "i") if isinstance(statement, Draw) else None
            names = [name for tree in statement.trees() for name in names_in(tree)]
            if index and any(name.stem == stem and name.subscript == index for name in names):
                sizes += self._reach(names, index) if head else self._sample_sizes([statement])
        return list(dict.fromkeys(sizes))

    def _reach(self, names: list[Name], index: Node) -> list[Expr]:
        """How far the index of a definition runs in its samples. X_{i+1} stops it one short."""
        build, ends = Builder(self), []
        for name in names:
            if (pending := self.declared.get(name.stem)) and pending.size:
                parts = items_of(name.subscript, "add") if name.subscript else ()
                shifts = [int(part.text) for part in parts if part.text.isdigit()] if index in parts else []
                ends.append(build.position(pending.size) - sum(shifts))
        return [end for end in ends if not any((end - other).is_positive for other in ends)]

    def _sample_sizes(self, statements: list[ProblemStatement] | None) -> list[Expr]:
        trees = [tree for statement in statements or () for tree in statement.trees()]
        stems = self.declared if statements is None else [name.stem for tree in trees for name in names_in(tree)]
        written = [pending.size for stem in stems if (pending := self.declared.get(stem)) and pending.size]
        return list(dict.fromkeys(map(Builder(self).position, written)))

    def _summed_sizes(self, stem: str) -> list[Expr]:
        build, sizes = Builder(self), []
        partial: set[Symbol] = set()
        for subscript, index, lower, upper in self.survey.summed.get(stem, []):
            try:
                with build.binding({index: build.position(upper)}):
                    sizes.append(build.position(subscript))
                partial |= free_names(build.position(lower))
            except InputError:
                continue
        sizes = [size for size in sizes if not free_names(size) & {Symbol(letter) for letter in "ij"}]
        return list(dict.fromkeys([size for size in sizes if not free_names(size) & partial] or sizes))


def _has_parts(value: Basic | None) -> bool:
    """Whether it names a quantity, which may be a pair or a matrix, as an interval or an information is."""
    return isinstance(value, Definition) and not is_matrix(value) and isinstance(meaning(value), Estimation)


def _component(listed: Tuple, subscript: Node, build: Builder) -> Basic:
    """Z_1, after Z = (X, Y)."""
    position = None if subscript.is_group("()") else build.position(subscript)
    if position is None or not (position.is_Integer and 1 <= position <= len(listed)):
        raise mistake(subscript, f"the subscript of this list is a number from 1 to {len(listed)}")
    return listed[position - 1]


def _bound_in_laws(body: Basic, blanks: dict[Symbol, Symbol], values: dict[Symbol, Expr]) -> Basic:
    """A function's body with its arguments in the laws of its quantities too, as p is in R(p) = MSE(T, p)."""
    if not has_quantity(body):
        return body
    if isinstance(body, Definition):
        return _bound_in_laws(meaning(body), blanks, values)
    if not isinstance(body, Quantity):
        return rebuild(body, [_bound_in_laws(arg, blanks, values) for arg in body.args])
    changed = {name: blank for name, blank in blanks.items() if name in names_within(body) and values[blank] != name}
    held = [blank for blank in blanks.values() if blank in changed.values() or mentions(body, [blank])]
    if any(is_random(values[blank]) for blank in held):
        raise InvalidQuestion("a random argument cannot stand inside a quantity, which would average over it too")
    if changed and is_random(body):
        raise InvalidQuestion(f"give {min(changed, key=str)} its value after at, since the draws depend on it")
    return specialise(body, changed)
