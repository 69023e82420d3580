"""Reading a law: a named family, a population, or the user's own table, mass function or density."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any

from sympy import Basic, Expr, Indexed, MatrixBase, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names, substitute
from symest.algebra.expr.conditions import Whole
from symest.algebra.expr.values import Listed, Values
from symest.errors import InvalidQuestion
from symest.model.families import FAMILIES, Cumulants, Density, Mass, Mixture, Truncated
from symest.model.law import Law
from symest.model.populations import JointPopulation, ListedPopulation, MassTable, Population, Run
from symest.model.quantities import has_quantity, is_random
from symest.model.variables import label_of, unfold
from symest.notation.formulas import ellipses, regions
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.functions import call_of
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tokens import nearest
from symest.notation.syntax.tree import Node, bare, core_of, items_of, joined, mistake, name_of, spanning

_SHORT = {
    "Normal": "n norm gaussian gauss",
    "Bernoulli": "bern ber bernouilli",
    "Binomial": "bin binom",
    "Poisson": "poiss pois poi po",
    "Gamma": "gam ga",
    "Beta": "bet be",
    "Exponential": "exp expo expon",
    "Geometric": "geom geo",
    "NegativeBinomial": "negbin nb nbin negbinom",
    "Hypergeometric": "hypergeom hyper hgeom",
    "Multinomial": "mult multinom",
    "Uniform": "u unif",
    "ChiSquared": "chi chisq chisquare",
    "StudentT": "t student",
    "FisherF": "f",
    "LogNormal": "lognorm ln",
    "InverseGaussian": "wald",
}
# The families, by every spelling in lower case.
FAMILY_NAMES = MappingProxyType(
    {name.lower(): name for name in (*FAMILIES, "Population")}
    | {short: name for name, listed in _SHORT.items() for short in listed.split()}
)
KEYWORDS = ("size", "mean", "variance", "moments", "rate", "scale", "sd", "shape", "noncentrality")
# The families that take other laws as arguments.
COMPOSITE = ("Truncated", "Mixture")
# How many cumulants a list that ends in dots names.
MAX_CUMULANTS = 8


def law_named(name: str, arguments: list[Basic], keywords: Mapping[str, Any] = MappingProxyType({})) -> Law:
    family = FAMILY_NAMES.get(name.lower(), "")
    if family not in FAMILIES:
        raise InvalidQuestion(f"unknown family {name}")
    try:
        return FAMILIES[family](*arguments, **keywords)
    except TypeError:
        raise InvalidQuestion(f"these are not the arguments of {family}") from None


def law_call(node: Node) -> Call:
    """A law as a call, also where it is written chi^2_k, t_k or U[0, 1]."""
    node = bare(node)
    if node.kind == "juxtaposed" and len(node.children) == 2 and node.children[1].kind == "group":
        node = spanning("call", *node.children)
    head = node.children[0] if node.kind == "power" else node
    if head.kind == "subscript" and core_of(head).is_name("chi", "t", "F"):
        node = spanning("call", head.children[0], spanning("group", head.children[1], text="()"))
    call = call_of(node) if node.kind == "call" else None
    if call is None:
        name = name_of(node)
        if name is None or name.letter.lower() in FAMILY_NAMES:
            raise mistake(node, "a law with its parameters is needed here, such as Normal(0, 1)")
    name = call.name if call else name
    if call is None or call.name.letter.lower() not in FAMILY_NAMES:
        hint = nearest(name.letter, set(FAMILY_NAMES.values())) if name else ""
        raise mistake(name.node if name else node, f"unknown family {name and name.letter}", hint)
    return call


def family_of(call: Call) -> str:
    return FAMILY_NAMES[call.name.letter.lower()]


def law_of_node(node: Node, build: Builder, letter: str | tuple[str, ...] = "x", conditional: bool = False) -> Law:
    """The law that `node` states. A density may be in the sample's own `letter`, or a joint one in several.

    A `conditional` law may have random variables in its parameters.
    """
    call = law_call(node)
    if call.given:
        raise mistake(call.given[0], "the parameters of a law are parted by commas")
    with placed(node), build.gathering(), build.spreading(None):
        law = _law(call, letter, build) if isinstance(letter, str) else _joint_law(call, letter, build)
    if is_random(law) and (not conditional or has_quantity(law)):
        raise mistake(node, "the parameters of this law cannot be random")
    return law


def _law(call: Call, letter: str, build: Builder) -> Law:
    family, listing = family_of(call), joined("list", call.arguments)
    if family == "Population":
        return _population(listing, build)
    if family == "Mass" and all(item.kind == "pair" for item in call.arguments):
        return MassTable(*_table(listing, build))
    if family in ("Mass", "Density"):
        return _formula(family, call.arguments, letter, build)
    if family in COMPOSITE:
        return (_truncated if family == "Truncated" else _mixture)(call, letter, build)
    if family == "Cumulants" and call.arguments[-1].kind == "dots":
        return _with_further_cumulants(joined("list", call.arguments[:-1]), build)
    if family in ("Normal", "Moments") and bare(call.arguments[0]).kind == "list":
        return law_named(family, [_rows(argument, build) for argument in call.arguments])
    return law_named(family, *parameters(listing, build))


def _joint_law(call: Call, letters: tuple[str, ...], build: Builder) -> Law:
    """A density in the small letters of the components, or else in x, y and z. Other laws need no letters."""
    if family_of(call) not in ("Density", "Mass") or all(item.kind == "pair" for item in call.arguments):
        return _law(call, letters[0], build)
    written = {name.spelling for part in call.node.walk() if (name := name_of(part))}
    own = tuple(spelling[0].lower() + spelling[1:] for spelling in letters)
    names = next((names for names in (own, tuple("xyz"[: len(own)]), letters) if set(names) <= written), None)
    if names is None:
        raise mistake(call.node, f"a joint law and its region are written in {' and '.join(own)}")
    formula, *support = call.arguments
    if family_of(call) == "Mass":
        masses = {cell: unfold(build.scalar(formula)) for cell in regions.cells(support or [formula], names, build)}
        if not masses:
            raise mistake(call.node, "no values meet these conditions")
        return MassTable([Tuple(*cell) for cell in masses], list(masses.values()))
    support = regions.conditions_on_each(support)
    with build.binding({name: Symbol(name) for name in names}):
        body = unfold(build.scalar(formula))
        region = unfold(build.event(joined("list", support))) if support else S.true
    return Density(body, region, variable=tuple(map(Symbol, names)))


def _rows(node: Node, build: Builder) -> Basic:
    """A list of means, or the rows of a covariance matrix, as they are written out or by a name."""
    if bare(node).kind == "list":
        return Tuple(*(_rows(item, build) for item in items_of(bare(node))))
    value = unfold(build(node))
    if isinstance(value, Values):
        return Tuple(*value)
    return Tuple(*(Tuple(*row) for row in value.tolist())) if isinstance(value, MatrixBase) else value


def _truncated(call: Call, letter: str, build: Builder) -> Law:
    if len(call.arguments) != 3:
        raise mistake(call.node, "write Truncated(F, a, b)", "an end may be oo or -oo")
    law, *ends = call.arguments
    return Truncated(_law(law_call(law), letter, build), *(unfold(build.scalar(end)) for end in ends))


def _mixture(call: Call, letter: str, build: Builder) -> Law:
    def component(node: Node) -> Basic:
        is_law = any(part.kind == "name" and part.text.lower() in FAMILY_NAMES for part in node.walk())
        return _law(law_call(node), letter, build) if is_law else unfold(build.scalar(node))

    if not all(item.kind == "pair" for item in call.arguments):
        raise mistake(call.node, "each law of a mixture follows its weight", "write: Mixture(w: F, 1 - w: G)")
    return Mixture([(unfold(build.scalar(item.children[0])), component(item.children[1])) for item in call.arguments])


def _with_further_cumulants(listing: Node, build: Builder) -> Law:
    """Cumulants(kappa_1, kappa_2, ...) goes on with kappa_3 and so on."""
    stated, _ = parameters(listing, build)
    stem, _, order = getattr(stated[-1], "name", "").rpartition("_") if stated else ("", "", "")
    if order != str(len(stated)):
        raise mistake(listing, "the dots must follow a numbered cumulant", "write: Cumulants(kappa_1, kappa_2, ...)")
    return Cumulants(*stated, *(Symbol(f"{stem}_{k + 1}") for k in range(len(stated), MAX_CUMULANTS)))


def parameters(listing: Node, build: Builder) -> tuple[list[Basic], dict[str, Basic]]:
    """The plain arguments, and those that are given by keyword."""
    plain, keywords = [], {}
    for item in items_of(listing):
        if item.kind == "relation" and item.text == "=" and item.children[0].kind == "name":
            keyword = item.children[0].text.lower()
            if keyword in keywords:
                raise mistake(item, f"{keyword} is given twice")
            keywords[keyword] = unfold(build(item.children[1]))
        else:
            plain.append(item)
    values = ellipses.listed(joined("list", plain), build) if plain else []
    if len(values) == 2 and isinstance(values[1], Tuple):
        values = [values[0], *values[1]]
    if not all(isinstance(value, Expr) for value in values):
        raise mistake(listing, "the parameters of a law must be numbers or formulas")
    return [unfold(value) for value in values], keywords


def _table(listing: Node, build: Builder) -> tuple[list[Basic], list[Basic]]:
    """The values, or rows of values, before the colons, and the weights after them."""
    pairs = [pair.children for pair in items_of(listing)]
    return [_value_or_row(value, build) for value, _ in pairs], [unfold(build.scalar(weight)) for _, weight in pairs]


def _value_or_row(node: Node, build: Builder) -> Basic:
    return unfold(build(node) if bare(node).kind == "list" else build.scalar(node))


def _population(listing: Node, build: Builder) -> Law:
    if listing.is_group("()", "[]", "{}", "set") and listing.children[0].kind in ("list", "literal"):
        listing = listing.children[0]
    items = items_of(listing)
    if isinstance(listing.value, Values):
        return Population(listing.value)
    if isinstance(listing.value, Tuple):
        return Population(list(zip(*listing.value, strict=True)))
    name = name_of(listing)
    sequence = build.scope.sequence(name) if name and name.subscript is None else None
    if sequence is not None:
        label = label_of(sequence.term)
        return Population(label.values if isinstance(label, Listed) else sequence.map(unfold))
    if all(item.kind == "pair" for item in items):
        values, counts = _table(listing, build)
        return (JointPopulation if isinstance(values[0], Tuple) else ListedPopulation)(values, counts)
    if any(bare(item).kind == "list" for item in items):
        return JointPopulation([_value_or_row(item, build) for item in items], [1] * len(items))
    return _population_of_values(listing, build)


def _population_of_values(listing: Node, build: Builder) -> Law:
    items = items_of(listing)
    if run := ellipses.run_of(items, build):
        return Run(run[0], run[2], run[1])
    if any(item.kind == "dots" for item in items) and (terms := ellipses.sequence_of(listing, build)) is not None:
        separate = terms.size.is_Integer and not terms.term.has(Indexed)
        return _described_population(listing, build) if separate else Population(terms.map(unfold))
    return _described_population(listing, build)


def _described_population(listing: Node, build: Builder) -> Law:
    members, keywords = parameters(listing, build)
    if unknown := set(keywords) - {"size", "mean", "variance", "moments"}:
        raise mistake(listing, f"a population has no {unknown.pop()}", "give its size, mean and variance")
    if "moments" in keywords and not isinstance(keywords["moments"], Tuple):
        keywords["moments"] = Tuple(keywords["moments"])
    if not all(isinstance(value, Expr) for key, value in keywords.items() if key != "moments"):
        raise mistake(listing, "the size, the mean and the variance are single values")
    return Population(members or None, **keywords)


def _variable_of(formula: Node, support: list[Node], letter: str) -> Symbol:
    """The letter that a density or a mass function is written in."""
    written = {node.text for part in support or [formula] for node in _unsubscripted(part)}
    choices = [name for name in (letter.lower(), "x", letter) if name in written]
    if support and support[0].kind == "relation" and support[0].children[-2].is_name(*choices):
        choices = [support[0].children[-2].text]
    elif support and support[0].kind == "relation" and support[0].text in ("=", "in"):
        choices = [name.spelling] if (name := name_of(support[0].children[0])) else []
    if not choices and support:
        raise mistake(support[0], f"the support must be a range of x or of {letter.lower()}")
    return Symbol(choices[0] if choices else "x")


def _formula(family: str, arguments: tuple[Node, ...], letter: str, build: Builder) -> Law:
    formula, *support = arguments
    x = _variable_of(formula, support, letter)
    with build.binding({x.name: x}):
        body = unfold(build.scalar(formula))
        if family == "Mass" and not support:
            raise mistake(formula, "a mass function needs its values", "add them, as in x = 0, 1, ...")
        if family == "Mass" and _lists_values(support[0]):
            return _mass_on(body, x, support, build)
        condition = unfold(build.event(joined("list", support))) if support else S.true
    # The values of a mass function are whole without saying so.
    condition = condition.xreplace({Whole(x): S.true}) if family == "Mass" else condition
    if x not in free_names(Tuple(body, condition)):
        raise mistake(formula, f"neither the formula nor its support has {x} in it")
    return (Mass if family == "Mass" else Density)(body, condition, variable=x)


def _lists_values(first: Node) -> bool:
    """Whether a support begins x = 0, 1 or x in {0, 1}. In x in N or x in [0, 5] a set follows, and no value."""
    if first.kind != "relation":
        return False
    return first.text == "=" or (first.text == "in" and first.children[1].is_group("set", "{}"))


def _unsubscripted(node: Node) -> list[Node]:
    if node.kind == "subscript":
        return []
    return [node] if node.kind == "name" else [name for child in node.children for name in _unsubscripted(child)]


def _mass_on(body: Expr, x: Symbol, support: list[Node], build: Builder) -> Law:
    first = support[0].children[1]
    items = items_of(first.children[0]) if first.is_group("set", "{}") else (first, *support[1:])
    run = ellipses.run_of(items, build)
    if run is not None and run[1] == 1:
        return Mass(body, Tuple(x, run[0], run[2]))
    values = [unfold(value) for value in ellipses.listed(joined("list", items), build)]
    if all(value.is_Integer for value in values) and values == list(range(values[0], values[0] + len(values))):
        return Mass(body, Tuple(x, values[0], values[-1]))
    if not all(isinstance(value, Expr) for value in values):
        raise mistake(support[0], "give either a list of values or conditions on them, but not both")
    return MassTable(values, [substitute(body, {x: value}) for value in values])
