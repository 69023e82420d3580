"""The names that an author leaves in the prose, with no dollar signs round them."""

import re
from collections.abc import Iterator

# In running English, I is no name, and nor is the language R.
_LETTER = r"(?![IR]\b)[A-Za-z](?![\w'’.(-])"
_LEADS_IN = r"(?i:let|if|since|suppose|assume|that|when|because|where|then|events?|matrix|matrices|variables?|vectors?)"
_SUBJECTS = re.compile(
    rf"\b{_LEADS_IN} +(?P<letters>{_LETTER}(?:(?: *, *| *,? +and +){_LETTER})*)"
    r"(?= +(?:is|are|be|has|have|denotes?)\b| +~)"
)
_GREEK = re.compile(r"(?<!\w)[α-ωΣΘΛΩ]²?(?![\w-])")


def names_in_prose(words: str) -> Iterator[tuple[int, int]]:
    """The span of each letter that is the subject of a clause, as in "let X and Y be", and of each Greek letter."""
    spans = [match.span() for match in _GREEK.finditer(words)]
    for subjects in _SUBJECTS.finditer(words):
        letters = re.compile(r"\b[A-Za-z]\b").finditer(words, *subjects.span("letters"))
        spans += [letter.span() for letter in letters]
    yield from sorted(spans)
