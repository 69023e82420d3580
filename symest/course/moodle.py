"""Moodle XML. A number is marked by Moodle, a claim is true or false, and a formula goes to the teacher."""

from collections.abc import Iterable
from decimal import Context, Decimal
from html import escape
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from symest.render.document.blocks import Block, Paragraph
from symest.render.document.compose import answer_blocks, asked, part_label, posed
from symest.render.document.working import worked
from symest.render.formula.phrases import phrase_of
from symest.render.formula.text import text_of
from symest.render.writers import html
from symest.render.writers.images import embedded
from symest.results.solution import Answer, Solution

DIGITS = 3


def quiz(title: str, variants: tuple[tuple[Solution, ...], ...]) -> str:
    root = Element("quiz")
    for number, column in enumerate(zip(*variants, strict=True), 1):
        different = list(dict.fromkeys(column))
        for part in range(len(different[0].answers)):
            name = f"Problem {number} {part_label(part, len(different[0].answers))}".strip()
            category = SubElement(SubElement(root, "question", type="category"), "category")
            # A doubled slash is Moodle's way to write one within a name.
            SubElement(category, "text").text = f"$course$/top/{escape(text_of(title)).replace('/', '//')}/{name}"
            root.extend(_question(solution, part, f"{name}, variant {k}") for k, solution in enumerate(different, 1))
    indent(root)
    return tostring(root, encoding="unicode", xml_declaration=False).join(
        ['<?xml version="1.0" encoding="UTF-8"?>\n', "\n"]
    )


def _question(solution: Solution, part: int, name: str) -> Element:
    answer, problem = solution.answers[part], solution.problem
    assert problem is not None
    request = problem.requests[part]
    kind = _kind(answer)
    advice = f" Give a decimal, to at least {DIGITS} significant digits." if kind == "numerical" else ""
    task = ("True or false: ", answer.subject, "?") if kind == "truefalse" else (asked(answer, request), ".")
    heading = [Paragraph(phrase_of(problem.title))] if problem.title else []
    question = Element("question", type=kind)
    SubElement(SubElement(question, "name"), "text").text = name
    _html(
        question,
        "questiontext",
        [*heading, *posed(problem), *worked(solution.setting), Paragraph(phrase_of(task, advice))],
    )
    _html(question, "generalfeedback", answer_blocks(answer, request, brief=False))
    SubElement(question, "defaultgrade").text = "1"
    if kind == "numerical":
        value = Context(prec=12).plus(Decimal(str(answer.decimal)))
        # Half a unit in the last digit that is asked for. A whole number is met exactly, unless it has more digits.
        exact = answer.final.is_Integer and value.adjusted() < DIGITS
        tolerance = 0 if exact else Decimal("0.5001").scaleb(value.adjusted() + 1 - DIGITS)
        SubElement(_choice(question, str(value), True), "tolerance").text = str(tolerance)
    elif kind == "truefalse":
        _choice(question, "true", answer.status == "proved")
        _choice(question, "false", answer.status == "refuted")
    else:
        SubElement(question, "responseformat").text = "editor"
        _html(question, "graderinfo", answer_blocks(answer, request, brief=True))
    return question


def _kind(answer: Answer) -> str:
    if answer.status in ("proved", "refuted"):
        return "truefalse"
    number = answer.status in ("exact", "root") and answer.decimal and not answer.decimal.startswith("(")
    return "numerical" if number else "essay"


def _choice(question: Element, text: str, right: bool) -> Element:
    choice = SubElement(question, "answer", fraction="100" if right else "0")
    SubElement(choice, "text").text = text
    return choice


def _html(question: Element, tag: str, blocks: Iterable[Block]) -> None:
    body = html.body(blocks, embedded, lambda latex: rf"\({escape(latex, quote=False)}\)")
    SubElement(SubElement(question, tag, format="html"), "text").text = body
