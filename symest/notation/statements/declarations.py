"""The statements that give a name its meaning: matrices, definitions and priors. Samples are in `draws`."""

from collections.abc import Iterator
from functools import partial

from sympy import Basic, Expr, Indexed, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.values import Listed, Values
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.model.quantities import is_event, is_random
from symest.model.sequences import Constants, Sequence
from symest.model.variables import POSITIONS, Definition, Variable, label_of, variables_in
from symest.model.vectors import declared_vector, named
from symest.notation.formulas import arithmetic, ellipses, operators
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.laws import family_of, law_call, parameters
from symest.notation.statements.arrays import letters_of, sizes_over
from symest.notation.statements.draws import declared_draws, shape_of, size_of
from symest.notation.statements.forms import Believe, Define, Draw, ProblemStatement, ShapeDeclaration, head_name
from symest.notation.statements.names import Pending, ProblemScope
from symest.notation.statements.priors import priors_of
from symest.notation.statements.recursions import general_term_of, is_recursion
from symest.notation.statements.settings import is_listing, is_matrix_listing, matrix_of, rows_of, values_of
from symest.notation.statements.survey import INDICES, names_in
from symest.notation.syntax.spelling import FUNCTIONS
from symest.notation.syntax.tree import Name, Node, bare, items_of, joined, meaningless, mistake, name_of


def declarations(statement: ProblemStatement, scope: ProblemScope) -> Iterator[tuple[str, Node, Pending]]:
    """Each name that a statement declares: its key, where it is written, and how to work it out."""
    if isinstance(statement, Draw):
        yield from declared_draws(statement, scope)
    elif isinstance(statement, ShapeDeclaration):
        scope.has_matrices = True
        for head in items_of(statement.heads):
            key = head_name(head).spelling
            yield key, head, Pending(statement, partial(_shape, statement, key, scope))
    elif isinstance(statement, Believe):
        key = " ".join(["prior", *(name.spelling for name in names_in(statement.parameter))][:2])
        yield key, statement.parameter, Pending(statement, partial(_prior, statement, scope))
    elif isinstance(statement, Define):
        yield _defined(statement, scope)


def _defined(statement: Define, scope: ProblemScope) -> tuple[str, Node, Pending]:
    head = statement.head
    if head.kind == "call":
        return _defined_function(statement, scope)
    if head.kind == "power" and head.children[1].text == "2":
        name = head_name(head.children[0])
        if _is_indexed(name, statement, scope):
            raise mistake(head, "only the square of a single name can be defined")
        return name.spelling, name.node, Pending(statement, partial(_define_root, statement, name.spelling, scope))
    if name_of(head) is None:
        raise mistake(head, "only a name can be defined", "start the line with assume or prove")
    name = head_name(head)
    if _is_indexed(name, statement, scope):
        return name.stem, name.node, Pending(statement, partial(_define_terms, statement, name, scope))
    scope.has_matrices |= is_matrix_listing(statement.body) and name.spelling not in scope.arrays.ranks
    return name.spelling, name.node, Pending(statement, partial(_define, statement, name, scope))


def _defined_function(statement: Define, scope: ProblemScope) -> tuple[str, Node, Pending]:
    head, arguments = statement.head.children
    key = head_name(head).spelling
    if key in ("E", "P") or (len(key) > 1 and key in FUNCTIONS.values()):
        raise mistake(statement.head, "only a name can be defined", "start the line with assume or prove")
    for argument in items_of(bare(arguments)):
        head_name(argument)
    scope.functions[key] = statement
    return f"{key}(", head, Pending(statement, lambda: None)


def _shape(statement: ShapeDeclaration, key: str, scope: ProblemScope) -> None:
    sizes = [size_of(size, Builder(scope)) for size in statement.sizes]
    if statement.law is None:
        return scope.store(key, matrices.matrix(Variable(key) if statement.line.keyword == "random" else key, *sizes))
    call = law_call(statement.law)
    moments, keywords = parameters(joined("list", call.arguments), Builder(scope))
    if family_of(call) not in ("Normal", "Moments") or len(moments) != 2 or keywords or sizes[1:] not in ([], [1]):
        raise mistake(
            statement.law, "a random column has the law Moments(mean, covariance) or Normal(mean, covariance)"
        )
    if any(map(is_random, moments)):
        raise mistake(statement.law, "the mean and the covariance matrix of a column cannot be random")
    with placed(statement.law):
        return scope.store(
            key, declared_vector(key, sizes[0], moments[0], moments[1], normal=family_of(call) == "Normal")
        )


def _prior(statement: Believe, scope: ProblemScope) -> None:
    priors = priors_of(statement.parameter, statement.law, Builder(scope))
    if twice := free_names(Tuple(*priors)) & free_names(Tuple(*scope.beliefs)):
        raise mistake(statement.parameter, f"{min(twice, key=str)} already has a prior")
    scope.beliefs.update(priors)


def _is_indexed(name: Name, statement: Define, scope: ProblemScope) -> bool:
    """Whether terms are defined, as by Y_i = .... T_n = ... defines one name, and so does M_k unless k runs."""
    index = name.subscript
    if index is not None and name.stem in scope.arrays.ranks and index.kind == "list":
        return bool(letters_of(name))
    if index is None or index.kind != "name":
        return False
    if index.is_name(*scope.arrays.letters) and index.text in operators.free_indices(statement.body, [index.text]):
        return True
    running = index.is_name("k", "t") and any(other.subscript == index for other in names_in(statement.body))
    return running or index.is_name(*INDICES) or statement.over is not None


def _define(statement: Define, name: Name, scope: ProblemScope) -> None:
    key, build = name.spelling, Builder(scope)
    if statement.over is not None:
        raise mistake(statement.over, f"{key} has no index to run over this range")
    scope.check_apart(key, name.node)
    if is_listing(statement.body) and key in scope.arrays.ranks:
        with placed(statement.body):
            return scope.store(key, Constants(key, rows_of(statement.body, build, scope.arrays.ranks[key])))
    if is_listing(statement.body):
        return scope.store(key, _known(key, statement.body, build))
    body, spread = (build(statement.body), None) if scope.has_matrices else build.termwise(statement.body)
    if not (isinstance(body, Expr) or is_matrix(body) or is_event(body)):
        raise mistake(statement.body, "a name can stand for a formula, an event or a list of constants")
    if name.accents == ("bar",) and body.is_number and _is_drawn(name.letter, scope):
        raise meaningless(name.node, f"the mean of {name.letter} is random; for its value write: observe {key} = ...")
    stray = {
        index for term in body.atoms(Indexed) for index in term.indices if index.is_Symbol and index.name in INDICES
    }
    scope.domains[key] = build.defined_where
    if spread and spread.sizes:
        return scope.store(key, spread.sequence(body).named(key))
    if stray := stray & free_names(body) - {size for label in variables_in(body) for size in label.shape}:
        index = stray.pop()
        raise mistake(
            statement.body, f"no sum binds the index {index}", f"to define a sequence, write {name.stem}_{index} ="
        )
    return scope.store(key, body if is_event(body) else named(key, body))


def _is_drawn(key: str, scope: ProblemScope) -> bool:
    return key in scope.declared and isinstance(scope.declared[key].statement, Draw)


def _define_root(statement: Define, key: str, scope: ProblemScope) -> None:
    """S^2 = ... makes S the root that is not negative. The square may itself be negative, as an estimate can be."""
    build = Builder(scope)
    square = build.scalar(statement.body)
    scope.domains[key] = build.defined_where
    with placed(statement.body):
        scope.store(key, Definition(key, arithmetic.power(square, S.Half, lambda condition: None)))


def _known(key: str, listing: Node, build: Builder) -> Basic | Sequence:
    if (matrix := matrix_of(listing, build)) is not None:
        return named(key, matrix)
    items = None if isinstance(bare(listing).value, Values) or bare(listing).kind != "list" else bare(listing)
    if (
        items
        and all(item.kind != "pair" for item in items.children)
        and any(is_random(value) for item in items.children if item.kind != "dots" for value in [build(item)])
    ):
        return Tuple(*ellipses.listed(items, build))
    return Constants(key, values_of(listing, build))


def _define_terms(statement: Define, name: Name, scope: ProblemScope) -> None:
    assert name.subscript is not None
    build, letters = Builder(scope), [part.text for part in items_of(name.subscript)]
    indices = tuple(map(Symbol, letters))
    _require_clear_lags(name, statement.body)
    with build.binding(dict(zip(letters, indices, strict=True))):
        if not letters[1:] and is_recursion(name, statement.body):
            body, step = general_term_of(name, statement.body, indices[0], scope, build)
        else:
            body = step = build.scalar(statement.body)
    if stray := [k for k in INDICES[: len(letters)] if k not in letters and Symbol(k) in free_names(body)]:
        raise mistake(statement.body, f"no sum binds the index {stray[0]}")
    general = dict(zip(indices, POSITIONS, strict=False))
    if statement.over:
        shape = shape_of(tuple(sizes_over(statement.over, letters)), letters, scope, random=True)
    elif letters[1:] or any(len(term.indices) > 1 and variables_in(term) for term in body.atoms(Indexed)):
        shape = Tuple(*(substitute(_axis_size(body, index, statement, scope), general) for index in indices))
    else:
        shape = Tuple(_length(step, indices[0], statement, scope))
    scope.domains[name.stem] = [substitute(condition, general) for condition in build.defined_where]
    with placed(statement.head):
        scope.store(name.stem, Sequence.of(Definition(name.stem, substitute(body, general), shape)))


def _require_clear_lags(head: Name, body: Node) -> None:
    """Refuse u_t + a u_(t-1), whose second term is an order statistic, and was most likely meant as a lag."""
    current = {name.stem for name in names_in(body) if name.subscript == head.subscript}
    for name in names_in(body):
        shifted = items_of(bare(name.subscript), "add") if name.subscript and name.subscript.is_group("()") else ()
        if name.stem in current and shifted[1:] and shifted[0] == head.subscript:
            raise mistake(name.node, "this may be a lag or an order statistic", "for a lag write u_{t-1}")


def _axis_size(body: Expr, index: Symbol, statement: Define, scope: ProblemScope) -> Expr:
    """The size of the axes that `index` runs along in the parts of a definition."""
    sizes = {
        size
        for term in body.atoms(Indexed)
        for subscript, size in zip(term.indices, operators.shape_of(term), strict=False)
        if subscript == index and not (isinstance(label_of(term), Listed) and variables_in(body))
    }
    if len(sizes) > 1:
        shown = " and ".join(sorted(map(str, sizes)))
        raise mistake(statement.body, f"sequences of sizes {shown} cannot be combined")
    if not sizes:
        raise mistake(statement.head, f"the range of {index} cannot be told", f"add: for {index} = 1, ..., n")
    return sizes.pop()


def _length(body: Expr, index: Symbol, statement: Define, scope: ProblemScope) -> Expr:
    """As many terms as there are in the sequences that it is made from. X_{i+1} leaves one fewer."""
    terms = sorted((term for term in operators.free_terms(body) if (term.indices[0] - index).is_Integer), key=str)
    sized = {term: size for term in terms if (size := operators.size_of(term)) is not None}
    if not sized:
        sizes = {size for variable in variables_in(body) for size in variable.shape}
        return sizes.pop() if len(sizes) == 1 else scope.size_of(terms[0].base.name if terms else "", statement.head)
    return _shortest(sized, index, statement)


def _shortest(sized: dict[Indexed, Expr], index: Symbol, statement: Define) -> Expr:
    """How far `index` can run in terms from sequences of these sizes."""
    lengths = {term: size - max(term.indices[0] - index, 0) for term, size in sized.items()}
    # Listed constants go with a sample of any symbolic size, which they then fix.
    candidates = [lengths[term] for term in sized if not isinstance(label_of(term), Listed)] or list(lengths.values())
    shortest = [length for length in candidates if all((other - length).is_nonnegative for other in candidates)]
    if not shortest or len({size for term, size in sized.items() if size.is_Integer and term.indices == (index,)}) > 1:
        sizes_shown = " and ".join(dict.fromkeys(map(str, sized.values())))
        raise mistake(statement.body, f"sequences of sizes {sizes_shown} cannot be combined")
    return shortest[0]
