"""A QTI 1.2 package for Canvas. It has no question with several numbers, so each blank is a question of its own."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from hashlib import blake2b
from random import Random
from xml.etree.ElementTree import Element, SubElement

from sympy import Rational

from symest.course.handout import Handout
from symest.course.quiz import Accepted, Blank, ChoiceBlank, NumberBlank, Variant, advice, written
from symest.course.quiz_text import as_html, blank_heading, document_of, inline_html, question_html, statement_html
from symest.course.tolerance import Tolerance
from symest.render.formula.phrases import sentence
from symest.render.formula.text import text_of
from symest.render.writers.office import zipped

_QTI = "http://www.imsglobal.org/xsd/ims_qtiasiv1p2"
_PACKAGE = "http://www.imsglobal.org/xsd/imsccv1p1/imscp_v1p1"
_CANVAS = "http://canvas.instructure.com/xsd/cccv1p0"
_SETTINGS = "associatedcontent/imscc_xmlv1p1/learning-application-resource"
_RESPONSE = "response1"


@dataclass(frozen=True)
class _Item:
    """One question. With no `blank` it is an essay."""

    text: str
    feedback: str
    marks: Rational
    blank: Blank | None


def canvas_package(title: str, problems: Sequence[Sequence[Variant]], tolerance: Tolerance | None = None) -> bytes:
    """One quiz for each variant of the sheet, in a zip archive. `problems` has each one's variants, sheet by sheet."""
    manifest = Element("manifest", identifier="symest", xmlns=_PACKAGE)
    SubElement(manifest, "organizations")
    resources = SubElement(manifest, "resources")
    files: dict[str, str | bytes] = {}
    sheets = list(zip(*problems, strict=True))
    for number, variants in enumerate(sheets, 1):
        name = text_of(title) + (f", variant {number}" if len(sheets) > 1 else "")
        items = {
            f"Problem {k}{label}": item
            for k, variant in enumerate(variants, 1)
            for label, item in _items(variant, tolerance)
        }
        # Canvas replaces a quiz whose identifier it has seen, so that follows from the content.
        ident = "q" + blake2b(repr((name, [item.text for item in items.values()])).encode(), digest_size=12).hexdigest()
        path, settings = f"{ident}/{ident}.xml", f"{ident}/assessment_meta.xml"
        files[settings] = document_of(_settings(ident, name, items))
        files[path] = document_of(_assessment(ident, name, items))
        quiz = SubElement(resources, "resource", identifier=ident, type="imsqti_xmlv1p2")
        SubElement(quiz, "file", href=path)
        SubElement(quiz, "dependency", identifierref=f"{ident}_meta")
        attached = SubElement(resources, "resource", identifier=f"{ident}_meta", type=_SETTINGS, href=settings)
        SubElement(attached, "file", href=settings)
    return zipped({"imsmanifest.xml": document_of(manifest), **files})


def _items(variant: Variant, tolerance: Tolerance | None) -> Iterator[tuple[str, _Item]]:
    handout = Handout(variant.solution)
    statement, feedback = statement_html(handout), as_html(handout.key())
    for part in handout.parts:
        blanks = [(position, blank) for position in part.positions for blank in variant.blanks[position]]
        if not all(variant.blanks[position] for position in part.positions):
            yield part.label, _Item(statement + as_html(handout.question(part)), feedback, part.marks, None)
            continue
        for k, (position, blank) in enumerate(blanks, 1):
            lines = [sentence(blank_heading(handout, part, position))]
            if isinstance(blank, NumberBlank):
                lines += [sentence(blank.label, ":"), (advice(tolerance),)]
            text = statement + question_html(handout, part) + "".join(f"<p>{inline_html(s)}</p>" for s in lines if s)
            marks = part.marks / len(part.positions) / len(variant.blanks[position])
            yield part.label + (f".{k}" if len(blanks) > 1 else ""), _Item(text, feedback, marks, blank)


def _settings(ident: str, title: str, items: dict[str, _Item]) -> Element:
    """What Canvas keeps about a quiz beside its questions."""
    root = Element("quiz", identifier=ident, xmlns=_CANVAS)
    points = written(sum((item.marks for item in items.values()), Rational(0)))
    for tag, text in {"title": title, "description": "", "quiz_type": "assignment", "points_possible": points}.items():
        SubElement(root, tag).text = text
    return root


def _assessment(ident: str, title: str, items: dict[str, _Item]) -> Element:
    root = Element("questestinterop", xmlns=_QTI)
    section = SubElement(SubElement(root, "assessment", ident=ident, title=title), "section", ident="root_section")
    section.extend(_item(f"{ident}_{k}", name, item) for k, (name, item) in enumerate(items.items(), 1))
    return root


def _item(ident: str, name: str, item: _Item) -> Element:
    element = Element("item", ident=ident, title=name)
    kind = {NumberBlank: "numerical", ChoiceBlank: "multiple_choice"}.get(type(item.blank), "essay")
    fields = SubElement(SubElement(element, "itemmetadata"), "qtimetadata")
    for label, entry in (("question_type", f"{kind}_question"), ("points_possible", written(item.marks))):
        field = SubElement(fields, "qtimetadatafield")
        SubElement(field, "fieldlabel").text, SubElement(field, "fieldentry").text = label, entry
    presentation = SubElement(element, "presentation")
    _material(presentation, item.text)
    processing = SubElement(element, "resprocessing")
    SubElement(
        SubElement(processing, "outcomes"), "decvar", maxvalue="100", minvalue="0", varname="SCORE", vartype="Decimal"
    )
    SubElement(_feedback(element, "general_fb", item.feedback), "other")
    if isinstance(item.blank, ChoiceBlank):
        _choices(element, presentation, item.blank, Random(item.text))
        return element
    entry_box = SubElement(
        SubElement(presentation, "response_str", ident=_RESPONSE, rcardinality="Single"), "render_fib"
    )
    SubElement(entry_box, "response_label", ident="answer1")
    if item.blank is not None:
        entry_box.set("fibtype", "Decimal")
        _within(_full_marks(processing), item.blank.right)
    return element


def _choices(item: Element, presentation: Element, blank: ChoiceBlank, random: Random) -> None:
    listed = SubElement(
        SubElement(presentation, "response_lid", ident=_RESPONSE, rcardinality="Single"), "render_choice"
    )
    choices = [(blank.right, ""), *blank.wrong]
    for place, k in enumerate(random.sample(range(len(choices)), len(choices)), 1):
        (value, words), ident = choices[k], f"{item.get('ident')}_{place}"
        _material(SubElement(listed, "response_label", ident=ident), inline_html(value))
        if words:
            condition = _feedback(item, f"{ident}_fb", inline_html(sentence(words)))
            SubElement(condition, "varequal", respident=_RESPONSE).text = ident
        if k == 0:
            right = ident
    SubElement(_full_marks(_processing(item)), "varequal", respident=_RESPONSE).text = right


def _within(condition: Element, accepted: Accepted) -> None:
    either = SubElement(condition, "or")
    SubElement(either, "varequal", respident=_RESPONSE).text = written(accepted.value)
    both = SubElement(either, "and")
    SubElement(both, "vargte", respident=_RESPONSE).text = written(accepted.value - accepted.error)
    SubElement(both, "varlte", respident=_RESPONSE).text = written(accepted.value + accepted.error)


def _processing(item: Element) -> Element:
    (processing,) = item.findall("resprocessing")
    return processing


def _full_marks(processing: Element) -> Element:
    """The empty condition under which a response gets full marks."""
    rule = SubElement(processing, "respcondition", {"continue": "No"})
    condition = SubElement(rule, "conditionvar")
    SubElement(rule, "setvar", action="Set", varname="SCORE").text = "100"
    return condition


def _feedback(item: Element, ident: str, html: str) -> Element:
    """The empty condition under which this feedback is shown."""
    rule = SubElement(_processing(item), "respcondition", {"continue": "Yes"})
    condition = SubElement(rule, "conditionvar")
    SubElement(rule, "displayfeedback", feedbacktype="Response", linkrefid=ident)
    _material(SubElement(SubElement(item, "itemfeedback", ident=ident), "flow_mat"), html)
    return condition


def _material(parent: Element, html: str) -> None:
    SubElement(SubElement(parent, "material"), "mattext", texttype="text/html").text = html
