"""Moodle XML: each variant of a problem is one question with embedded answers, which Moodle marks."""

import re
from collections.abc import Iterator, Sequence
from html import escape
from math import lcm
from xml.etree.ElementTree import Element, SubElement

from sympy import Rational

from symest.course.handout import Handout
from symest.course.quiz import Accepted, Blank, NumberBlank, Variant, advice, written
from symest.course.quiz_text import as_html, blank_heading, document_of, inline_html, question_html, statement_html
from symest.course.tolerance import Tolerance
from symest.render.formula.phrases import sentence
from symest.render.formula.text import text_of
from symest.render.wording import QuestionPart


def moodle_xml(title: str, problems: Sequence[Sequence[Variant]], tolerance: Tolerance | None = None) -> str:
    """A category for each problem, with a question for each of its variants.

    A part that only a person can mark is an essay question, in a category of its own.
    """
    categories: dict[str, list[Element]] = {}
    for number, variants in enumerate(problems, 1):
        for k, variant in enumerate(variants, 1):
            for label, question in _questions(variant, tolerance):
                name = f"Problem {number} {label}".strip()
                question.insert(0, _with_text(Element("name"), f"{name}, variant {k}"))
                categories.setdefault(name, []).append(question)
    root = Element("quiz")
    for name, questions in categories.items():
        # A doubled slash is Moodle's way to write one within a name.
        path = f"$course$/top/{escape(text_of(title)).replace('/', '//')}/{name}"
        _with_text(SubElement(SubElement(root, "question", type="category"), "category"), path)
        root.extend(questions)
    return document_of(root)


def _questions(variant: Variant, tolerance: Tolerance | None) -> Iterator[tuple[str, Element]]:
    """The question that marks itself, and any essays, each with the label of its part."""
    handout = Handout(variant.solution)
    statement, feedback = statement_html(handout), as_html(handout.key())
    marked = [part for part in handout.parts if all(variant.blanks[k] for k in part.positions)]
    if marked:
        text = _inert(statement) + "\n".join(_embedded_parts(handout, variant, marked))
        blanks = (blank for part in marked for k in part.positions for blank in variant.blanks[k])
        if any(isinstance(blank, NumberBlank) for blank in blanks):
            text += f"\n<p>{advice(tolerance)}</p>"
        yield "", _question("cloze", text, feedback)
    for part in (part for part in handout.parts if part not in marked):
        essay = _question("essay", statement + as_html(handout.question(part)), feedback)
        SubElement(essay, "defaultgrade").text = written(part.marks)
        SubElement(essay, "responseformat").text = "editor"
        _with_text(SubElement(essay, "graderinfo", format="html"), as_html(handout.brief_key()))
        yield part.label and f"({part.label})", essay


def _embedded_parts(handout: Handout, variant: Variant, parts: list[QuestionPart]) -> Iterator[str]:
    shares: dict[int, Rational] = {
        k: part.marks / len(part.positions) / len(variant.blanks[k]) for part in parts for k in part.positions
    }
    scale = lcm(*(share.q for share in shares.values()))  # Moodle's weights are whole numbers
    for part in parts:
        yield _inert(question_html(handout, part))
        for position in part.positions:
            if heading := blank_heading(handout, part, position):
                yield f"<p>{_inert(inline_html(sentence(heading, ':')))}</p>"
            for blank in variant.blanks[position]:
                label = (
                    f"{_inert(inline_html(blank.label))}: " if isinstance(blank, NumberBlank) and blank.label else ""
                )
                yield f"<p>{label}{{{shares[position] * scale}:{_embedded(blank)}}}</p>"


def _embedded(blank: Blank) -> str:
    """The type and the answers of one blank, in Moodle's own syntax."""
    if isinstance(blank, NumberBlank):
        return "NUMERICAL:=" + "~%0%".join(map(_number, (blank.right, *blank.wrong)))
    wrong = (f"%0%{_quoted(inline_html(value))}{_feedback(words)}" for value, words in blank.wrong)
    return "MULTICHOICE_VS:=" + "~".join((_quoted(inline_html(blank.right)), *wrong))


def _number(accepted: Accepted) -> str:
    return f"{written(accepted.value)}:{written(accepted.error)}{_feedback(accepted.feedback)}"


def _feedback(words: object) -> str:
    return f"#{_quoted(inline_html(sentence(words)))}" if words else ""


def _quoted(html: str) -> str:
    """HTML within a blank. Moodle decodes the entities once, after it has cut the blank at its own signs."""
    return re.sub(r"[&{}~#\\]", lambda found: "&amp;" if found[0] == "&" else f"&#{ord(found[0])};", html)


def _inert(html: str) -> str:
    """HTML in which Moodle finds no blank, such as {1:SA:=x}, and no place for one, such as {#1}."""
    return re.sub(r"\{(?=\d*:|#)", "&#123;", html)


def _question(kind: str, text: str, feedback: str) -> Element:
    question = Element("question", type=kind)
    _with_text(SubElement(question, "questiontext", format="html"), text)
    _with_text(SubElement(question, "generalfeedback", format="html"), feedback)
    return question


def _with_text(element: Element, text: str) -> Element:
    SubElement(element, "text").text = text
    return element
