"""What a moment is taken given, where only its subscript says so: the past of E_t, or the y that E_x holds fixed."""

from collections.abc import Iterator, Sequence

from symest.documents.context import letters
from symest.documents.meaning.symbol_table import SymbolTable
from symest.documents.trees import called, moment_call, names_in
from symest.model.variables import Variable
from symest.notation import Call, Node, name_of
from symest.notation.syntax.tree import items_of, literal, mistake


def held_fixed(call: Call, symbols: SymbolTable) -> list[Node] | None:
    """The variables that E_x is given, where the moments of a derivation average over different variables.

    They are those of the other subscripts on which its argument may depend. None unless each subscript lists variables.
    """
    calls = _moments(symbols)
    subscripts = {each.name.subscript for each in calls} - {None}
    variables = {part: None for each in subscripts if each for parts in _listed(each) for part in parts}
    if call.name.subscript is None or (len(subscripts) < 2 and call.name.subscript.kind != "given"):
        return None
    if not all(_is_variable(part, calls, symbols) for part in variables):
        return None
    averaged, given = _listed(call.name.subscript)
    free = [node for part in call.arguments for node in _free_parts(part)]
    spellings = {name.spelling for part in variables if (name := name_of(part))}
    # An estimate, or any other random name, may depend on all of them.
    names = [name for part in free if (name := name_of(part)) and name.spelling not in spellings]
    hides = any("hat" in n.accents or (symbols.is_random(n) and not _is_applied(n.node, calls)) for n in names)
    others = (part for part in sorted(variables, key=repr) if part not in averaged and (hides or part in free))
    fixed = [_as_given(part, symbols) for part in dict.fromkeys([*given, *others])]
    if any(part.kind == "literal" for part in fixed) and symbols.has_laws:
        raise mistake(call.node, "how these variables depend on each other is not known")
    return fixed


def is_averaged_over(label: Node, symbols: SymbolTable) -> bool:
    """Whether the D of h_D is a set of data that a moment averages over."""
    subscripts = filter(None, (call.name.subscript for call in _moments(symbols)))
    is_capital = any(name.letter.isupper() for name in names_in(label))
    return is_capital and any(label in _listed(each)[0] for each in subscripts)


def _moments(symbols: SymbolTable) -> list[Call]:
    return [call for tree in symbols.formulas for node in tree.walk() if (call := moment_call(node))]


def _listed(subscript: Node) -> tuple[Sequence[Node], Sequence[Node]]:
    """The parts of a subscript before and after its bar."""
    before, *after = items_of(subscript, "given")
    return items_of(before), [part for each in after for part in items_of(each)]


def _is_variable(part: Node, calls: Sequence[Call], symbols: SymbolTable) -> bool:
    """Whether it names a variable or a set of data, and no parameter or law."""
    name = name_of(part)
    if name is None or _is_applied(part, calls) or name.letter in letters.GENERIC_DENSITIES | {"F", "G", "H", "Q"}:
        return False
    is_unwritten = name.spelling not in symbols.names and name.letter.isupper()
    return is_unwritten or (symbols.is_random(name) and not letters.is_usually_constant(name.letter))


def _is_applied(part: Node, calls: Sequence[Call]) -> bool:
    return any((inner := called(node)) and inner.name.node == part for call in calls for node in call.node.walk())


def _free_parts(tree: Node) -> Iterator[Node]:
    """The nodes of a formula, without the variables that a moment within it averages over."""
    call = moment_call(tree)
    if name := name_of(tree):
        yield from (tree, *(name.subscript.walk() if name.subscript else ()))
    elif call is None:
        yield from (node for child in tree.children for node in _free_parts(child))
    elif call.name.subscript is not None:
        averaged, given = _listed(call.name.subscript)
        yield from (node for node in (*given, *_free_parts(tree.children[1])) if node not in averaged)
    else:
        yield from (node for part in call.given for node in _free_parts(part))


def _as_given(part: Node, symbols: SymbolTable) -> Node:
    name = names_in(part)[0]
    return part if name.spelling in symbols.names else literal(Variable(name.spelling), part)
