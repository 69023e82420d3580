"""prove T sufficient for theta, and the other qualities of a statistic."""

from dataclasses import replace

from sympy import Expr, S

from symest.model.qualities import OF_THE_MODEL, QUALITIES, HasQuality
from symest.model.quantities import components
from symest.notation.formulas.builder import Builder
from symest.notation.syntax.tokens import Token
from symest.notation.syntax.tree import Node, items_of, mistake, spanning
from symest.results.records import Claim

_SPELLINGS = {quality: quality for quality in QUALITIES} | {
    "minimally sufficient": "minimal sufficient",
    "jointly sufficient": "sufficient",
}


def with_quality(tokens: list[Token]) -> tuple[list[Token], tuple[str, ...]]:
    """The tokens of the statistic, and the qualities that are named after it, as in "T is complete and sufficient"."""
    qualities: list[str] = []
    while True:
        endings = ((count, " ".join(token.text.lower() for token in tokens[-count:])) for count in (2, 1))
        count, words = next(((count, words) for count, words in endings if words in _SPELLINGS), (0, ""))
        if not count:
            return tokens, tuple(qualities)
        qualities.insert(0, _SPELLINGS[words])
        tokens = tokens[:-count]
        if tokens and tokens[-1].text.lower() in ("is", "are", "and", ","):
            tokens = tokens[:-1]


def quality_claims(subject: Node, qualities: tuple[str, ...], target: Node | None, build: Builder) -> list[Claim]:
    """One claim for each quality. The parameters after a bar in the `target` are known."""
    if target is None:
        raise mistake(subject, "the parameter is missing", f"write: prove T {qualities[0]} for theta")
    statistic = build(subject)
    if not all(isinstance(part, Expr) and not part.is_Matrix for part in components(statistic)):
        raise mistake(subject, "a statistic is needed here, or several in brackets")
    abouts = (_model(target, build) if quality in OF_THE_MODEL else _target(target, build) for quality in qualities)
    return [Claim(HasQuality(statistic, *pair), S.true) for pair in zip(qualities, abouts, strict=True)]


def _model(target: Node, build: Builder) -> Expr:
    name = replace(target, kind="name", text="Sufficient", children=())
    return build(spanning("call", name, spanning("group", target, text="()")))


def _target(target: Node, build: Builder) -> Expr:
    return build(items_of(target, "given")[0])
