"""prior p ~ law, for one parameter or several, and perhaps given others."""

from sympy import Basic, S, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.model.law import Law
from symest.model.priors import Dirichlet, Flat, Jeffreys, Proportional
from symest.model.quantities import components
from symest.model.variables import unfold
from symest.notation.formulas import ellipses
from symest.notation.formulas.builder import Builder, placed
from symest.notation.formulas.functions import call_of
from symest.notation.formulas.laws import law_of_node
from symest.notation.syntax.tree import Node, bare, items_of, joined, mistake


def priors_of(heads: Node, law: Node, build: Builder) -> dict[Basic, Law]:
    """The priors that one line states. A joint one is listed under the Tuple of its parameters."""
    heads, *given = items_of(heads, "given")
    names = _parameters(heads, build)
    joint = _joint(law, names, build) if len(names) > 1 else None
    priors = {Tuple(*names): joint} if joint is not None else {name: _single(law, name, build) for name in names}
    for key, prior in priors.items():
        if own := [name for name in components(key) if name in free_names(prior)]:
            raise mistake(law, f"the prior of {own[0]} cannot depend on {own[0]}")
    if any(set(_parameters(part, build)) & set(names) for part in given):
        raise mistake(given[0], "a parameter cannot be given itself")
    return priors


def _parameters(node: Node, build: Builder) -> list[Symbol]:
    names = list(ellipses.listed(bare(node), build))
    if not all(type(name) is Symbol for name in names) or len(set(names)) < len(names):
        raise mistake(node, "a prior is for a parameter, given by its name")
    return names


def _named(law: Node) -> tuple[str, tuple[Node, ...]]:
    """The name of the law in lower case, and its arguments."""
    law = bare(law)
    if law.kind == "name":
        return law.text.lower(), ()
    call = call_of(law) if law.kind == "call" else None
    return (call.name.letter.lower(), call.arguments) if call else ("", ())


def _joint(law: Node, names: list[Symbol], build: Builder) -> Law | None:
    """The joint prior; None where each parameter has the law by itself."""
    family, arguments = _named(law)
    if family == "jeffreys" and not arguments:
        return Jeffreys()
    if family == "proportional":
        raise mistake(law, "Proportional is for one parameter", "give each its own line; a formula may hold the others")
    if family not in ("dirichlet", "dir"):
        return None
    weights = [unfold(weight) for weight in ellipses.listed(joined("list", arguments), build)] if arguments else []
    if len(weights) != len(names):
        raise mistake(law, f"Dirichlet needs a weight for each of the {len(names)} parameters")
    with placed(law):
        return Dirichlet(*weights)


def _single(law: Node, name: Symbol, build: Builder) -> Law:
    family, arguments = _named(law)
    if family in ("flat", "jeffreys"):
        if arguments:
            raise mistake(law, f"{family.title()} takes no arguments", "restrict the parameter with assume")
        return Flat() if family == "flat" else Jeffreys()
    if family in ("dirichlet", "dir"):
        raise mistake(law, "Dirichlet is for several parameters", "write: prior p_1, p_2, p_3 ~ Dirichlet(a, b, c)")
    if family != "proportional":
        return law_of_node(law, build, name.name)
    if not arguments:
        raise mistake(law, "Proportional needs a formula", f"write: Proportional(1/{name}, {name} > 0)")
    formula, *support = arguments
    with placed(law), build.gathering():
        region = unfold(build.event(joined("list", support))) if support else S.true
        return Proportional(unfold(build.scalar(formula)), region, name)
