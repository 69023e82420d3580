"""The lines of an argument that something is not negative."""

from collections.abc import Iterable, Mapping
from typing import Literal, NamedTuple

from sympy import Basic, Expr, S
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import readable_indices, substitute
from symest.frozen import frozen


class CertificateLine(NamedTuple):
    """`left relation right`. With no `left` it continues from the line before. A definition names its right side."""

    left: Basic | None
    relation: Literal["=", ">=", ">", "<="]
    right: Basic
    reason: str = ""
    role: Literal["claim", "definition"] = "claim"

    def substituted(self, images: Mapping[Basic, Basic]) -> "CertificateLine":
        left = None if self.left is None else substitute(self.left, images)
        return self._replace(left=left, right=substitute(self.right, images))


@frozen
class Certificate:
    """`conditions` are the inverses that were taken to exist."""

    lines: tuple[CertificateLine, ...]
    conditions: tuple[Boolean, ...] = ()

    @classmethod
    def of(cls, lines: Iterable[CertificateLine], conditions: tuple[Boolean, ...] = ()) -> "Certificate":
        def readable(line: CertificateLine) -> CertificateLine:
            left = None if line.left is None else readable_indices(line.left)
            return line._replace(left=left, right=readable_indices(line.right))

        return cls(tuple(map(readable, lines)), conditions)


def concluded(start: Expr, through: Expr, how: str, why: str, strict: bool = False) -> list[CertificateLine]:
    """The lines `start` = `through` >= 0, with their reasons.

    >>> [line[:3] for line in concluded(p**2 - 2 * p + 1, (p - 1) ** 2, "factorising", "a square")]
    [(p**2 - 2*p + 1, '=', (p - 1)**2), (None, '>=', 0)]
    """
    rewritten = [] if through == start else [CertificateLine(start, "=", through, how)]
    return [*rewritten, CertificateLine(None if rewritten else start, ">" if strict else ">=", S.Zero, why)]
