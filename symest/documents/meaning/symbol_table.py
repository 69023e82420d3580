"""The names that one derivation involves, and what each of them is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from symest.documents.context.conventions import conventional_meaning, regression_meaning
from symest.documents.context.knowledge import EVERYTHING, Knowledge, TextEntry, indexed_subject
from symest.documents.context.usage import Usage, looks_like_parameter
from symest.documents.meaning.arrays import shapes_in
from symest.documents.trees import (
    BUILT_IN,
    called,
    general_term,
    is_mean,
    is_numbered,
    is_term,
    key_of,
    letter,
    listed_terms,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    subscript_parts,
    without_accent,
)
from symest.notation import Name, Node, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.formulas.quantities import NAMES as QUANTITIES
from symest.notation.syntax.tree import bare

LIKELIHOODS = ("L", "ell", "l", "LL")
DENSITIES = ("f", "p", "P")
_FUNCTION_LETTERS = ("f", "g", "h", "F", "G", "ell", "L", "phi", "psi", "Phi", "pi")
_ERRORS = ("epsilon", "e", "u", "E", "U", "eta", "xi")
_GREEK_CAPITALS = ("Sigma", "Omega", "Lambda", "Delta", "Theta", "Psi", "Pi", "Xi")
_REDUCERS = ("sum", "mean", "max", "min", "median", "range", "svar", "prod", "distinct")


class SymbolTable:
    """`entries` bear on the `trees`. With no moment or probability in sight (`chance`), a random name is just a number.

    `sequences` has the stems that are indexed, and `dependents` the undefined names that are differentiated.
    """

    def __init__(self, trees: Sequence[Node], knowledge: Knowledge, usage: Usage, chance: bool = True) -> None:
        self.trees, self.knowledge, self.usage = list(trees), knowledge, usage
        self._declared_parameters = knowledge.declared_parameters()
        self._gather()
        self.chance = chance and _has_quantity(self.formulas)
        errors = {entry: error_of(entry, knowledge) for entry in knowledge.every("meaning")}
        models = [entry for entry, error in errors.items() if error and not self.declared(error)]
        if models and not self.chance:
            self.knowledge = knowledge.without(lambda entry: entry in models).plus(map(self._residual, models))
            self._gather()
        self.knowledge = self.knowledge.plus(self._implicit())
        self._add_premises()
        self.local = Usage(self.formulas + [tree for entry in self.premises for tree in entry.trees])
        self.sequences = self._sequences()
        self.shapes = shapes_in(self)
        self.differentiates = any(node.kind == "derivative" for tree in self.formulas for node in tree.walk())
        self.dependents = dict(self._dependents())

    def _implicit(self) -> Iterator[TextEntry]:
        """The conventions in use, and n as the size of a sample that is listed in full."""
        yield from (entry for entry in self.entries.values() if entry.conventional)
        stems = {name.stem.lower() for name in self.names.values()}
        sizes = {entry.trees[0] for entry in self.knowledge.every("size") if entry.subject.lower() in stems}
        if len(sizes) == 1 and next(iter(sizes)).kind == "number" and not self.knowledge.get("meaning", "n"):
            yield TextEntry("meaning", "n", (letter("n"), *sizes))

    def _gather(self) -> None:
        """Follow the definitions and the laws of the names, and of the names in those."""
        self.entries: dict[tuple[str, str], TextEntry] = {}
        self.names: dict[str, Name] = {}
        self.formulas = list(self.trees)
        self.premises: list[TextEntry] = []
        self._follow(self.trees, self.formulas)

    def _follow(self, trees: Iterable[Node], formulas: list[Node]) -> None:
        waiting = [name for tree in trees for name in _mentioned(tree)]
        while waiting:
            name = waiting.pop()
            if name.spelling in self.names:
                continue
            self.names[name.spelling] = name
            if is_mean(name) and not (self.knowledge.meaning(name) or self.knowledge.get("law", name.spelling)):
                waiting.append(_term_of(without_accent(name)))
            for entry in self._entries_of(name):
                if self.entries.setdefault((entry.kind, entry.subject), entry) is entry:
                    waiting += [inner for tree in entry.trees for inner in _mentioned(tree)]
                    formulas += entry.trees[1:] if entry.kind != "law" else ()

    def _entries_of(self, name: Name) -> Iterator[TextEntry]:
        knowledge = self.knowledge
        meaning = self.meaning(name) or (knowledge.get("meaning", name.stem) if is_term(name) else None)
        yield from filter(None, [meaning, self.law(name)])
        functions = knowledge.functions(name)
        yield from functions
        if not functions and not meaning and name.letter in (*LIKELIHOODS, *DENSITIES) and self._is_called(name):
            yield from knowledge.every("law")[-1:]

    def _is_called(self, name: Name) -> bool:
        calls = (call for tree in self.formulas for node in tree.walk() if (call := called(node)))
        return self.is_function_name(name) or any(call.name == name and call.given for call in calls)

    def meaning(self, name: Name) -> TextEntry | None:
        if self.declared(name) and name.subscript is None:
            return None
        if found := self.knowledge.meaning(name):
            return found
        general = self.knowledge.get("meaning", indexed_subject(name)) if name.subscript is None else None
        if general and not is_term(names_in(general.trees[0])[0]):
            return general
        if (
            any(self.knowledge.about(kind, name) for kind in ("law", "shape", "declared"))
            or name.spelling in self.usage.transposed
        ):
            return None
        if found := regression_meaning(name, self.knowledge, self.usage.spellings):
            return found
        if name.subscript is None and not (self.knowledge.get("theme", "sample variance") and name in self._squared):
            return None
        return conventional_meaning(name, self.knowledge, self._series)

    @cached_property
    def _squared(self) -> set[Name | None]:
        return {squared_name(node) for tree in self.trees for node in tree.walk()}

    @cached_property
    def differentiated(self) -> set[Name]:
        """The names under a derivative."""
        bodies = (node.children[0] for tree in self.trees for node in tree.walk() if node.kind == "derivative")
        return {name for body in bodies for name in names_in(body)}

    def _series(self, label: str) -> str | None:
        """The sequence that the x of S_xx stands for. With no label, it is the only one that has a mean."""
        stems = self.usage.indexed | {
            entry.subject.removesuffix("_#")
            for entry in self.knowledge
            if entry.kind in ("size", "meaning", "law", "declared")
        }
        if label == "*":
            barred = {spelling[0] for spelling in self.usage.spellings if spelling[1:4] == "bar"}
            found = barred or {stem for stem in stems if stem in ("x", "X", "y", "Y")}
            return found.pop() if len(found) == 1 else None
        return next((stem for stem in (label, label.swapcase()) if stem in stems), label)

    def declared(self, name: Name) -> TextEntry | None:
        return self.knowledge.about("declared", name) or (
            self.knowledge.get("declared", name.stem) if name.subscript else None
        )

    def law(self, name: Name) -> TextEntry | None:
        """A sample from X has the law of X, and the observed x_i has that of X_i."""
        for candidate in (name, replace(name, letter=name.letter.upper()))[
            : 1 + (len(name.letter) == 1 and is_numbered(name))
        ]:
            entry = self.knowledge.about("law", candidate)
            if entry and (entry.subject == candidate.spelling or not self.stands_apart(candidate.stem)):
                return entry
        return None

    def stands_apart(self, stem: str) -> bool:
        """Whether the bare letter is a variable of its own, rather than any one of the terms that share its letter."""
        law = self.knowledge.get("law", stem)
        alone = law is not None and (name := name_of(law.trees[0])) is not None and name.subscript is None
        return alone and not self.knowledge.get("theme", "sample")

    def _residual(self, model: TextEntry) -> TextEntry:
        """y = m + e read the other way. Data do not move with the parameters, as a derivative must know."""
        head, body = model.trees
        error = error_of(model, self.knowledge)
        assert error is not None
        rest = [Node("negative", (term,)) for term in body.children if term != error.node]
        subject = indexed_subject(error) if is_term(error) else error.spelling
        return replace(model, subject=subject, trees=(error.node, Node("add", (head, *rest))), detail="residual")

    def _add_premises(self) -> None:
        waiting = [entry for entry in self.knowledge if entry.kind in ("premise", "property")]
        waiting = [e for e in waiting if self.chance or not _has_quantity(e.trees)]
        while found := [entry for entry in waiting if self._bears(entry)]:
            self.premises += found
            waiting = [entry for entry in waiting if entry not in found]
            self._follow([tree for entry in found for tree in entry.trees], [])

    def _bears(self, entry: TextEntry) -> bool:
        names = [name for tree in entry.trees[: 1 if entry.kind == "premise" else None] for name in names_in(tree)]
        if not names:
            return entry.kind == "property"
        if entry.pinned and any(map(self.declared, self.names.values())):
            sizes = {name.spelling for size in self.knowledge.every("size") for name in names_in(size.trees[0])}
            if {name.spelling for name in names} <= sizes | self._declared_parameters:
                return True
        stems = {name.stem for name in self.names.values() if name.subscript is None or is_numbered(name)}
        indexed = {name.stem for name in self.names.values() if name.subscript}
        if any(self.knowledge.get("meaning", indexed_subject(name)) and name.stem in stems - indexed for name in names):
            return False
        telling = [name for name in names if not looks_like_parameter(name)] or names
        if any(name.spelling in self.names or key_of(name) in stems for name in telling):
            return True
        bodies = [
            found.trees[1]
            for name in telling
            if (found := self.knowledge.meaning(name) or self.knowledge.get("meaning", indexed_subject(name)))
        ]
        return any(key_of(name) in stems and self.is_stated_random(name) for body in bodies for name in names_in(body))

    def _sequences(self) -> set[str]:
        names = self.names.values()
        stems = self.local.indexed | {name.stem for name in names if is_term(name)}
        for name in names:
            whole = any(self.knowledge.get(kind, name.stem) for kind in ("size", "declared"))
            whole |= bool(self.knowledge.get("law", name.stem) or self.knowledge.get("meaning", indexed_subject(name)))
            counted = is_numbered(name) and name.subscript is not None and name.subscript.text != "0"
            if (counted and whole and not self.knowledge.get("meaning", name.spelling)) or (
                name.subscript and name.subscript.is_group("()")
            ):
                stems.add(name.stem)
        for node in (node for tree in self.formulas for node in tree.walk()):
            call = called(node)
            if call and call.name.letter in _REDUCERS and len(call.arguments) == 1:
                stems |= {
                    name.stem
                    for name in names_in(call.arguments[0])
                    if not looks_like_parameter(name) and name.subscript is None
                }
        identity = not any(name.stem == "I" and is_term(name, frozenset("ij")) for name in names)
        return {stem for stem in stems if not stem.endswith("bar") and not (stem == "I" and identity)} | {
            name.stem for name in names if name.accents[-1:] == ("bar",) and is_term(name)
        }

    def size(self, stem: str) -> Node:
        """The length of a sequence: as declared, as summed over, or that of its fellows."""
        for candidate in (stem, stem.swapcase()):
            if entry := self.knowledge.get("size", candidate):
                return entry.trees[0]
        elsewhere = Counter(
            {size: votes for size, votes in self.usage.lengths.get(stem, {}).items() if size.kind == "name"}
        )
        for votes in (self.local.lengths.get(stem), None if "n" in self.names else elsewhere):
            if votes:
                return letter("n") if letter("n") in votes else votes.most_common(1)[0][0]
        fellows = Counter(e.trees[0] for e in self.knowledge.every("size") if e.subject in self.sequences)
        fellows = fellows or sum(self.local.lengths.values(), Counter())
        return fellows.most_common(1)[0][0] if len(fellows) == 1 else letter("n")

    def is_stated_random(self, name: Name) -> bool:
        nature = self.knowledge.about("nature", name)
        return bool(self.knowledge.about("law", name)) or (nature is not None and nature.detail == "random")

    def is_random(self, name: Name) -> bool:
        if not self.chance or (name.spelling == "n" and not self.knowledge.get("law", "n")):
            return False
        if {name.stem, name.spelling} & self._declared_parameters:
            return False
        if self.is_stated_random(name):
            return True
        if self.knowledge.about("nature", name) or self.is_constant(name):
            return False
        if self.usage.is_random(name) or self.local.is_random(name):
            return not self._is_regressor(name)
        if self.knowledge.get("theme", "prior") and key_of(name) in self.usage.parameters_averaged:
            return True
        observed = self.law(name) is not None and name.stem in self.local.averaged
        return observed or self._is_error(name)

    def is_constant(self, name: Name) -> bool:
        """Whether this is the number e or pi. An author's e may be an error, and pi a probability."""
        if name.spelling not in ("e", "pi") or any(self.knowledge.get(k, name.spelling) for k in ("nature", "law")):
            return False
        nodes = [node for tree in self.formulas for node in tree.walk()]
        if name.spelling == "e":
            powers = (node.children for node in nodes if node.kind == "power")
            raised = any(parts[0] == name.node and parts[1].text not in ("2", "T") for parts in powers)
            return raised or not (name.spelling in self.usage.alone | self.usage.transposed or self._is_error(name))
        laws = (entry.trees[1] for entry in self.knowledge.every("law"))
        complement = any(node.kind == "negative" and node.children[0] == name.node for node in nodes)
        return not complement and not any(name in names_in(law) and "Density" not in repr(law) for law in laws)

    def _is_error(self, name: Name) -> bool:
        return any(error_of(entry, self.knowledge) == name for entry in self.entries.values())

    def depends_on_chance(self, name: Name) -> bool:
        """Whether a name is random, in itself or through its definition."""
        names = SymbolTable([name.node], self.knowledge, self.usage).names.values()
        return any(map(self.is_random, names))

    def _is_regressor(self, name: Name) -> bool:
        """The x of a model y = b x + e is fixed, unless its own moments are taken or it is given."""
        models = [entry for entry in self.knowledge.every("meaning") if error_of(entry, self.knowledge)]
        terms = [term for entry in models for term in entry.trees[1].children[:-1]]
        own = {name.stem, name.spelling} & (self.usage.alone | self.usage.conditioned)
        return not own and any(name.stem == other.stem for term in terms for other in names_in(term))

    def is_function_name(self, name: Name) -> bool:
        """Whether a bracket after this name holds arguments."""
        if self.knowledge.functions(name) or (
            len(name.letter) > 1 and name.letter[0].isupper() and name.letter not in _GREEK_CAPITALS
        ):
            return True
        generating = name.letter == "M" and name.subscript and any(map(self.is_stated_random, names_in(name.subscript)))
        if (name.letter in ("ell", "L") or generating) and not self.knowledge.about("shape", name):
            return True
        valued = name.spelling in self.usage.valued or any(
            self.knowledge.about(kind, name) for kind in ("shape", "meaning", "nature")
        )
        return not valued and (name.letter in _FUNCTION_LETTERS or name.letter in ("V", "D") or name.letter == "Sigma")

    def function(self, node: Node) -> Node | bool:
        """Whether a call is that of a function and no product; its body, if the text gives one."""
        call = called(node)
        if call is None:
            return False
        name = call.name
        if moment_call(node) and (name.font or name.letter != "E" or not self.is_value(name)):
            return True
        if name.letter in BUILT_IN or call.given or len(call.arguments) > 1:
            return next((entry.trees[1] for entry in self.knowledge.functions(name)), True)
        functions, point = self.knowledge.functions(name), name_of(bare(call.arguments[0]))
        may_multiply = name.letter in DENSITIES and not (functions and point)
        if self.is_value(name) and (may_multiply or bare(call.arguments[0]).kind == "add"):
            return False
        if functions:
            return functions[0].trees[1]
        argument = bare(call.arguments[0])
        if argument.kind in ("relation", "and", "or") or (name.letter == "P" and not self.is_value(name)):
            return True
        single = parameter_name(argument) is not None and not call.primes
        return self.is_function_name(name) or (
            single and name.spelling not in self.usage.valued and not self.is_value(name)
        )

    def is_value(self, name: Name) -> bool:
        stated = any(self.knowledge.about(kind, name) for kind in ("shape", "meaning", "law", "declared"))
        return name.font != "blackboard" and (stated or name.spelling in self.usage.valued)

    def _dependents(self) -> Iterator[tuple[str, tuple[Node, ...]]]:
        for node in (node for tree in self.trees for node in tree.walk() if node.kind == "derivative"):
            name, variables = name_of(bare(node.children[0])), node.children[1:]
            if name and not self.meaning(name) and not self.knowledge.functions(name) and name.node not in variables:
                yield key_of(name), tuple(dict.fromkeys(variables))

    def doubts(self, names: Iterable[Name]) -> list[TextEntry]:
        keys = {key for name in names for key in (name.spelling, key_of(name), name.stem * is_numbered(name))}
        return [
            entry
            for entry in self.knowledge.every("doubt")
            if entry.subject in keys or entry.subject.startswith(EVERYTHING)
        ]


def error_of(entry: TextEntry, knowledge: Knowledge) -> Name | None:
    """The error term, if `entry` is a model such as y = X beta + epsilon."""
    if entry.kind != "meaning" or entry.detail == "residual" or entry.trees[1].kind != "add":
        return None
    head, error = name_of(entry.trees[0]), name_of(entry.trees[1].children[-1])
    if head is None or error is None or head.accents or error.accents or error.letter not in _ERRORS:
        return None
    return None if knowledge.meaning(error) or is_term(head) != is_term(error) else error


def _has_quantity(trees: Iterable[Node]) -> bool:
    return any(_is_quantity(node) for tree in trees for node in tree.walk())


def _is_quantity(node: Node) -> bool:
    """Also V(X), D(X) and P(X), where a capital stands alone in the bracket."""
    call = called(node)
    if call is None:
        return node.is_name("Likelihood", "LogLikelihood")
    of_capital = len(call.arguments) == 1 and call.arguments[0].kind == "name" and call.arguments[0].text.isupper()
    short = call.name.letter in ("V", "D", "P") and call.name.font != "bold" and of_capital
    return short or call.name.letter in QUANTITIES - {"E", "P"} or moment_call(node) is not None


def _mentioned(tree: Node) -> Iterator[Name]:
    """Also the X of f_X, the sequence of a list, and the sizes of sums."""
    for name in names_in(tree):
        if name.letter.lower() not in FAMILY_NAMES or len(name.letter) == 1 or name.letter.islower():
            yield name
        if name.letter in ("f", "p", "F", "M") and name.subscript and (inner := name_of(name.subscript)):
            yield inner
    for node in tree.walk():
        if listed := listed_terms(node):
            yield _term_of(listed[0])


def _term_of(name: Name) -> Name:
    """The terms that a mean is taken over."""
    return name if is_term(name) and len(subscript_parts(name)) > 1 else general_term(name)
