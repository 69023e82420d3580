"""What the whole text shows about names that are never declared: which are sequences, and how long."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from itertools import islice

from symest.errors import InputError
from symest.notation.formulas.operators import free_indices
from symest.notation.formulas.quantities import ESTIMATION
from symest.notation.statements.arrays import ArrayNames, ranges_in
from symest.notation.statements.customary import FUNCTION_LETTERS
from symest.notation.statements.forms import Ask, Assume, Believe, Define, Draw, Observe, ProblemStatement, settings_of
from symest.notation.syntax.tree import Name, Node, bare, items_of, name_of

INDICES = ("i", "j")
REDUCERS = ("sum", "prod", "mean", "max", "min", "median", "range", "svar", "distinct")
BUILT_IN = ("gamma", "Gamma", "Phi")
_ONE = Node("number", (), "1")
Ends = tuple[Node, Node] | None


class Survey:
    def __init__(self) -> None:
        self.arrays = ArrayNames()
        self.spellings: set[str] = set()  # every name that is written, but for those that are only given values
        self.plain: set[str] = set()  # the names that stand somewhere outside a subscript, and unbound
        self.set_up: set[str] = set()  # the names that stand outside find and prove lines
        self.sequences: set[str] = set()
        self.summed: dict[str, list[tuple[Node, str, Node, Node]]] = defaultdict(list)  # subscript, index, limits
        self.from_zero: set[str] = set()
        self.beside: dict[str, list[ProblemStatement]] = defaultdict(list)
        self.numbered: dict[str, set[int]] = defaultdict(set)  # parameters such as p_1, p_2, p_3
        self.by_draw: set[str] = set()  # sequences that have a term for each draw, as mu_i has in a law
        self.not_called: Counter[str] = Counter()  # how often each name stands other than before a bracket
        self.lawless: set[str] = set()  # the names that follow "random"
        self.related: list[tuple[set[str], set[str]]] = []  # of each assumed relation: `_varying` names, and all

    def is_tied_to_a_lawless(self, spelling: str) -> bool:
        """Whether an assumption relates the name to a variable with no law, as E(Y | X) = X does X."""
        return any(spelling in varying and not self.lawless.isdisjoint(names) for varying, names in self.related)

    def add(self, statements: Iterable[ProblemStatement]) -> None:
        for statement in statements:
            if isinstance(statement, Draw) and statement.law is None:
                self.lawless.update(name.stem for name in names_in(statement.heads))
            elif isinstance(statement, Assume) and not statement.qualities:
                self.related += [
                    (_varying(item), {name.stem for name in names_in(item)}) for item in items_of(statement.subject)
                ]
            settings = statement.settings if isinstance(statement, Ask | Observe) else None
            for tree in statement.trees():
                if tree is not settings:
                    in_law = isinstance(statement, Draw | Believe) and tree is statement.law
                    self._visit(tree, statement, dict.fromkeys(self._free_letters(statement)), in_law)
            if settings is not None:
                self.sequences.update(_listed_names(settings))

    def _visit(self, node: Node, statement: ProblemStatement, bound: dict[str, Ends], parameters: bool) -> None:
        if (name := name_of(node)) is not None:
            self._name(name, statement, bound, parameters)
            return
        children = node.children
        if node.kind == "operator" and node.text != "lim":
            self._visit(children[1], statement, bound, parameters)
            bound, children = bound | _indices(node), (children[0], children[2])
        elif node.kind == "call" and node.children[0].is_name(*ESTIMATION):
            # A hypothesis may name the terms of a sequence, as mu_1 = mu_2 does those of mu_i.
            parameters = not node.children[0].is_name("Test", "PValue", "Power")
        elif whole := reduced_name(node):
            self._sequence(whole.stem, statement)
        elif node.kind == "call" and node.children[0].is_name("scov"):
            for whole in filter(None, map(name_of, items_of(bare(node.children[1])))):
                self._sequence(whole.stem, statement)
        if node.kind == "call" and _has_a_function_for_head(node):
            children = children[1:]
        elif node.kind == "call" and (head := name_of(children[0])):
            self.not_called[head.spelling] -= 1
        if any(child.kind == "dots" for child in children):
            self._dotted(children, statement, parameters)
        for child in children:
            self._visit(child, statement, bound, parameters)

    def _name(self, name: Name, statement: ProblemStatement, bound: dict[str, Ends], parameters: bool) -> None:
        self.spellings |= {name.spelling, name.stem}
        self.not_called[name.spelling] += 1
        if not isinstance(statement, Ask):
            self.set_up |= {name.spelling, name.stem, name.letter}
        if name.spelling not in bound:
            self.plain.add(name.spelling)
        if name.accents[-1:] == ("bar",):
            self._sequence(name.stem.removesuffix("bar"), statement)
        elif name.subscript is not None and name.stem in self.arrays.ranks:
            self._sequence(name.stem, statement)
        elif name.subscript is not None:
            self._term(name, name.subscript, statement, bound, parameters)

    def _term(
        self, name: Name, subscript: Node, statement: ProblemStatement, bound: dict[str, Ends], parameters: bool
    ) -> None:
        self.spellings.update(inner.spelling for inner in names_in(subscript))
        if parameters and subscript.text.isdigit() and len(subscript.text) < 6:
            self.numbered[name.stem].add(int(subscript.text))
        running = [part for part in subscript.walk() if part.is_name(*bound)]
        if running or subscript.is_group("()"):
            self._sequence(name.stem, statement)
        if isinstance(statement, Draw | Define) and any(bound[part.text] is None for part in running):
            self.by_draw.add(name.stem)
        if len(running) == 1 and (ends := bound[running[0].text]):
            self.summed[name.stem].append((subscript, running[0].text, *ends))
            if ends[0].text == "0" or (ends[0].text == "1" and subscript.kind == "add"):
                self.from_zero.add(name.stem)

    def _sequence(self, stem: str, statement: ProblemStatement) -> None:
        self.sequences.add(stem)
        if self.beside[stem][-1:] != [statement]:
            self.beside[stem].append(statement)

    def _dotted(self, items: tuple[Node, ...], statement: ProblemStatement, parameters: bool) -> None:
        """x_1 + ... + x_n makes x a sequence of size n."""
        dots = next(k for k, item in enumerate(items) if item.kind == "dots")
        before = {name.stem: name for item in items[:dots] for name in names_in(item) if name.subscript}
        for name in (name for item in items[dots + 1 : dots + 2] for name in names_in(item) if name.subscript):
            if name.stem in before and name.subscript and before[name.stem] != name:
                self._sequence(name.stem, statement)
                self.summed[name.stem].append((name.subscript, "", _ONE, name.subscript))
                if before[name.stem].spelling.endswith("_0"):
                    self.from_zero.add(name.stem)
                if parameters and name.subscript.text.isdigit() and len(name.subscript.text) < 5:
                    self.numbered[name.stem].update(range(1, int(name.subscript.text)))

    def _free_letters(self, statement: ProblemStatement) -> list[str]:
        """The letters that are indices in a statement even with no sum over them."""
        over = getattr(statement, "over", None)
        letters = [
            *INDICES,
            *(name.spelling for each in (ranges_in(over) if over else ()) for name in islice(names_in(each), 1)),
        ]
        head = name_of(statement.head) if isinstance(statement, Define) else None
        if head and head.subscript is not None and head.subscript.is_name("k", "t"):
            letters.append(head.subscript.text)
        in_subscripts = (index for tree in statement.trees() for index in free_indices(tree, self.arrays.letters))
        return [*letters, *(in_subscripts if self.arrays.letters else ())]

    def is_numbered(self, stem: str) -> bool:
        return stem in self.sequences and stem not in self.by_draw and len(self.numbered.get(stem, ())) > 1


def _varying(node: Node) -> set[str]:
    """The names in a relation that are not averaged out by themselves, as X is in E(X) and is not in Cov(X, Y)."""
    if (name := name_of(node)) is not None:
        return {name.stem}
    if node.kind == "call" and node.children[0].is_name("E", "P", "Var", "SD"):
        return set()
    return set().union(*map(_varying, node.children))


def _has_a_function_for_head(call: Node) -> bool:
    """Whether the head is no use of its letter as a constant."""
    head = call.children[0]
    if head.kind in ("power", "accent"):
        return head.children[0].is_name("Phi" if head.kind == "power" else "V")
    return head.is_name(*BUILT_IN) or (head.kind == "name" and looks_applied(call))


def looks_applied(call: Node) -> bool:
    """Whether a bracket touches a name, though a product would not need it."""
    head, argument = call.children
    is_simple = bare(argument).kind in ("name", "subscript", "accent", "number", "call")
    return head.end == argument.start and (is_simple or head.is_name(*FUNCTION_LETTERS))


def reduced_name(node: Node) -> Name | None:
    """The x of mean(x)."""
    name = name_of(bare(node.children[1])) if node.kind == "call" and node.children[0].is_name(*REDUCERS) else None
    return name if name and name.subscript is None else None


def names_in(node: Node) -> Iterator[Name]:
    return (name for part in node.walk() if (name := name_of(part)))


def _indices(operator: Node) -> dict[str, Ends]:
    lower, upper, _ = operator.children
    if lower.kind == "empty":
        return {"k": None}
    found: dict[str, Ends] = {}
    for part in items_of(bare(lower)):
        sides = items_of(part, "relation")
        chain = len(sides) > 2
        for side in sides[1:-1] if chain else sides[:1]:
            top = sides[-1] if chain else upper
            if side.kind == "name":
                found.setdefault(
                    side.text,
                    (sides[0] if chain else sides[-1] if part.text == "=" else _ONE, top)
                    if top.kind != "empty"
                    else None,
                )
    return found


def _listed_names(settings: Node) -> list[str]:
    try:
        pairs = settings_of(settings)
    except InputError:
        return []
    lists = [name_of(head) for head, value in pairs if bare(value).kind in ("list", "literal", "pair")]
    return [name.stem for name in lists if name and name.subscript is None]
