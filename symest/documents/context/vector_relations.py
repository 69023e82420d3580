"""Equations between vectors and matrices that a text gives in words: "a unit vector", "an eigenvector of A"."""

import re
from collections.abc import Iterator, Sequence

from symest.documents.chains import Chain
from symest.documents.context import vocabulary as words
from symest.documents.context.statements import Meaning, Premise, Statement
from symest.documents.trees import (
    applied,
    free_index_letters,
    is_term,
    listed_terms,
    names_in,
    subscript_parts,
    template,
)
from symest.notation import Node, name_of

_U, _V, _A, _L = (rf"§(?P<{group}>\d+)" for group in "uvAl")
_IS = r" (?:be|is|denotes?) "
# In a pattern, u and v are vectors, A and B are matrices, and l is a number.
_PHRASES = [
    (re.compile(pattern + words.COMPLETE), formulas)
    for pattern, formulas in {
        rf"{_U}{_IS}an? (?:unit|unit[- ]length|unit[- ]norm) vector": ["u^T u = 1"],
        rf"{_U} has unit (?:length|norm)": ["u^T u = 1"],
        rf"{_U}{_IS}an eigenvector of {_A},? (?:with|for|corresponding to)(?: the)?(?: associated)? eigenvalue {_L}": [
            "A u = l u"
        ],
        rf"{_L}{_IS}an eigenvalue of {_A},? with(?: corresponding| associated)? eigenvector {_U}": ["A u = l u"],
        rf"{_U} and {_V} (?:be|are) orthogonal vectors": ["u^T v = 0"],
        rf"vectors {_U} and {_V} are orthogonal": ["u^T v = 0"],
        rf"vector {_U} is orthogonal to (?:the vector )?{_V}": ["u^T v = 0"],
        rf"{_U} and {_V} (?:be|are) orthonormal(?: vectors)?": ["u^T v = 0", "u^T u = 1", "v^T v = 1"],
        rf"§(?P<B>\d+){_IS}the inverse of (?:the matrix )?{_A}": ["B = A^{-1}"],
        rf"§(?P<B>\d+){_IS}the transpose of (?:the matrix )?{_A}": ["B = A^T"],
    }.items()
]
# Beside a diagonal factor, "orthogonal" is said of each matrix, and not of one to the other. They need not be square.
_FACTORS = re.compile(r"§(?P<A>\d+) and §(?P<B>\d+) are orth(?:ogonal|onormal)(?= ?,? and §\d+ is (?:an? )?diagonal)")


_DIAGONAL = re.compile(
    rf"{_A}{_IS}(?:the|an?) (?:§\d+ )?diagonal matrix (?:with|of|whose) (?:the |§\d+ ?th )?(?:diagonal )?"
    rf"(?:entr(?:y|ies)|elements?|weights)(?: is| are| given by| equal to)? §(?P<entry>\d+)"
    rf"(?: on (?:the|its) diagonal)?{words.COMPLETE}"
)


def relations_of_vectors(text: str, chains: Sequence[Chain]) -> Iterator[tuple[int, Statement]]:
    """What each such phrase says, with its place in `text`."""
    for match in _DIAGONAL.finditer(text):
        whole, entry = (chains[int(match[key])] for key in ("A", "entry"))
        is_formula = bool(entry.trees) and not entry.relations
        if is_formula and _can_be("A", whole) and _gives_entries(entry.trees[0], whole.trees[0]):
            yield match.start(), Meaning(whole.trees[0], applied("diag", entry.trees[0]))
    if not re.search(r"unit|eigen|ortho|inverse|transpose", text):
        return
    for pattern, formulas in (*_PHRASES, (_FACTORS, ["A^T A = I", "B^T B = I"])):
        for match in pattern.finditer(text):
            named = {key: chains[int(number)] for key, number in match.groupdict().items()}
            if all(map(_can_be, named, named.values())) and not words.PREPOSITION.search(text[: match.start()]):
                parts = {key: chain.trees[0] for key, chain in named.items()}
                yield from ((match.start(), Premise(template(formula, **parts))) for formula in formulas)


def _gives_entries(entry: Node, whole: Node) -> bool:
    """Whether a formula is a general term with one index, or a list of terms, and not one in the matrix itself."""
    names = names_in(entry)
    is_general = len(free_index_letters(entry)) == 1 and all(len(subscript_parts(name)) < 2 for name in names)
    return (is_general or listed_terms(entry) is not None) and all(name.letter != whole.text for name in names)


def _can_be(key: str, chain: Chain) -> bool:
    """Whether a formula is one name that is written as a matrix is, if the `key` is a capital, and otherwise is not."""
    name = name_of(chain.trees[0]) if chain.trees and not chain.relations else None
    return name is not None and not is_term(name) and name.letter[0].isupper() == key.isupper() and name.letter != "F"
