"""The HTML of a quiz's questions and feedback. It needs no style sheet, and its formulas are for MathJax."""

from collections.abc import Iterable
from html import escape
from typing import Any
from xml.etree.ElementTree import Element, indent, tostring

from symest.course.handout import Handout
from symest.render.document.blocks import Block, Paragraph
from symest.render.formula.phrases import Phrase, phrase_of
from symest.render.wording import QuestionPart, in_words
from symest.render.writers import html
from symest.render.writers.images import embedded
from symest.results.problem import Request
from symest.results.records import Claim


def as_html(blocks: Iterable[Block]) -> str:
    """The blocks as HTML."""
    return html.unstyled_body(blocks, embedded, _for_mathjax)


def inline_html(text: Any) -> str:
    """Words and formulas within a line."""
    return html.prose(text, _for_mathjax)


def statement_html(handout: Handout) -> str:
    """The title, the story, the model and the data."""
    title = [Paragraph(phrase_of(handout.problem.title))] if handout.problem.title else []
    return as_html([*title, *handout.statement()])


def question_html(handout: Handout, part: QuestionPart) -> str:
    """One part. A quiz cannot mark a proof, so it asks whether the claim is true."""
    is_claim = isinstance(getattr(handout.problem.requests[part.positions[0]], "subject", None), Claim)
    return as_html(handout.question(part, phrase_of("Is this true or false?") if is_claim else ()))


def blank_heading(handout: Handout, part: QuestionPart, position: int) -> Phrase:
    """What a blank is for, where its part does not say: a claim, or one of several quantities."""
    request = handout.problem.requests[position]
    assert isinstance(request, Request)
    if len(part.positions) == 1 and not isinstance(request.subject, Claim):
        return ()
    return in_words(handout.problem, request)


def document_of(root: Element) -> str:
    """The text of an XML file."""
    indent(root)
    return f'<?xml version="1.0" encoding="UTF-8"?>\n{tostring(root, encoding="unicode")}\n'


def _for_mathjax(latex: str) -> str:
    return rf"\({escape(latex, quote=False)}\)"
