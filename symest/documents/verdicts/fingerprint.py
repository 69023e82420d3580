"""A text that is the same for two derivations only if they must get the same verdicts."""

import hashlib
from functools import lru_cache

from symest.documents.context.statements import Statement
from symest.documents.context.usage import Usage
from symest.documents.meaning.resolution import Background

MAX_DIGESTS_KEPT = 4096


def fingerprint(formulas: tuple, background: Background) -> str | None:
    """The digest of the formulas and of all that was said before them. None if an annotation may bring in data."""
    if background.knowledge.problem:
        return None
    groups = background.knowledge, background.earlier, background.forthcoming, background.supposed
    said = [[*map(_of_statement, group)] for group in groups]
    return _digest((formulas, background.here, said, _of_usage(background.usage)))


@lru_cache(MAX_DIGESTS_KEPT)
def _of_statement(statement: Statement) -> str:
    return _digest(statement)


@lru_cache(1)
def _of_usage(usage: Usage) -> str:
    return _digest([sorted(map(repr, each)) if isinstance(each, set) else each for each in vars(usage).values()])


def _digest(value: object) -> str:
    return hashlib.sha256(ascii(value).encode()).hexdigest()
