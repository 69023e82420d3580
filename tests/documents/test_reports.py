import json

from sympy import sympify

from symest.documents import check_file
from symest.render.findings.reports import render_reports

SLIP = "\\begin{align}\n(a+b)^2 &= a^2 + ab + b^2 \\\\\n&= (b+a)^2\n\\end{align}"


def test_a_slip_is_one_finding_with_its_mend():
    text = render_reports([check_file("notes.tex", text=SLIP)])
    assert text.count("refuted:") == 1
    assert "2 | (a+b)^2 &= a^2 + ab + b^2" in text and "write `+ 2ab` in place of `+ ab`" in text
    assert text.endswith("notes.tex: 2 steps: 2 refuted\n")


def test_json_reads_back():
    (line,) = render_reports([check_file("notes.tex", text=SLIP)], "json").splitlines()
    step = json.loads(line)["steps"][0]
    assert (step["line"], step["column"], step["cell"], step["verdict"]) == (2, 10, None, "refuted")
    values = {sympify(name): sympify(value) for name, value in step["counterexample"]["values"].items()}
    assert sympify(step["left"]).subs(values) != sympify(step["right"]).subs(values)


def test_an_annotation_for_github_is_one_line():
    first, _ = render_reports([check_file("a,b.tex", text=SLIP)], "github").splitlines()
    assert first.startswith("::error file=a%2Cb.tex,") and "line=2" in first


def test_the_authors_text_stays_text():
    report = check_file("<b>.tex", text="$$a = \\text{<script>alert(1)</script> x} \x1b[2J$$")
    assert report.steps
    assert "<script>" not in render_reports([report], "html") and "<b>" not in render_reports([report], "html")
    assert "\x1b" not in render_reports([report])
