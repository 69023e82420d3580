"""Whole documents with model-labelled lines. A `spared` step is true for a reason that the text gives only in words."""

import json
from pathlib import Path

import pytest

from symest.documents import check_file

TEXTS = Path(__file__).parent / "texts"
SHARED = Path(__file__).parents[3] / "shared"
EXAMPLES = Path(__file__).parents[2] / "examples"
TRUTH = json.loads((TEXTS / "truth.json").read_text())
needs_shared = pytest.mark.skipif(not SHARED.is_dir(), reason="the shared texts are absent")


def verdicts_by_line(report):
    assert report.error is None
    assert not [caution.message for caution in report.warnings if caution.code == "internal-error"]
    lines = {}
    for step in report.steps:
        lines.setdefault(step.line, set()).add(step.verdict)
    return lines


@pytest.mark.parametrize("name", TRUTH)
def test_each_line_gets_its_verdict(name):
    found, labels = verdicts_by_line(check_file(TEXTS / name)), TRUTH[name]
    assert {line for line in found if "refuted" in found[line]} == set(labels.get("false", ()))
    for line in labels.get("true", ()):
        assert found[line] - {"assumed"} == {"proved"}, line
    for line in labels.get("conditional", ()):
        assert found[line] == {"conditional"}


@needs_shared
def test_the_mistakes_of_a_published_text_are_found():
    given = (EXAMPLES / "least-squares-facts.txt").read_text()
    report = check_file(SHARED / "texts" / "least-squares.tex", given)
    wanting = {step.line: step.verdict for step in report.steps if step.verdict not in ("proved", "assumed")}
    assert wanting == {250: "refuted", 251: "refuted", 360: "unreadable", 361: "unreadable"}
    (finding,) = [step for step in report.steps if step.verdict == "refuted" and not step.echo]
    assert (finding.blame.line, finding.mend.old, finding.mend.new) == (250, "E[((-1)-X", "E[((-1)X")
    assert [(caution.place.line, caution.code) for caution in report.warnings] == [
        (366, "free-index"),
        (367, "free-index"),
    ]
