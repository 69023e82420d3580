"""Meanings that the subject gives to names and to families, where the text gives none."""

import re
from collections.abc import Callable, Collection

from symest.documents.context.knowledge import Knowledge, TextEntry, indexed_subject
from symest.documents.trees import (
    applied,
    general_term,
    is_term,
    letter,
    parameter_name,
    squared_name,
    subscript_letters,
    template,
)
from symest.errors import InputError
from symest.notation.formulas.laws import family_of, law_call
from symest.notation.syntax.tree import Name, Node, bare

_PRODUCTS = r"\sum_{i=1}^n (x_i - \bar x)(y_i - \bar y)"
_SQUARES = r"\sum_{i=1}^n (x_i - \bar x)^2"
_SUMS_OF_SQUARES = {
    **dict.fromkeys(["TSS", "SST", "SSTO"], r"\sum_{i=1}^n (y_i - \bar y)^2"),
    "RSS": r"\sum_{i=1}^n (y_i - \hat y_i)^2",
    "ESS": r"\sum_{i=1}^n (\hat y_i - \bar y)^2",
}
_FITS = [({"betahat_0", "betahat_1", "x_i"}, r"\hat\beta_0 + \hat\beta_1 x_i"), ({"betahat", "X"}, r"X \hat\beta")]
# Textbooks do not agree on the parameters of these, so no step is refuted on the strength of ours.
UNSETTLED_FAMILIES = (
    "NegativeBinomial",
    "Weibull",
    "Pareto",
    "Hypergeometric",
    "Laplace",
    "Logistic",
    "InverseGaussian",
)


def chosen(knowledge: Knowledge, subject: str) -> int:
    choice = knowledge.get("choice", subject)
    return choice.value if choice else 0


def conventional_meaning(name: Name, knowledge: Knowledge, series: Callable[[str], str | None]) -> TextEntry | None:
    """S_xx, s_xy, s^2 and r_xy. `series(letter)` is the sequence that a letter of the subscript stands for."""
    label = "".join(subscript_letters(name))
    if name.accents or name.letter not in ("S", "s", "SS", "r") or not re.fullmatch("[t-zT-Z]{0,2}|n", label):
        return None
    sequences = [series(part) for part in (label if label not in ("", "n") else "*")]
    if None in sequences or (name.letter in ("SS", "r") and len(label) < 2):
        return None
    parts = {"x": letter(sequences[0] or ""), "y": letter(sequences[-1] or "")}
    divisor = "n" if chosen(knowledge, "divisor") else "(n - 1)"
    detail = "" if name.letter == "r" or (name.letter != "s" and len(label) == 2) else "divisor"
    if len(label) < 2:
        head, body = template("s^2", s=name.node), rf"\frac{{{_SQUARES}}}{{{divisor}}}"
    elif name.letter == "r":
        head, body = name.node, rf"\frac{{{_PRODUCTS}}}{{\sqrt{{{_SQUARES}}} \sqrt{{{_SQUARES.replace('x', 'y')}}}}}"
    else:
        head, body = name.node, rf"\frac{{{_PRODUCTS}}}{{{divisor}}}" if detail else _PRODUCTS
    return TextEntry("meaning", name.spelling, (head, template(body, **parts)), detail, conventional=True)


def regression_meaning(name: Name, knowledge: Knowledge, spellings: Collection[str]) -> TextEntry | None:
    """Fitted values, residuals and the sums of their squares, in a text that has a response y or Y."""
    response = next((text for text in "yY" if {text, f"{text}_i"} & set(spellings)), None)
    role = knowledge.get("role", name.stem)
    term = name.subscript is not None
    if response is None or (term and not is_term(name)):
        return None
    if name.spelling in _SUMS_OF_SQUARES:
        body = _SUMS_OF_SQUARES[name.spelling]
    elif name.stem in ("epsilonhat", "uhat", "ehat") or (role and role.detail == "residual"):
        body = r"y_i - \hat y_i" if term else r"y - \hat y"
    elif name.stem == f"{response}hat":
        body = next((fit for needed, fit in _FITS if needed <= set(spellings) and ("_i" in fit) == term), "")
    else:
        return None
    head = general_term(name).node if term else name.node
    subject = indexed_subject(name) if term else name.spelling
    return (
        TextEntry("meaning", subject, (head, template(body, y=letter(response))), conventional=True) if body else None
    )


def readings_of_law(entry: TextEntry) -> list[Node]:
    """The law in the terms of the notation.

    Where textbooks differ and the text does not say, the likelier comes first.
    """
    written = entry.trees[1]
    try:
        call = law_call(written)
    except InputError:
        return []
    family, arguments = family_of(call), call.arguments
    if any(argument.kind == "relation" for argument in arguments) or family in ("Density", "Mass"):
        return [written]
    last = parameter_name(arguments[-1])
    if (family, len(arguments)) in (("Exponential", 1), ("Gamma", 2)):
        keywords = (
            ["rate", "scale"]
            if last is None or last.letter not in ("theta", "mu", "beta", "sigma")
            else ["scale", "rate"]
        )
        if "rate" in entry.detail or (last and last.letter == "lambda" and not re.search("mean|scale", entry.detail)):
            keywords = ["rate"]
        elif re.search("mean|scale", entry.detail):
            keywords = ["scale"]
        return [
            applied(family, *arguments[:-1], Node("relation", (letter(word), arguments[-1]), "=")) for word in keywords
        ]
    if family == "Geometric" and len(arguments) == 1:
        support = template(r"x = 0, 1, \ldots").children
        return [written, applied("Mass", template("(1 - p)^x p", p=arguments[0]), *support)]
    if (
        family == "Normal"
        and len(arguments) == 2
        and "variance" not in entry.detail
        and not squared_name(bare(arguments[1]))
    ):
        as_deviation = applied(family, arguments[0], template("s^2", s=arguments[1]))
        if last and last.letter == "sigma":
            return [as_deviation, written]
        return [written, as_deviation] if arguments[1].kind == "number" and arguments[1].text != "1" else [written]
    if family == "Uniform" and len(arguments) == 2 and "discrete" in entry.detail:
        return [applied("DiscreteUniform", *arguments)]
    return [] if family in ("InverseGaussian", "Multinomial") else [written]
