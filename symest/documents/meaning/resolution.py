"""Making the symbol table of a derivation from what the text states, how it uses its names, and the conventions."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property

from symest.documents.context import letters
from symest.documents.context.conventions import named_moment, regression_meaning, sample_statistic, standard_normal_law
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    AnnotatedProblem,
    ChosenConvention,
    Declared,
    Distance,
    Formula,
    FunctionMeaning,
    Meaning,
    NamedFamily,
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
    meaning_of_term,
)
from symest.documents.context.usage import Usage, usage_of
from symest.documents.meaning.arrays import shapes_in, shows_matrices
from symest.documents.meaning.complex_numbers import imaginary_unit
from symest.documents.meaning.data_moments import are_of_data
from symest.documents.meaning.functions import FunctionNames, of_family
from symest.documents.meaning.roles import Roles, error_of
from symest.documents.meaning.samples import may_factorise
from symest.documents.meaning.symbol_table import (
    Reading,
    Role,
    SymbolTable,
    declared,
    law_of,
    meaning_of,
)
from symest.documents.trees import (
    called,
    free_index_letters,
    general_term,
    is_indicator_mark,
    is_mean,
    is_numbered,
    is_term,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    nodes_in,
    number,
    parameter_name,
    rewritten,
    squared_name,
    subscript_parts,
    without_accent,
)
from symest.frozen import frozen
from symest.notation import Name, Node, free_indices, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.formulas.quantities import NAMES as QUANTITIES
from symest.notation.syntax.tree import bare, core_of

_REDUCERS = ("sum", "mean", "max", "min", "median", "range", "svar", "prod", "distinct")
_OF_A_LAW = letters.DENSITIES | letters.LIKELIHOODS | letters.LOG_LIKELIHOODS | letters.GENERIC_DENSITIES
# These say how to read a name, and restrict no value.
_NOTATION = (ChosenConvention, Declared, AnnotatedProblem, Shape, Size, Target, Theme)


@frozen
class Background:
    """All that is in force at the place `here`, and the usage of its passage.

    `earlier` has what is in force no longer, `forthcoming` the definitions that come later, and `supposed` the
    equations that have been set up to be solved.
    """

    knowledge: Knowledge
    usage: Usage
    here: Source
    earlier: tuple[Statement, ...] = ()
    forthcoming: tuple[Formula, ...] = ()
    supposed: tuple[Premise, ...] = ()


def resolve(trees: Sequence[Node], facts: Knowledge, background: Background, reading: Reading) -> SymbolTable:
    """The table of the `trees`, with only the definitions, laws and premises in `facts`.

    What is random is told from the whole `background`, so that leaving a fact out never makes a name constant.
    """
    return _Resolution(tuple(trees), facts, background, reading).table()


class _Resolution:
    def __init__(self, trees: tuple[Node, ...], facts: Knowledge, background: Background, reading: Reading) -> None:
        self.trees, self.facts, self.background, self.reading = trees, facts, background, reading
        self.usage = background.usage
        self._gather()
        self.chance = reading.chance and has_quantity(self.formulas)
        if self.chance and facts.get(Theme, "customs") and are_of_data(self.formulas, background.knowledge):
            self.chance = False
        models = [
            each for each in facts.every(Meaning) if (error := error_of(each, facts)) and not declared(error, facts)
        ]
        bodies = {node.children[0] for tree in trees for node in tree.walk() if node.kind == "derivative"}
        models = [model for model in models if model.head not in bodies]
        if models and not self.chance:
            self.facts = Knowledge([*facts.without(models.__contains__), *map(self._solved_for_error, models)])
            self._gather()
        if observed := self._observed_in_derivative(bodies):
            self.facts = self.facts.without(observed.__contains__)
            self._gather()
        self._add_premises()
        if may_factorise(self.formulas):
            self.used |= dict.fromkeys(each for each in facts.every(Property) if each.word == "independent")
        self.local = usage_of(*self.formulas, *(tree for premise in self.premises for tree in premise.trees))

    def _observed_in_derivative(self, bodies: set[Node]) -> list[Meaning]:
        """The annotated models y = m + e in a likelihood that is differentiated, where y is held fixed."""
        functions = letters.LIKELIHOODS | letters.LOG_LIKELIHOODS
        if self.chance or not any(name.letter in functions for body in bodies for name in names_in(body)):
            return []
        written = {name.stem for tree in self.trees for name in names_in(tree)}
        models = (each for each in self.facts.every(Meaning) if each.source.pinned and each.body.kind == "add")
        errors = ((each, name_of(each.body.children[-1])) for each in models)
        return [each for each, error in errors if error and declared(error, self.facts) and error.stem not in written]

    def _possible_matrices(self) -> list[Shape]:
        """The capitals that are multiplied together just after the text has spoken of matrices or operators."""
        theme, here = self.facts.get(Theme, "matrices"), self.background.here
        if theme is None or theme.source.distance(here) > Distance.PARAGRAPH or has_quantity(self.trees):
            return []
        runs = (node.children for tree in self.trees for node in tree.walk() if node.kind == "juxtaposed")
        capitals = [{n.spelling for part in run if (n := name_of(core_of(part))) and _is_capital(n)} for run in runs]
        found = {spelling for run in capitals if len(run) > 1 for spelling in run if spelling in self.names}
        if any(map(shows_matrices, self.formulas)):
            return []
        return [Shape(spelling, "matrix") for spelling in sorted(found) if not self.facts.get(Shape, spelling)]

    def table(self) -> SymbolTable:
        notation = [*(each for each in self.facts if isinstance(each, _NOTATION)), *self._possible_matrices()]
        sizes = self._sample_size()
        knowledge = Knowledge(
            [*notation, *self._named_families(), *self.used, *self.premises, *self._laws_of_parameters(), *sizes]
        )
        functions = self._functions(knowledge)
        derivatives = [node for tree in self.formulas for node in tree.walk() if node.kind == "derivative"]
        trees, formulas = map(self._with_indicators, (self.trees, self.formulas))
        return SymbolTable(
            trees=self.trees,
            formulas=tuple(self.formulas),
            reading=self.reading,
            knowledge=knowledge,
            premises=tuple(self.premises),
            usage=self.usage,
            local=self.local,
            names=self.names,
            chance=self.chance,
            roles=self._roles() if self.chance else {},
            numbers=frozenset(text for text in ("e", "pi") if self._is_number(text)),
            imaginary_unit=self._imaginary_unit,
            sizes={stem: self._size(stem) for stem in sorted(self._sequences)},
            usual_size=self._size(""),
            functions=functions,
            shapes=shapes_in(trees, formulas, self.names, knowledge, self.usage, functions),
            variables=tuple(dict.fromkeys(n for node in derivatives for by in node.children[1:] for n in names_in(by))),
            differentiated=frozenset(name for node in derivatives for name in names_in(node.children[0])),
            dependents=dict(self._dependents(knowledge)),
        )

    def _with_indicators(self, trees: Sequence[Node]) -> Sequence[Node]:
        """The formulas with a number for each 1_A whose A is defined as an event, so that it is no column of ones."""
        events = [each.head for each in self.used if isinstance(each, Meaning) and each.body.is_group("set", "[]")]
        if not events:
            return trees

        def as_number(node: Node) -> Node | None:
            is_indicator = (
                node.kind == "subscript" and is_indicator_mark(node.children[0]) and node.children[1] in events
            )
            return number("1") if is_indicator else None

        return [rewritten(tree, as_number) for tree in trees]

    def _named_families(self) -> list[NamedFamily]:
        """The families that the passage names for the variables of a density with no formula."""
        if not ({"f", "p"} & self._applied and self.facts.get(Theme, "customs")):
            return []
        stems = {name.stem.lower() for name in self.names.values()}
        return [each for each in self.facts.every(NamedFamily) if each.subject in stems and not self._is_far(each)]

    def _gather(self) -> None:
        """Follow the definitions and the laws of the names, and of the names in those."""
        self.used: dict[Statement, None] = {}
        self.names: dict[str, Name] = {}
        self.formulas = list(self.trees)
        self.premises: list[Premise | Property] = []
        self._follow(self.trees, self.formulas)

    def _follow(self, trees: Iterable[Node], formulas: list[Node]) -> None:
        waiting = [name for tree in trees for name in _mentioned(tree)]
        while waiting:
            name = waiting.pop()
            if name.spelling in self.names:
                continue
            self.names[name.spelling] = name
            if is_mean(name) and not (self.facts.meaning(name) or self.facts.get(StatedLaw, name.spelling)):
                waiting.append(_term_of(without_accent(name)))
            for statement in self._statements_of(name):
                if all((type(old), old.key) != (type(statement), statement.key) for old in self.used):
                    self.used[statement] = None
                    waiting += [inner for tree in statement.trees for inner in _mentioned(tree)]
                    formulas += [statement.body] if isinstance(statement, Formula) else []

    def _statements_of(self, name: Name) -> Iterator[Statement]:
        facts = self.facts
        meaning = meaning_of(name, facts) or self._meaning_of_whole(name) or self._customary_meaning(name)
        functions = facts.functions(name) or of_family(name, facts)
        yield from filter(None, [meaning, law_of(name, facts) or self._customary_law(name), *functions])
        if name.spelling in letters.LOG_LIKELIHOODS and not functions:
            yield from (each for each in facts.every(FunctionMeaning) if each.name.spelling in letters.LIKELIHOODS)
        if name.subscript is None and (general := facts.general_meaning(name)):
            yield general
        if name.subscript is None and name.letter[0].isupper() and self.reading.entries:
            yield from filter(None, (facts.get(Meaning, (stem, 2)) for stem in (name.stem, name.stem.lower())))
        if name.letter in _OF_A_LAW and name.spelling in self._called and not meaning:
            laws = facts.every(StatedLaw)
            yield from laws[-1:] if not functions or len(laws) == 1 else ()
            arguments = {each.stem.lower() for tree in self.formulas for each in names_in(tree)}
            yield from (law for law in laws if law.name.stem.lower() in arguments)

    def _meaning_of_whole(self, name: Name) -> Meaning | None:
        """The definition of the sequence that a name is a term of."""
        return self.facts.get(Meaning, name.stem) if is_term(name) or self._is_one_of_many(name) else None

    @cached_property
    def _applied(self) -> set[str]:
        return {call.name.spelling for tree in self.trees for node in tree.walk() if (call := called(node))}

    @property
    def _called(self) -> set[str]:
        """The names that are applied or differentiated."""
        nodes = [node for tree in self.formulas for node in tree.walk()]
        bodies = [name for node in nodes if node.kind == "derivative" for name in names_in(node.children[0])]
        return {call.name.spelling for node in nodes if (call := called(node))} | {name.spelling for name in bodies}

    def _customary_meaning(self, name: Name) -> Meaning | None:
        """What the subject takes a name to mean, unless the text says anything else of it."""
        known = self.background.knowledge
        if any(known.about(kind, name) for kind in (StatedLaw, Declared)) or meaning_of(name, known):
            return None
        if not self.facts.get(Theme, "customs") or (known.functions(name) and name.spelling in self._called):
            return None
        if found := regression_meaning(name, known, self.usage.spellings):
            return found
        if known.about(Shape, name) or name.spelling in self.usage.transposed:
            return None
        if found := self._named_moment(name):
            return found
        squared = any(squared_name(node) == name for tree in self.trees for node in tree.walk())
        if name.subscript is None and not (known.get(Theme, "sample variance") and squared):
            return None
        return sample_statistic(name, self.facts, self._series)

    def _customary_law(self, name: Name) -> StatedLaw | None:
        is_open = self.facts.get(Theme, "customs") and not self.facts.meaning(name)
        return standard_normal_law(name, self.background.knowledge, self.trees) if is_open else None

    def _named_moment(self, name: Name) -> Meaning | None:
        if name.subscript is None or not any(name.letter == key for key, _ in letters.MOMENTS):
            return None
        stated = [*self.facts.every(Premise), *self.facts.every(StatedLaw)]
        if any(name.spelling in statement.mentions for statement in stated):
            return None
        return named_moment(name, self._variable)

    @cached_property
    def _averaged(self) -> set[str]:
        return usage_of(*self.trees).averaged

    def _variable(self, part: Node) -> Node | None:
        """The random variable that a subscript names, in either case."""
        averaged = self._averaged
        if part.kind != "name":
            return part if any(key_of(name) in averaged for name in names_in(part)) else None
        texts = [
            text for text in (part.text, part.text.upper()) if text in averaged and part.text not in letters.INDICES
        ]
        return letter(texts[0]) if texts and texts[0] not in self.usage.indexed else None

    def _series(self, label: str) -> str | None:
        """The sequence that the x of S_xx stands for. With no label, it is the only one that has a mean."""
        said = (each for each in self.facts if isinstance(each, Size | Meaning | StatedLaw | Declared))
        stems = self.usage.indexed | {each.subject for each in said}
        if label == "*":
            barred = {spelling[0] for spelling in self.usage.spellings if spelling[1:4] == "bar"}
            found = barred or stems & letters.DATA
            return min(found) if len(found) == 1 else None
        return next((stem for stem in (label, label.swapcase()) if stem in stems), label)

    def _solved_for_error(self, model: Meaning) -> Meaning:
        """The model y = m + e as e = y - m, so that differentiation holds y fixed."""
        error = error_of(model, self.facts)
        assert error is not None
        rest = [Node("negative", (term,)) for term in model.body.children[:-1]]
        return meaning_of_term(error, Node("add", (model.head, *rest)), origin="model", source=model.source)

    def _add_premises(self) -> None:
        waiting: list[Premise | Property] = [*self.facts.every(Premise), *self.facts.every(Property)]
        waiting = [each for each in waiting if self.chance or not has_quantity(each.trees)]
        waiting = [each for each in waiting if not (isinstance(each, Property) and self._is_idle(each))]
        while found := [each for each in waiting if self._bears(each)]:
            self.premises += found
            waiting = [each for each in waiting if each not in found]
            given = [each.given for each in found if isinstance(each, Property) and each.given]
            self._follow([*(tree for each in found for tree in each.trees), *given], [])

    def _is_idle(self, said: Property) -> bool:
        """Whether a property only withdraws others, or was said too far away.

        One letter serves for each process in turn. An independence of nothing by name lasts only for a sample's terms.
        """
        if said.word == "stationary":
            return self._is_far(said) or not self.chance
        is_of_variables = not said.members and not any(map(is_numbered, self.names.values()))
        return said.word in ("nonstationary", "heteroskedastic") or (is_of_variables and self._is_far(said))

    def _is_far(self, statement: Statement) -> bool:
        return statement.source.distance(self.background.here) is Distance.DOCUMENT

    def _bears(self, premise: Premise | Property) -> bool:
        """Whether a premise speaks of the names so far. To share a constant with them is not enough."""
        trees = premise.members if isinstance(premise, Property) else (premise.relation,)
        names = [name for tree in trees for name in names_in(tree)]
        if not names:
            return isinstance(premise, Property)
        if isinstance(premise, Property) and premise.given and any(n.spelling.lower() in self.names for n in names):
            return True
        if isinstance(premise, Premise) and premise.is_law:
            return names[0].stem.lower() in {name.stem.lower() for name in self.names.values()}
        return self._are_of_model(names) or self._are_met(names, trees)

    def _are_of_model(self, names: list[Name]) -> bool:
        """Whether these are parameters and sizes of an annotation that the formulas use."""
        sizes = {name.spelling for size in self.facts.every(Size) for name in names_in(size.length)}
        in_use = any(declared(name, self.facts) for name in self.names.values())
        return in_use and {name.spelling for name in names} <= sizes | self.facts.declared_parameters

    def _are_met(self, names: list[Name], trees: Sequence[Node]) -> bool:
        """Whether the names of these formulas, or those under their moments if there are any, have been met."""
        stems = {name.stem for name in self.names.values() if name.subscript is None or is_numbered(name)}
        unindexed = stems - {name.stem for name in self.names.values() if name.subscript}
        if any(self.facts.general_meaning(name) and name.stem in unindexed for name in names):
            return False
        if all(name.spelling in self._free_subscripts for name in names):
            return True
        averaged = _averaged(trees)
        telling = [name for name in names if name in averaged] or names
        if any(name.spelling in self.names or key_of(name) in stems for name in telling):
            return True
        return any(key_of(name) in stems for name in self._random_within(telling))

    @cached_property
    def _free_subscripts(self) -> set[str]:
        """The positions that no sum binds, which a condition such as i != j or s < t is about."""
        return {
            text for tree in self.trees for text in (*free_index_letters(tree), *free_indices(tree, letters.POSITIONS))
        }

    def _random_within(self, names: list[Name]) -> Iterator[Name]:
        """The names, stated to be random, in the definitions of these."""
        meanings = filter(None, (self.facts.meaning(name) or self.facts.general_meaning(name) for name in names))
        return filter(self._is_stated_random, (name for meaning in meanings for name in names_in(meaning.body)))

    def _is_stated_random(self, name: Name) -> bool:
        known = self.background.knowledge
        nature = known.about(Nature, name)
        return known.about(StatedLaw, name) is not None or (nature is not None and nature.random)

    def _laws_of_parameters(self) -> list[StatedLaw]:
        """The laws that say what values the parameters among the names may take."""
        laws = self.facts.every(StatedLaw)
        return [law for law in laws if any(name.spelling in self.names for name in law.parameters)]

    def _sample_size(self) -> list[Meaning]:
        """The value of n, where one sample is listed in full."""
        stems = {name.stem.lower() for name in self.names.values()}
        sizes = {size.length: size for size in self.facts.every(Size) if size.subject.lower() in stems}
        if len(sizes) != 1 or self.facts.get(Meaning, letters.SIZE):
            return []
        ((length, size),) = sizes.items()
        return [Meaning(letter(letters.SIZE), length, source=size.source)] if length.kind == "number" else []

    def _roles(self) -> dict[str, Role]:
        known = Knowledge([*self.background.knowledge, *self.used, *self.premises, *self.facts.every(Nature)])
        roles = Roles(self.trees, known, self.usage, self.background.here, self.reading.guesses)
        found = {}
        for name in self.names.values():
            is_number = self._is_number(name.spelling) or name.spelling == self._imaginary_unit
            role = Role(False) if is_number else roles.of(name)
            for key in {key_of(name), name.stem if name.stem in self._sequences else name.spelling}:
                if key not in found or role.random:
                    found[key] = role
        return found

    @cached_property
    def _imaginary_unit(self) -> str | None:
        return imaginary_unit(self.formulas) if self.names.keys() & letters.IMAGINARY_UNITS else None

    def _is_number(self, text: str) -> bool:
        """Whether this is the number e or pi. An author's e may be an error, and pi a probability."""
        name, known = self.names.get(text), self.background.knowledge
        if text not in ("e", "pi") or known.get(Nature, text) or known.get(StatedLaw, text):
            return False
        if name is None:
            return True
        nodes = [node for tree in self.formulas for node in tree.walk()]
        if text == "e":
            powers = (node.children for node in nodes if node.kind == "power")
            raised = any(base == name.node and exponent.text not in ("2", "T") for base, exponent in powers)
            errors = [error_of(each, known) for each in known.every(Meaning)]
            return raised or not (text in self.usage.alone | self.usage.transposed or name in errors)
        return not self._is_probability(name, nodes)

    def _is_probability(self, name: Name, nodes: list[Node]) -> bool:
        """Whether pi is used as a parameter: subtracted, or in a law, or outside any root."""
        if any(node.kind == "negative" and node.children[0] == name.node for node in nodes):
            return True
        laws = self.background.knowledge.every(StatedLaw)
        parameters = [part for law in laws if (call := called(law.law)) for part in call.arguments]
        return name.node in parameters or name.spelling in self.local.parameters | self.local.outside - _rooted(nodes)

    @cached_property
    def _sequences(self) -> set[str]:
        names = self.names.values()
        stems = self.local.indexed | {name.stem for name in names if is_term(name) or self._is_one_of_many(name)}
        stems.update(_reduced(self.formulas))
        if any(map(shows_matrices, self.formulas)) and "I" not in self.local.lengths:
            stems.discard("I")
        means = {name.stem for name in names if is_mean(name) and is_term(name)}
        return {stem for stem in stems if not stem.endswith("bar")} | means

    def _is_one_of_many(self, name: Name) -> bool:
        """Whether X_1 or X_(k) is a term of a sequence, and no name of its own."""
        if name.subscript is None or name.subscript.is_group("()"):
            return name.subscript is not None
        facts = self.facts
        whole = any(facts.get(kind, name.stem) for kind in (Size, Declared, StatedLaw)) or facts.general_meaning(name)
        return (
            bool(whole) and is_numbered(name) and name.subscript.text != "0" and not facts.get(Meaning, name.spelling)
        )

    def _size(self, stem: str) -> Node:
        """The length of a sequence: as it is summed over, as it is stated, or that of its fellows."""
        stated = self.facts.get(Size, stem) or self.facts.get(Size, stem.swapcase())
        shape = self.facts.get(Shape, stem)
        if stated is None and shape and shape.kind == "vector" and shape.sizes and not shape.of_terms:
            stated = Size(stem, shape.sizes[0], source=shape.source)
        summed = self.local.lengths.get(stem, Counter())
        near = stated and stated.source.distance(self.background.here) is not Distance.DOCUMENT
        if stated and (near or not summed or stated.length in summed):
            return stated.length
        usual = letter(letters.SIZE)
        elsewhere = Counter({size: n for size, n in self.usage.lengths.get(stem, {}).items() if size.kind == "name"})
        for votes in (summed, None if letters.SIZE in self.names else elsewhere):
            if votes:
                return usual if usual in votes else votes.most_common(1)[0][0]
        fellows = Counter(size.length for size in self.facts.every(Size) if size.subject in self._sequences)
        fellows = fellows or sum(self.local.lengths.values(), Counter())
        return next(iter(fellows)) if len(fellows) == 1 else usual

    def _functions(self, knowledge: Knowledge) -> FunctionNames:
        known = self.background.knowledge
        described = {
            name.spelling
            for name in self.names.values()
            if any(known.about(kind, name) for kind in (Shape, Meaning, StatedLaw, Declared, Nature))
        }
        calls = [call for node in nodes_in(self.formulas) if (call := called(node)) and not call.primes]
        applied = {call.name.spelling for call in calls if parameter_name(call.arguments[0])}
        if not any(map(shows_matrices, self.formulas)):
            usual = {call.name.spelling for call in calls if call.name.letter in letters.OFTEN_FUNCTIONS}
            applied |= usual - self.usage.valued - self.local.valued - described
        values = frozenset(self.local.valued | described)
        return FunctionNames(knowledge, values, frozenset(self.usage.valued), frozenset(applied), self.reading.products)

    def _dependents(self, knowledge: Knowledge) -> Iterator[tuple[str, tuple[Node, ...]]]:
        """The names with no formula under a derivative that does not show its variable: they must move with it."""
        for node in (node for tree in self.trees for node in tree.walk() if node.kind == "derivative"):
            inside, variables = names_in(node.children[0]), node.children[1:]
            for name in (
                name for name in inside if not meaning_of(name, knowledge) and name.spelling not in self._applied
            ):
                if (name.spelling, variables[0]) in self.usage.slopes and not knowledge.functions(name):
                    yield key_of(name), variables[:1]
            # A mean moves through the law of its draw, and the draw itself does not.
            drawn = {law.name.letter for law in knowledge.every(StatedLaw)} if moment_call(node.children[0]) else ()
            moving = (
                name
                for name in _differentiated(node, knowledge)
                if name.letter not in drawn or not (is_mean(name) or law_of(name, knowledge))
                if not _is_held_fixed(name, node, self.trees)
            )
            yield from ((key_of(name), tuple(dict.fromkeys(variables))) for name in moving)


def _is_held_fixed(name: Name, derivative: Node, trees: Sequence[Node]) -> bool:
    """Whether it is the y of d(y'y)/db, where another derivative has that y beside b as it would have a constant."""
    body, *variables = derivative.children
    others = (node.children[0] for node in nodes_in(trees) if node.kind == "derivative")
    together = {name, *(each for variable in variables for each in names_in(variable))}
    is_plain = not any(map(called, body.walk())) and name_of(bare(body)) is None
    return is_plain and any(together <= {*names_in(other)} for other in others)


def _is_capital(name: Name) -> bool:
    return name.spelling.isupper() and len(name.spelling) == 1 and name.spelling not in letters.SCALARS


def _rooted(nodes: Sequence[Node]) -> set[str]:
    """The names that are doubled or under a root, as the pi of a normal density is."""
    places = (
        node for node in nodes if node.kind == "root" or (node.kind == "juxtaposed" and node.children[0].text == "2")
    )
    return {name.spelling for place in places for name in names_in(place)}


def has_quantity(trees: Iterable[Node]) -> bool:
    """Whether there is a moment, a probability or an estimator in the trees."""
    return any(_is_quantity(node) for tree in trees for node in tree.walk())


def _is_quantity(node: Node) -> bool:
    call = called(node)
    if call is None:
        return node.is_name("Likelihood", "LogLikelihood")
    name, inside = call.name, names_in(node.children[1])
    of_capital = any(each.letter[0].isupper() or "hat" in each.accents for each in inside)
    short = name.spelling in ("V", "D", "P") and name.font != "bold" and len(call.arguments) == 1 and of_capital
    return short or name.letter in QUANTITIES - {"E", "P"} or moment_call(node) is not None


def _mentioned(tree: Node) -> Iterator[Name]:
    """The names of a tree; also the X of f_X, the A of 1_A, and the sequence of a list."""
    for name in names_in(tree):
        if name.letter.lower() not in FAMILY_NAMES or len(name.letter) == 1 or name.letter.islower():
            yield name
        of_variable = name.letter in (*letters.DENSITIES, letters.DISTRIBUTION_FUNCTION, letters.GENERATING_FUNCTION)
        if of_variable and name.subscript and (inner := name_of(bare(name.subscript))) and inner.letter.isupper():
            yield inner
    for node in tree.walk():
        if listed := listed_terms(node):
            yield _term_of(listed[0])
        elif node.kind == "subscript" and is_indicator_mark(node.children[0]) and (event := name_of(node.children[1])):
            yield from [event] if event.letter.isupper() and event.spelling not in letters.SCALARS else ()


def _term_of(name: Name) -> Name:
    """The terms that a mean is taken over."""
    return name if is_term(name) and len(subscript_parts(name)) > 1 else general_term(name)


def _averaged(trees: Sequence[Node]) -> set[Name]:
    return {name for tree in trees for node in tree.walk() if moment_call(node) for name in names_in(node)}


def _reduced(trees: Sequence[Node]) -> Iterator[str]:
    """The stems of the sequences in such calls as mean(x)."""
    for call in filter(None, (called(node) for tree in trees for node in tree.walk())):
        if call.name.letter in _REDUCERS and len(call.arguments) == 1 and not call.name.subscript:
            whole = (name for name in names_in(call.arguments[0]) if name.subscript is None)
            yield from (name.stem for name in whole if not letters.is_usually_constant(name.letter))


def _differentiated(derivative: Node, knowledge: Knowledge) -> list[Name]:
    """The functions with no formula, or the lone name, under a derivative whose variable is not to be seen there."""
    body, *variables = derivative.children
    inside = names_in(body)
    in_subscripts = {node.text for node in body.walk() if node.kind == "name" and letters.is_greek(node.text)}
    if {*in_subscripts, *(name.letter for name in inside)} & {name.letter for by in variables for name in names_in(by)}:
        return []
    names = [call.name for part in body.walk() if (call := called(part)) and call.name in inside]
    if not names and len(inside) == 1 and inside[0].spelling != letters.SIZE:
        names = [*inside]
    elif not names and not any(meaning_of(name, knowledge) for name in inside):
        names = [name for name in inside if is_term(name) and (name.accents or name.letter not in letters.DATA)]
    return [name for name in names if not (meaning_of(name, knowledge) or knowledge.functions(name))]
