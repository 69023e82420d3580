"""Text to model: the grammar, the meaning of names, the statements of a problem, and data files."""

from symest.notation.files import confined, read_text
from symest.notation.formulas.builder import Builder
from symest.notation.formulas.functions import call_of
from symest.notation.formulas.laws import family_of, law_call, law_named, law_of_node, parameters
from symest.notation.formulas.operators import free_indices
from symest.notation.formulas.scope import Call, ReadingCaution, Scope
from symest.notation.statements.reader import Reader, read_problem
from symest.notation.syntax.grammar import parse_formula
from symest.notation.syntax.tree import Name, Node, literal, name_of

__all__ = [
    "Builder",
    "Call",
    "Name",
    "Node",
    "Reader",
    "ReadingCaution",
    "Scope",
    "call_of",
    "confined",
    "family_of",
    "free_indices",
    "law_call",
    "law_named",
    "law_of_node",
    "literal",
    "name_of",
    "parameters",
    "parse_formula",
    "read_problem",
    "read_text",
]  # fmt: skip
