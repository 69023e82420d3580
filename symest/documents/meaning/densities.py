"""The density, likelihood or log-likelihood that a call stands for when the text gives only a law."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from sympy import And, Basic, Expr, Identity, Product, Symbol, log

from symest.algebra.expr.binders import bind, free_names, substitute
from symest.algebra.matrices import build as matrices
from symest.algebra.matrices.nodes import is_matrix
from symest.documents.context import letters
from symest.documents.context.conventions import readings_of_law
from symest.documents.context.statements import AnyFunction, Meaning, NamedFamily, StatedLaw
from symest.documents.meaning import conditional_laws, draws
from symest.documents.meaning.samples import ends_of
from symest.documents.trees import (
    called,
    is_term,
    letter,
    listed_terms,
    name_in,
    names_in,
    number,
    parameter_name,
    squared_name,
    subscripted,
    template,
    unsubscripted,
    without_accent,
)
from symest.model.quantities import PDF
from symest.model.variables import POSITION, Variable
from symest.notation import Builder, Call, Name, Node, law_of_node, literal, name_of
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare, joined, mistake

if TYPE_CHECKING:
    from symest.documents.meaning.scope import DocumentScope

_NORMAL_VECTOR = r"\sqrt{\frac{1}{(2\pi)^n \det(V)}} \exp\left(-\frac{1}{2} (y - m)^T V^{-1} (y - m)\right)"
_NORMAL_MATRIX = (
    r"\sqrt{\frac{1}{(2\pi)^{n k} \det(S)^n \det(V)^k}}"
    r" \exp\left(-\frac{1}{2} \operatorname{tr}(S^{-1} (y - m)^T V^{-1} (y - m))\right)"
)
_MULTINOMIAL = r"\frac{n!}{\prod_{j=1}^k y_j!} \prod_{j=1}^k p_j^{y_j}"
_USUAL_PARAMETERS = {
    "Normal": ("mu sigma",),
    "Poisson": ("lambda", "mu", "theta"),
    "Bernoulli": ("p", "pi", "theta"),
    "Binomial": ("n p", "n pi", "n theta"),
    "Beta": ("a b", "alpha beta"),
}
# Laws of vectors and matrices that are not among the engine's families of one draw.
_OF_ARRAYS = {"MN": "MatrixNormal", "Mult": "Multinomial", "Multinomial": "Multinomial"}


def implied(call: Call, scope: DocumentScope, build: Builder) -> Basic | None:
    """The density or the likelihood that a call stands for by the laws in force. None if they give it no formula."""
    name = call.name
    if name.letter in _OF_ARRAYS and len(call.arguments) == 1:
        return _of_array(_OF_ARRAYS[name.letter], call.arguments[0], call.given, scope, build)
    family = FAMILY_NAMES.get(name.letter.lower())
    if family and call.given and len(call.arguments) == 1 and (len(name.letter) > 1 or name.letter in "NU"):
        return _of_family(call, scope, build)
    is_density = name.letter in letters.DENSITIES | {"pi"}
    if name.accents or not (is_density or name.letter in letters.LIKELIHOODS | letters.LOG_LIKELIHOODS):
        return None
    if not scope.symbols.reading.matrices and any(map(scope.arrays.may_be_matrix, call.arguments[:1])):
        return None  # the formula for one draw is not that of a vector
    if is_density and (conditional := conditional_laws.density(call, scope, build)) is not None:
        return conditional
    stated = _law_of(call, is_density, scope)
    if stated is None:
        return _of_named_family(call, scope, build) if name.letter in ("f", "p") else None
    if is_any_function(name, stated, scope):
        return None
    if is_density and (posterior := _posterior(call, stated, scope, build)) is not None:
        return posterior
    parts = [*call.arguments, *call.given]
    points, parameters = _points_and_parameters(call, is_density, stated, scope, build)
    values = _bindings(parameters, stated, scope, build)
    if values is None:
        return None
    with scope.calling({**scope.values, **values}):
        if points:
            value = _at(points[0], stated, scope, build)
        else:
            value = _joint(stated, parts, scope, build, name_of(call.arguments[0]) if is_density else None)
    return log(value) if value is not None and name.letter in letters.LOG_LIKELIHOODS else value


def is_any_function(name: Name, stated: StatedLaw, scope: DocumentScope) -> bool:
    """Whether the text has called it just a function, in the topic of the law or since. Then it is not its density."""
    said = scope.knowledge.get(AnyFunction, name.spelling)
    return said is not None and said.source.topic >= stated.source.topic


def _points_and_parameters(
    call: Call, is_density: bool, stated: StatedLaw, scope: DocumentScope, build: Builder
) -> tuple[list[Node], list[Node]]:
    """The one point that a density is taken at, or none for a whole sample; and the parameters."""
    parts = [*call.arguments, *call.given]
    if is_density and not _is_whole(joined("list", call.arguments), stated, scope, build):
        return parts[:1], parts[1:]
    data = call.arguments if is_density else ()
    return [], [p for p in parts if p.kind != "dots" and p not in data and not _is_observed(p, stated, scope)]


def _posterior(call: Call, prior: StatedLaw, scope: DocumentScope, build: Builder) -> Expr | None:
    """p(theta | x) as the prior times the likelihood, over a constant. None unless the data are what is given."""
    laws = [law for law in scope.knowledge.every(StatedLaw) if prior.name in names_in(law.law) and law is not prior]
    given = [part for part in call.given if part.kind != "dots"]
    if len(laws) != 1 or not given or not all(_is_observed(part, laws[0], scope) for part in given):
        return None
    if call.arguments != (prior.name.node,):
        raise mistake(call.node, "a posterior is read only at its own parameter")
    is_vector = prior.name.spelling in scope.shapes
    density = _joint(prior, [], scope, build) if is_vector else _at(prior.name.node, prior, scope, build)
    likelihood = _joint(laws[0], list(call.given), scope, build)
    if density is None or likelihood is None:
        raise mistake(call.node, "the laws of this posterior cannot be read")
    scope.suspect(call.name, "has a constant factor that is not worked out")
    return density * likelihood / Symbol("evidence")


def _of_family(call: Call, scope: DocumentScope, build: Builder) -> Expr:
    """N(y; m, v) is the density of that law at y."""
    written = Node(
        "call", (call.name.node, Node("group", (joined("list", call.given),), "()")), "", call.node.start, call.node.end
    )
    point = build.expr(call.arguments[0])
    if is_matrix(point) and len(call.given) == 2 and FAMILY_NAMES[call.name.letter.lower()] == "Normal":
        return _normal_vector(point, [*map(build.expr, call.given)], build)
    readings = readings_of_law(StatedLaw(call.name, written))
    if not readings or is_matrix(point):
        raise mistake(call.node, "this density is not known")
    stated = [law for law in scope.knowledge.every(StatedLaw) if (own := called(law.law)) and own.name == call.name]
    if readings[1:] and stated:
        scope.use(stated[-1])
    elif readings[1:]:
        scope.suspect(call.name, "has parameters on which textbooks differ")
    law = law_of_node(readings[scope.knowledge.chosen(stated[-1].subject) % len(readings) if stated else 0], build)
    build.defined_where += [condition for condition in law.conditions() if POSITION not in free_names(condition)]
    return law.density(point)


def _of_named_family(call: Call, scope: DocumentScope, build: Builder) -> Expr | None:
    """f(x; mu, sigma), where the text has only called x normal."""
    point = name_of(call.arguments[0]) if len(call.arguments) == 1 and call.name.subscript is None else None
    said = scope.knowledge.get(NamedFamily, point.stem.lower()) if point else None
    parameters = " ".join(name.letter if (name := parameter_name(part)) else "?" for part in call.given)
    if said is None or parameters not in _USUAL_PARAMETERS.get(FAMILY_NAMES[said.family.lower()], ()):
        return None
    scope.use(said)
    scope.suspect(call.name, "is taken for the density of a family that the text only names")
    return _of_family(replace(call, name=name_in(letter(said.family))), scope, build)


def _of_array(
    family: str, point: Node, parameters: Sequence[Node], scope: DocumentScope, build: Builder
) -> Expr | None:
    """The density of a normal matrix, or of multinomial counts."""
    if family == "MatrixNormal" and len(parameters) == 3 and is_matrix(value := build.expr(point)):
        shape = {"n": literal(value.rows), "k": literal(value.cols)}
        mean, rows, columns = parameters
        return build.expr(template(_NORMAL_MATRIX, y=point, m=mean, V=rows, S=columns, **shape))
    counts = name_of(point)
    if family == "Multinomial" and len(parameters) == 2 and counts and name_of(parameters[1]):
        size = scope.symbols.size(counts.stem)
        return build.expr(template(_MULTINOMIAL, y=point, n=parameters[0], p=parameters[1], k=size))
    return None


def _normal_vector(point: Expr, parameters: Sequence[Expr], build: Builder) -> Expr:
    covariance = matrices.times(parameters[1], Identity(point.rows)) if is_matrix(parameters[1]) else parameters[1]
    parts = {"y": point, "m": parameters[0], "V": covariance, "n": point.rows}
    return build.expr(template(_NORMAL_VECTOR, **{key: literal(value) for key, value in parts.items()}))


def _response(stated: StatedLaw, scope: DocumentScope) -> Name:
    """What is observed: the name that has the law, or the response of the model whose error has it."""
    model = scope.symbols.meaning(stated.name) or scope.knowledge.get(Meaning, stated.name.stem)
    return names_in(model.body)[0] if model and model.origin == "model" else stated.name


def _law_of(call: Call, is_density: bool, scope: DocumentScope) -> StatedLaw | None:
    """The latest law of the variable that a density names; or the law of the data, if there is only one."""
    laws = scope.knowledge.every(StatedLaw)[::-1]
    label = call.name.subscript and name_of(
        next(iter(call.name.subscript.children[:1] if call.name.subscript.kind == "given" else ()), call.name.subscript)
    )
    firsts = (
        [label] if label and label.letter[0].isupper() else [n for p in call.arguments[:1] for n in names_in(p)[:1]]
    )
    if is_density and firsts:
        return next(
            (law for law in laws if _response(law, scope).stem.lower() == firsts[0].stem.lower().removesuffix("star")),
            None,
        )
    of_data = [law for law in laws if not any(law.name in names_in(other.law) for other in laws)]
    return of_data[0] if len(of_data) == 1 else None


def _is_observed(part: Node, stated: StatedLaw, scope: DocumentScope) -> bool:
    name = name_of(part)
    return name is not None and name.letter.lower() == _response(stated, scope).letter.lower()


def _is_whole(argument: Node, stated: StatedLaw, scope: DocumentScope, build: Builder) -> bool:
    """Whether the density is that of the whole sample."""
    name, law = name_of(argument), called(stated.law)
    if name and name.subscript is None and law and law.name.letter in _OF_ARRAYS:
        return True
    if name and (ends := ends_of([argument])):
        return ends == (number("1"), scope.symbols.size(name.stem))
    if name is None or name.subscript or name.spelling in build.bound:
        return listed_terms(argument) is not None
    sample = is_term(stated.name) and (name.font == "bold" or name.letter == _response(stated, scope).letter)
    if (
        name.font != "bold"
        and name.stem not in scope.symbols.local.indexed
        and name.stem.lower() not in scope.symbols.local.indexed
    ):
        sample = False
    return sample or name.spelling in scope.shapes


def _bindings(
    parameters: list[Node], stated: StatedLaw, scope: DocumentScope, build: Builder
) -> dict[str, Basic] | None:
    """An estimate in place of a parameter. None where an argument is neither."""
    values: dict[str, Basic] = {}
    own = [name.spelling for name in stated.parameters]
    for part in parameters:
        name = parameter_name(part)
        if name and name.accents[-1:] in (("hat",), ("tilde",)):
            values[without_accent(name).spelling] = build.expr(name.node)
        elif name is None and len(own) == len(parameters) == 1 and not any(map(squared_name, stated.law.walk())):
            values[own[0]] = build.expr(part)
        elif name is None or (name.spelling not in scope.symbols.names and name.letter != "theta"):
            return None
    return values


def _at(point: Node, stated: StatedLaw, scope: DocumentScope, build: Builder) -> Expr | None:
    law, name = draws.stated_law(stated, scope), name_of(bare(point))
    own = stated.name
    if law is None:
        return None
    if name and name.spelling in build.bound:
        return PDF(Variable(own.stem, law), build.scalar(point)) if not scope.values else None
    if name and name.subscript is None and not scope.symbols.is_random(name):
        scope.suspect(name, "is taken to lie in the support of its law")
    if _response(stated, scope) != own:
        if not (name and name.subscript):
            return None
        point = subscripted(unsubscripted(own), name.subscript)
    if name and name.subscript and is_term(own):
        law = substitute(law, {POSITION: build.position(name.subscript)})
    value = build.scalar(point)
    build.defined_where += [
        c for c in (*law.conditions(), *And.make_args(law.contains(value))) if POSITION not in free_names(c)
    ]
    return law.density(value)


def _joint(
    stated: StatedLaw, parts: list[Node], scope: DocumentScope, build: Builder, data: Name | None = None
) -> Expr | None:
    """The density of a whole sample, at `data` if that is given. The draws are taken to be independent."""
    own, response = stated.name, _response(stated, scope)
    if (law := called(stated.law)) and law.name.letter in _OF_ARRAYS:
        scope.use(stated)
        return _of_array(_OF_ARRAYS[law.name.letter], own.node, law.arguments, scope, build)
    if own.spelling in scope.shapes and not is_term(own):
        parameters = draws.normal_parameters(stated, scope)
        return parameters and _normal_vector(build.expr(own.node), parameters, build)
    own_letter = data.stem if data and data.subscript is None else response.letter
    stem, observed = _observed_sequence(own_letter, scope) or (response.stem, None)
    written = [name for name in scope.symbols.names.values() if name.spelling == response.letter.lower()]
    listed = listed_terms(joined("list", _data_among(parts, stated, scope) or [own.node]))
    if observed is None and listed is None and not is_term(own):
        return _at((written[0] if written else own).node, stated, scope, build)
    observed = observed or unsubscripted(listed[0] if listed else response)
    size = build.position(listed[1]) if listed else scope.size(stem)
    with build.binding({"i": POSITION}):
        term = _at(subscripted(observed, letter("i")), stated, scope, build)
    return term if term is None else bind(Product, term, (POSITION, 1, size))


def _data_among(parts: list[Node], stated: StatedLaw, scope: DocumentScope) -> list[Node]:
    return [part for part in parts if part.kind == "dots" or _is_observed(part, stated, scope)]


def _observed_sequence(own: str, scope: DocumentScope) -> tuple[str, Node] | None:
    """The stem and the name of the sequence that holds the observations of the variable with this letter."""
    symbols = scope.symbols
    indexed, choices = symbols.local.indexed, (own, f"{own.lower()}star", own.lower(), own.upper())
    terms = [name for name in symbols.names.values() if name.subscript and name.stem in indexed]
    written = {name.stem: unsubscripted(name) for tree in symbols.trees for name in names_in(tree) if name in terms}
    stems = [stem for stem in choices if stem in written] or [stem for stem in choices if stem in indexed]
    return (stems[0], written.get(stems[0], letter(stems[0]))) if stems else None


def of_open_law(call: Call, scope: DocumentScope, build: Builder) -> Expr | None:
    """Under an integral or a sum, f(x) is the density of X even when no law is given."""
    point = name_of(call.arguments[0]) if len(call.arguments) == 1 and not call.given else None
    if point is None or point.spelling not in build.bound or call.name.letter not in letters.DENSITIES:
        return None
    variable = name_of(call.name.subscript or letter(point.letter.upper()))
    if variable is None or not scope.symbols.is_random(variable):
        return None
    if variable.subscript is None and variable.stem in scope.symbols.sizes:
        terms = [name for name in scope.symbols.names.values() if name.stem == variable.stem and name.subscript]
        variable = terms[0] if len(terms) == 1 else variable
    return PDF(build.scalar(variable.node), build.scalar(point.node))
