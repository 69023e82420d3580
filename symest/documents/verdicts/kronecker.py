"""A step with Kronecker products and vec, written in plain matrices by the rule (A ⊗ B) vec(Z) = vec(B Z A')."""

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.meaning.interpretation import WrittenStep
from symest.documents.trees import (
    BUILT_IN,
    KRONECKER,
    called,
    is_kronecker_or_vec,
    is_transpose,
    is_zero,
    letter,
    names_in,
    nodes_in,
    template,
)
from symest.errors import InputError
from symest.frozen import frozen
from symest.notation import Node, name_of, parse_formula
from symest.notation.syntax.tree import bare, core_of, joined, with_core


@frozen
class _Operator:
    """A sum of Kronecker products, as the two factors of each."""

    pairs: tuple[tuple[Node, Node], ...]

    def applied(self, matrix: Node) -> Node:
        return joined("add", [template("B Z A^T", A=left, B=right, Z=matrix) for left, right in self.pairs])


@frozen
class _Stacked:
    """The column vec(`matrix`), or its transpose."""

    matrix: Node
    is_row: bool = False


# A plain tree is a scalar.
_Value = _Operator | _Stacked | Node


class _Unreadable(Exception):
    """The formula has a Kronecker product beside a matrix that is none."""


def without_kronecker_products(step: WrittenStep, knowledge: Knowledge) -> WrittenStep | None:
    """The step between the matrices that its sides stack, or their effects on any matrix. None if it has no such."""
    if step.relation != "=" or not any(map(is_kronecker_or_vec, nodes_in(step.sides))):
        return None
    try:
        left, right = _alike([_value(side, knowledge) for side in step.sides])
    except (_Unreadable, InputError):
        return None
    if isinstance(left, _Stacked):  # beside a matrix, the capitals of these are known to be matrices too
        return WrittenStep(_beside_any_matrix(left), _beside_any_matrix(right))
    return WrittenStep(_as_matrix(left), _as_matrix(right))


def _as_matrix(value: _Value) -> Node:
    if isinstance(value, _Operator):
        return value.applied(_any_matrix("any"))
    return value.matrix if isinstance(value, _Stacked) else value


def _beside_any_matrix(value: _Value) -> Node:
    return template("Z A", Z=_any_matrix("any"), A=_as_matrix(value))


def _any_matrix(label: str) -> Node:
    return Node("accent", (Node("accent", (letter("M"),), f"⟨{label}⟩"),), "bold")


def _value(node: Node, knowledge: Knowledge) -> _Value:
    node = bare(node)
    meaning = knowledge.meaning(name) if (name := name_of(node)) else None
    if meaning and not meaning.general and any(map(is_kronecker_or_vec, meaning.body.walk())):
        return _value(meaning.body, knowledge.without(lambda each: each is meaning))
    if node.kind == "opaque" and node.text.count(KRONECKER) == 1:
        left, right = map(parse_formula, node.text.split(KRONECKER))
        return _Operator(((left, right),))
    if (call := called(node)) and call.name.spelling == "vec" and len(call.arguments) == 1:
        return _Stacked(call.arguments[0])
    if node.kind == "add":
        return _sum(_alike([_value(term, knowledge) for term in node.children]))
    if node.kind == "negative":
        return _times(template("-1"), _value(node.children[0], knowledge))
    if factors := _factors(node):
        return _product([_value(factor, knowledge) for factor in factors])
    if node.kind in ("power", "prime"):
        return _raised(node, _value(node.children[0], knowledge))
    if any(map(is_kronecker_or_vec, node.walk())):
        raise _Unreadable
    return node


def _factors(node: Node) -> list[Node]:
    """The factors of a product, in which a(B ⊗ C) counts as two. Nothing for any other formula."""
    if node.kind in ("juxtaposed", "product"):
        return [part for factor in node.children for part in _factors(factor) or [factor]]
    core = core_of(node)
    call = called(core)
    if call is None or is_kronecker_or_vec(core) or not any(map(is_kronecker_or_vec, core.walk())):
        return []
    if not (call.primes or letters.is_usually_constant(call.name.letter)) or call.name.letter in BUILT_IN:
        raise _Unreadable
    return [core.children[0], with_core(node, core.children[1])]


def _raised(node: Node, base: _Value) -> _Value:
    """The transpose or the inverse that `node` takes of its `base`."""
    if isinstance(base, Node):
        return node
    is_inverse = node.kind == "power" and node.children[1].kind == "negative"
    if isinstance(base, _Stacked) and is_transpose(node) and not is_inverse:
        return _Stacked(base.matrix, not base.is_row)
    is_plain_inverse = is_inverse and node.children[1] == template("-1")
    if isinstance(base, _Stacked) or (is_inverse and base.pairs[1:]) or not (is_transpose(node) or is_plain_inverse):
        raise _Unreadable

    def raised(factor: Node) -> Node:
        return node.with_children(Node("group", (factor,), "()"), *node.children[1:])

    return _Operator(tuple((raised(left), raised(right)) for left, right in base.pairs))


def _as_stacked(node: Node) -> _Stacked:
    """A column that meets a Kronecker product, or its transpose, as the vec of a matrix of its own."""
    node = bare(node)
    if is_zero(node):
        return _Stacked(node)
    if is_transpose(node) and (node.kind == "prime" or node.children[1].kind != "negative"):
        return _Stacked(_as_stacked(node.children[0]).matrix, is_row=True)
    if node.kind in ("add", "negative"):
        return _Stacked(node.with_children(*(_as_stacked(term).matrix for term in node.children)))
    name = name_of(node)
    if name is None or not name.letter[0].islower():
        raise _Unreadable
    return _Stacked(_any_matrix(name.spelling.replace("_", "·")))


def _alike(values: list[_Value]) -> list[_Value]:
    """The terms of a sum, with each plain one as the kind of thing that the others are."""
    kinds = {(type(each), getattr(each, "is_row", False)) for each in values if not isinstance(each, Node)}
    if len(kinds) > 1:
        raise _Unreadable
    if not kinds:
        return values
    convert = _as_identity if kinds.pop()[0] is _Operator else _as_stacked
    return [convert(each) if isinstance(each, Node) else each for each in values]


def _as_identity(node: Node) -> _Operator:
    if (name := name_of(node)) is None or name.letter != "I":
        raise _Unreadable
    return _Operator(((letter("I"), letter("I")),))


def _sum(terms: list[_Value]) -> _Value:
    first = terms[0]
    if isinstance(first, _Operator):
        return _Operator(tuple(pair for term in terms if isinstance(term, _Operator) for pair in term.pairs))
    total = joined("add", [*map(_as_matrix, terms)])
    return _Stacked(total, first.is_row) if isinstance(first, _Stacked) else total


def _product(factors: list[_Value]) -> _Value:
    """The product. A plain factor is a column if it comes last, a row if it is transposed, and otherwise a scalar."""
    if all(isinstance(factor, Node) for factor in factors):
        return joined("juxtaposed", [Node("group", (_as_matrix(factor),), "()") for factor in factors])
    total = factors[-1]
    total = _as_stacked(total) if isinstance(total, Node) else total
    for factor in reversed(factors[:-1]):
        total = _times(_as_stacked(factor) if isinstance(factor, Node) and is_transpose(factor) else factor, total)
    return total


def _times(left: _Value, right: _Value) -> _Value:
    if isinstance(left, Node):
        return _scaled(left, right)
    if isinstance(left, _Operator) and isinstance(right, _Operator):
        products = ((a, b, c, d) for a, b in left.pairs for c, d in right.pairs)
        return _Operator(tuple((template("A C", A=a, C=c), template("B D", B=b, D=d)) for a, b, c, d in products))
    if not isinstance(right, _Stacked) or right.is_row or (isinstance(left, _Stacked) and not left.is_row):
        raise _Unreadable
    if isinstance(left, _Operator):
        return _Stacked(left.applied(right.matrix))
    return template(r"\operatorname{tr}(A^T B)", A=left.matrix, B=right.matrix)


def _scaled(scalar: Node, value: _Value) -> _Value:
    if any(name.font or (name.letter[0].isupper() and name.stem not in ("N", "T")) for name in names_in(scalar)):
        raise _Unreadable
    scalar = Node("group", (scalar,), "()")
    if isinstance(value, _Operator):
        return _Operator(tuple((joined("juxtaposed", [scalar, Node("group", (a,), "()")]), b) for a, b in value.pairs))
    scaled = joined("juxtaposed", [scalar, Node("group", (_as_matrix(value),), "()")])
    return _Stacked(scaled, value.is_row) if isinstance(value, _Stacked) else scaled
