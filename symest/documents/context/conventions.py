"""Meanings that the subject gives to names and to families, where the text gives none."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import replace

from symest.documents.context import letters
from symest.documents.context.knowledge import Knowledge
from symest.documents.context.statements import (
    Distance,
    Meaning,
    Residual,
    Shape,
    Source,
    StatedLaw,
    Theme,
    Unread,
    meaning_of_term,
)
from symest.documents.context.usage import Usage
from symest.documents.trees import (
    applied,
    general_term,
    is_term,
    letter,
    moment_call,
    names_in,
    parameter_name,
    squared_name,
    subscript_letters,
    subscript_parts,
    template,
)
from symest.errors import InputError
from symest.notation.formulas.laws import family_of, law_call
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import Name, Node, bare, name_of

_PRODUCTS = r"\sum_{i=1}^n (x_i - \bar x)(y_i - \bar y)"
_SQUARES = r"\sum_{i=1}^n (x_i - \bar x)^2"
_CORRELATION = rf"\frac{{{_PRODUCTS}}}{{\sqrt{{{_SQUARES}}} \sqrt{{{_SQUARES.replace('x', 'y')}}}}}"
_SUMS_OF_SQUARES = {
    **dict.fromkeys(["TSS", "SST", "SSTO"], r"\sum_{i=1}^n (y_i - \bar y)^2"),
    "RSS": r"\sum_{i=1}^n (y_i - \hat y_i)^2",
    "ESS": r"\sum_{i=1}^n (\hat y_i - \bar y)^2",
}
_FITS = [({"betahat_0", "betahat_1", "x"}, r"\hat\beta_0 + \hat\beta_1 x_i"), ({"betahat", "X"}, r"X \hat\beta")]
_OF_A_LINE = (
    rf"\hat\beta_1 = \frac{{{_PRODUCTS}}}{{{_SQUARES}}}",
    r"\hat\beta_0 = \bar y - \hat\beta_1 \bar x",
    rf"b_1 = \frac{{{_PRODUCTS}}}{{{_SQUARES}}}",
    r"b_0 = \bar y - b_1 \bar x",
)
_OF_A_DESIGN = (r"\hat\beta = (X^T X)^{-1} X^T y",)
# Letters that are usual for the second parameter. Some books put that one first.
_SECOND_PARAMETERS = {"Binomial": ("p", "pi", "theta"), "Gamma": ("lambda", "beta", "theta")}
# Textbooks do not agree on the parameters of these, so no step is refuted on the strength of ours.
_UNSETTLED_FAMILIES = (
    "NegativeBinomial",
    "Weibull",
    "Pareto",
    "Hypergeometric",
    "Laplace",
    "Logistic",
    "InverseGaussian",
)


def sample_statistic(name: Name, knowledge: Knowledge, series: Callable[[str], str | None]) -> Meaning | None:
    """The meaning of S_xx, s_xy, s^2 or r_xy. `series(letter)` is the sequence that a letter of the subscript names."""
    label = "".join(subscript_letters(name))
    if name.accents or name.letter not in ("S", "s", "SS", "r") or not re.fullmatch("[t-zT-Z]{0,2}|n", label):
        return None
    sequences = [series(part) for part in (label if label not in ("", "n") else "*")]
    if None in sequences or (name.letter in ("SS", "r") and len(label) < 2) or (name.subscript and not label):
        return None
    parts = {"x": letter(sequences[0] or ""), "y": letter(sequences[-1] or "")}
    divisor = "n" if knowledge.chosen("divisor") else "(n - 1)"
    if len(label) < 2:
        body = template(rf"\frac{{{_SQUARES}}}{{{divisor}}}", **parts)
        return Meaning(template("s^2", s=name.node), body, origin="divisor")
    if name.letter == "s":
        return Meaning(name.node, template(rf"\frac{{{_PRODUCTS}}}{{{divisor}}}", **parts), origin="divisor")
    return Meaning(name.node, template(_CORRELATION if name.letter == "r" else _PRODUCTS, **parts), origin="custom")


def moment_of_data(call: Call, knowledge: Knowledge) -> Meaning:
    """The meaning of var(x), sd(x), cov(x, y) or cor(x, y), where x and y are data."""
    divisor = "n" if knowledge.chosen("divisor") else "(n - 1)"
    covariance = rf"\frac{{{_PRODUCTS}}}{{{divisor}}}"
    formula = {"SD": rf"\sqrt{{{covariance}}}", "Corr": _CORRELATION}.get(call.name.letter, covariance)
    return Meaning(call.node, template(formula, x=call.arguments[0], y=call.arguments[-1]), origin="divisor")


def named_moment(name: Name, variable: Callable[[Node], Node | None]) -> Meaning | None:
    """The meaning of mu_X, sigma_X, sigma_XY or rho_XY. `variable(part)` is what a part of the subscript names."""
    if name.accents or name.subscript is None:
        return None
    parts = [variable(part) for part in subscript_parts(name)]
    formula = letters.MOMENTS.get((name.letter, len(parts)))
    if formula is None or not all(part and names_in(part) for part in parts):
        return None
    body = template(formula, **{key: part for key, part in zip("XY", parts, strict=False) if part})
    return Meaning(name.node, body, origin="custom")


def regression_meaning(name: Name, knowledge: Knowledge, spellings: Collection[str]) -> Meaning | None:
    """The meaning of a fitted value, a residual or a sum of their squares, in a text that has a response y or Y."""
    stems = {spelling.partition("_")[0] for spelling in spellings}
    response = next((text for text in letters.RESPONSES if text in stems), None)
    term = name.subscript is not None
    if response is None or (term and not is_term(name)):
        return None
    if name.spelling in _SUMS_OF_SQUARES:
        body = _SUMS_OF_SQUARES[name.spelling]
    elif name.stem in letters.RESIDUALS or knowledge.get(Residual, name.stem):
        body = r"y_i - \hat y_i" if term else r"y - \hat y"
    elif name.stem == f"{response}hat":
        body = next((fit for needed, fit in _FITS if needed <= {*spellings, *stems} and ("_i" in fit) == term), "")
    else:
        return None
    head = general_term(name) if term else name
    return meaning_of_term(head, template(body, y=letter(response)), origin="custom") if body else None


def standard_normal_law(name: Name, knowledge: Knowledge, trees: Sequence[Node]) -> StatedLaw | None:
    """The law of the Z of P(Z < 1.96), in a text that speaks of the standard normal and gives Z no other law."""
    if name.spelling != "Z" or not knowledge.get(Theme, "standard normal"):
        return None
    calls = [call for tree in trees for node in tree.walk() if (call := moment_call(node)) and name in names_in(node)]
    is_alone = all(call.name.letter == "P" and names_in(call.node) == (name,) for call in calls)
    said = [each.words for each in knowledge.every(Unread) if each.subject == name.spelling]
    is_described = any(knowledge.about(kind, name) for kind in (StatedLaw, Shape)) or any(
        not re.search(r"standard|z-", words) for words in said
    )
    return StatedLaw(name, template("N(0, 1)")) if calls and is_alone and not is_described else None


def least_squares_estimates(
    knowledge: Knowledge, here: Source, names: Collection[str], usage: Usage
) -> tuple[Meaning, ...]:
    """The formulas of the undefined coefficients among the `names`, where the text speaks of ordinary least squares.

    `usage` is that of the whole passage.
    """
    ordinary, spellings = _latest("least squares", "other regression", knowledge, here), usage.spellings
    if ordinary is None:
        return ()
    stems = {spelling.partition("_")[0] for spelling in (*names, *spellings)}
    parts = {text: letter(text if text in stems else text.upper()) for text in "xy"}
    coefficients = {spelling for spelling in (*names, *spellings) if re.match(r"(beta(hat)?|b)_", spelling)}
    is_simple = all(spelling[-2:] in ("_0", "_1") for spelling in coefficients)
    is_simple &= all(map(_is_usual_line, usage.linear_models))
    if knowledge.get(Theme, "several regressors"):
        is_simple &= bool(usage.linear_models or _latest("simple regression", "several regressors", knowledge, here))
    formulas = [template(text, **parts).children for text in (_OF_A_LINE if is_simple else ()) + _OF_A_DESIGN]
    meanings = [
        Meaning(head, body, origin="custom", source=replace(here, line=ordinary.line)) for head, body in formulas
    ]
    described = {each.subject for each in knowledge.every(Unread) if not re.search("ols|least", each.words)}
    new = tuple(each for each in meanings if not knowledge.meaning(each.name) and each.name.spelling not in described)
    return new if any(each.name.spelling in names for each in new) else ()


def _is_usual_line(model: Node) -> bool:
    """Whether the equation has y on its left, and opens its right side with beta_0 + beta_1 x."""
    left, terms = model.children[0], model.children[1].children
    if not {"beta_0", "beta_1"} <= {name.spelling for name in names_in(model.children[1])}:
        return True
    factors = [name_of(factor) for factor in terms[1].children] if terms[1].kind in ("juxtaposed", "product") else []
    slope = sorted(name.letter.lower() if name else "" for name in factors)
    response, intercept = name_of(left), name_of(terms[0])
    is_response = moment_call(left) or (response and response.letter in (*letters.RESPONSES, "mu"))
    return bool(is_response and intercept and intercept.spelling == "beta_0" and slope == ["beta", "x"])


def _latest(theme: str, rival: str, knowledge: Knowledge, here: Source) -> Theme | None:
    """Where the text last spoke of the theme, unless it has spoken of its rival since, or in this passage."""
    spoken, other = knowledge.get(Theme, theme), knowledge.get(Theme, rival)
    if spoken is None or other is None:
        return spoken
    is_past = other.source.distance(here) is Distance.DOCUMENT and other.source.sentence < spoken.source.sentence
    return spoken if is_past else None


def readings_of_law(stated: StatedLaw) -> list[Node]:
    """The law in the terms of the notation. Where textbooks differ and the text does not say, the likelier is first."""
    try:
        call = law_call(stated.law)
    except InputError:
        return []
    family, arguments = family_of(call), call.arguments
    if any(argument.kind == "relation" for argument in arguments) or family in ("Density", "Mass"):
        return [stated.law]
    if (family, len(arguments)) in (("Exponential", 1), ("Gamma", 2)):
        keywords = [Node("relation", (letter(word), arguments[-1]), "=") for word in _rate_or_scale(stated, arguments)]
        return [applied(family, *arguments[:-1], keyword) for keyword in keywords]
    if family == "Geometric" and len(arguments) == 1:
        support = template(r"x = 0, 1, \ldots").children
        failures = applied("Mass", template("(1 - p)^x p", p=arguments[0]), *support)
        if "failures" in stated.hints:
            return [failures]
        return [stated.law] if "trials" in stated.hints else [stated.law, failures]
    if family in ("Normal", "LogNormal") and len(arguments) == 2:
        return _by_spread(stated, family, arguments)
    if family == "Uniform" and len(arguments) == 2 and stated.hints & {"discrete", "integers"}:
        return [applied("DiscreteUniform", *arguments)]
    return [] if family in ("InverseGaussian", "Multinomial") else [stated.law]


def _rate_or_scale(stated: StatedLaw, arguments: tuple[Node, ...]) -> list[str]:
    last = parameter_name(arguments[-1])
    if "rate" in stated.hints:
        return ["rate"]
    if stated.hints & {"mean", "with mean", "scale"}:
        return ["scale"]
    return ["scale", "rate"] if last and last.letter in letters.SCALES else ["rate", "scale"]


def has_rival_parameters(stated: StatedLaw, family: str) -> bool:
    """Whether the text may mean other parameters than ours: its words say so, or its letters are in another order."""
    if family in _UNSETTLED_FAMILIES or any(hint.startswith(("parametri", "parameteri")) for hint in stated.hints):
        return True
    names = [name.letter if (name := parameter_name(each)) else "" for each in law_call(stated.law).arguments]
    if family == "Laplace":
        return "lambda" in names or "rate" in stated.hints
    if family == "Rayleigh":
        return names != ["sigma"]
    return family in _SECOND_PARAMETERS and names[0] in _SECOND_PARAMETERS[family]


def _by_spread(stated: StatedLaw, family: str, arguments: tuple[Node, ...]) -> list[Node]:
    """The law with its second parameter as a variance, a standard deviation or a precision."""
    mean, spread = arguments
    if "variance" in stated.hints or squared_name(bare(spread)):
        return [stated.law]
    as_deviation, name = applied(family, mean, template("s^2", s=spread)), parameter_name(spread)
    if "precision" in stated.hints and (name or spread.kind == "number"):
        return [applied(family, mean, template("1/s", s=spread)), stated.law]
    if name and name.letter in letters.POSITIVE:
        return [as_deviation, stated.law]
    return [stated.law, as_deviation] if spread.kind == "number" and spread.text != "1" else [stated.law]
