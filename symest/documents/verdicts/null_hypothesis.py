"""A null hypothesis, which is a fact only in a sentence that works under it."""

import re
from collections.abc import Sequence
from dataclasses import replace

from symest.documents.context import declarations
from symest.documents.context.statements import Premise
from symest.documents.verdicts.chain_context import ChainContext
from symest.documents.verdicts.run import CheckRun

_NULL = r"\s*(?:\\\w+\{)?H\}?_\{?0\}?\s*"
# Words that may state a null hypothesis in place of the last one.
_ANOTHER = re.compile(
    r"(?<!under the )\bnull(?: hypothesis)?(?: is)?(?: that\b| ?:| §)|\b(?:another|second|new) null\b"
    r"|\btest\w* (?:§\d+ )?(?:that|whether)\b"
)
_ALTERNATIVE = re.compile(r"H\}?_\{?[1aA]")


def suppose_if_invoked(text: str, sentence: Sequence[ChainContext], run: CheckRun) -> None:
    """Keep the null hypothesis that the sentence states, and learn it for a sentence that opens with "under" it."""
    if _ANOTHER.search(text):
        run.null_hypothesis = []
    for at in sentence:
        if re.match(rf"{_NULL}(?::|\\colon)", at.chain.clause.sides[0].text):
            is_simple = set(at.chain.relations) == {"="} and len(at.chain.trees) == len(at.chain.relations) + 1
            source = replace(at.scopes.here, line=at.line)
            run.null_hypothesis = [each.at(source) for each in declarations.bounds(at.chain) if is_simple]
    if sentence and _works_under_null(sentence):
        first = sentence[0]
        for premise in filter(first.is_near, run.null_hypothesis):
            first.scopes.learn(Premise(premise.relation), premise.line, for_sentence=True)


def _works_under_null(sentence: Sequence[ChainContext]) -> bool:
    first, written = sentence[0], [at.chain.clause.sides[0].text for at in sentence]
    opens = first.says(r"^[^§]*\bunder the null\b") or (first.says(r"^[^§]*\bunder §0") and re.match(_NULL, written[0]))
    turns = first.says(r"\b(alternative|otherwise|not|but|while|whereas|general|unlike|except)\b")
    return bool(opens) and not turns and not any(map(_ALTERNATIVE.search, written))
