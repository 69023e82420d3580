"""A null hypothesis, which is a fact only in a sentence that works under it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from symest.documents.context import declarations
from symest.documents.context.statements import Premise
from symest.documents.verdicts.chain_context import ChainContext

_NULL = r"\s*(?:\\\w+\{)?H\}?_\{?0\}?\s*"
_ALTERNATIVE = re.compile(r"H\}?_\{?[1aA]")


def suppose_if_invoked(sentence: Sequence[ChainContext]) -> None:
    """Keep the null hypothesis that the sentence states, and learn it for a sentence that opens with "under" it."""
    for at in sentence:
        if re.match(rf"{_NULL}(?::|\\colon)", at.chain.clause.sides[0].text):
            is_simple = set(at.chain.relations) == {"="} and len(at.chain.trees) == len(at.chain.relations) + 1
            source = replace(at.scopes.here, line=at.line)
            at.run.null_hypothesis = [each.at(source) for each in declarations.bounds(at.chain) if is_simple]
    if sentence and _works_under_null(sentence):
        first = sentence[0]
        for premise in filter(first.is_near, first.run.null_hypothesis):
            first.scopes.learn(Premise(premise.relation), premise.line, for_sentence=True)


def _works_under_null(sentence: Sequence[ChainContext]) -> bool:
    first, written = sentence[0], [at.chain.clause.sides[0].text for at in sentence]
    opens = first.says(r"^[^§]*\bunder the null\b") or (first.says(r"^[^§]*\bunder §0") and re.match(_NULL, written[0]))
    turns = first.says(r"\b(alternative|otherwise|not|but|while|whereas|general)\b")
    return bool(opens) and not turns and not any(map(_ALTERNATIVE.search, written))
