"""The law that the notation knows, for each way in which authors write one after a ~."""

from symest.documents.trees import applied, called, letter, relation, rewritten
from symest.notation import Node
from symest.notation.formulas.laws import FAMILY_NAMES
from symest.notation.syntax.tree import bare, core_of, items_of, joined, name_of, spell

# The keyword, if any, of the last parameter of a family whose parameters are labelled with these letters.
_LABELLED = {
    ("Normal", "mu sigma"): "sd",
    ("Normal", "mu sigma^2"): "variance",
    ("Exponential", "lambda"): "",
    **{("Binomial", f"n {chance}"): "" for chance in ("p", "pi", "theta")},
    **{("Bernoulli", chance): "" for chance in ("p", "pi", "theta")},
    **{("Poisson", mean): "" for mean in ("lambda", "mu")},
    **{(family, labels): "" for family in ("Beta", "Uniform") for labels in ("a b", "alpha beta")},
}
_IN_SCRIPT = {"P": "Poisson", "E": "Exponential"}


def usual_law(law: Node) -> Node:
    """The law with the name and the parameters that the notation takes."""
    return _without_labels(_with_known_family(_with_plain_arguments(_with_family(law))))


def law_of_iid_draws(law: Node) -> Node | None:
    """The F of "iid F" or "F iid", and the normal law of NID(0, 1). None if the draws are not said to be i.i.d."""
    factors = items_of(law, "juxtaposed")
    others = [factor for factor in factors if spell(factor).lower() != "iid"]
    if others and len(others) < len(factors) and _with_family(joined("juxtaposed", others)).kind != "juxtaposed":
        return joined("juxtaposed", others)
    call = called(_with_family(law))
    return applied("N", *call.arguments) if call and call.name.letter in ("NID", "IIN", "NIID", "IIDN") else None


def _with_plain_arguments(law: Node) -> Node:
    """The law with a list of parameters, for N(x | m, v), N(m; v), U([a, b]) and U with [a, b] as its subscript."""
    name, call = name_of(law), called(law)
    if name and name.letter == "U" and name.subscript and len(ends := items_of(bare(name.subscript))) == 2:
        return applied("Uniform", *ends)
    if call is None or call.name.subscript or call.power:
        return law
    family, parts = FAMILY_NAMES.get(call.name.letter.lower()), bare(law.children[1])
    if family == "Uniform" and len(items_of(parts)) == 2:
        return applied(family, *parts.children)
    if family != "Normal" or parts.kind != "given" or len(parts.children) != 2:
        return law
    first, rest = parts.children
    parameters = items_of(rest) if rest.kind == "list" else (first, rest) if parts.text == ";" else ()
    return applied("N", *parameters) if parameters else law


def _with_known_family(law: Node) -> Node:
    """The law with its family's name, for a script letter, an MVN, or a B whose parameters show it to be binomial."""
    core = name_of(core_of(law))
    if core and (core.letter, core.font) == ("X", "script") and law.kind == "power":
        return rewritten(law, {core_of(law): letter("chi")}.get)
    call = called(law)
    if call is None or call.given:
        return law
    name, arguments = call.name, call.arguments
    is_rate = len(arguments) == 1 and (arguments[0].is_name("lambda", "mu") or arguments[0].kind == "number")
    if name.font == "script" and name.letter in _IN_SCRIPT and is_rate:
        return applied(_IN_SCRIPT[name.letter], *arguments)
    is_count = len(arguments) == 2 and (arguments[0].is_name("n", "N") or arguments[1].is_name("p", "pi"))
    if name.letter in ("B", "b") and is_count:
        return applied("Binomial", *arguments)
    return applied("N", *arguments) if name.letter == "MVN" and len(arguments) == 2 else law


def _with_family(law: Node) -> Node:
    """The law with its family as one name. One that is typed in italics comes as a run of letters."""
    factors = items_of(law, "juxtaposed")
    call = called(factors[-1])
    if len(factors) < 2 or call is None or any(factor.kind != "name" for factor in factors[:-1]):
        return law
    word = "".join(factor.text for factor in factors[:-1]) + call.name.letter
    return Node("call", (letter(word), factors[-1].children[1]), "", law.start, law.end)


def _without_labels(law: Node) -> Node:
    """N(mu = 1, sigma = 2) or Binomial(n = 5, p = 0.1), with its parameters as the notation takes them."""
    call = called(law)
    family = FAMILY_NAMES.get(call.name.letter.lower(), "") if call else ""
    if call is None or not all((part.kind, part.text) == ("relation", "=") for part in call.arguments):
        return law
    labels = " ".join(spell(part.children[0]) for part in call.arguments)
    if (keyword := _LABELLED.get((family, labels))) is None:
        return law
    *others, last = (part.children[-1] for part in call.arguments)
    return applied(family, *others, relation(letter(keyword), "=", last) if keyword else last)
