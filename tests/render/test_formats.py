import io
import os
import re
import shutil
import subprocess
import sys
import zipfile
from html import unescape
from importlib.util import find_spec

import pytest
from markdown_it import MarkdownIt
from sympy import Rational, Symbol, exp, log

from symest.notation.statements.reader import read_problem
from symest.problems.batch import ProblemSource, solve, solve_all
from symest.problems.pictures.likelihood import log_likelihood
from symest.render.document.blocks import EquationChain, EquationLine, Paragraph
from symest.render.formula import typst
from symest.render.formula.boxes import Digits, Glyph, Level, Prose, Row, Scripts, Word
from symest.render.formula.breaking import broken
from symest.render.formula.latex import MEASURE, latex_of, prose, written
from symest.render.formula.layout import lay_out
from symest.render.formula.phrases import phrase_of
from symest.render.formula.text import columns
from symest.render.writers.extras import MissingExtra
from symest.render.writers.formats import write
from symest.results.figures import Dot
from symest.results.steps import say
from symest.results.unevaluated import Factors, Terms

HOSTILE = r"50% & \input{x} <script>alert(1)</script> ]]> $a_1 +$ *b* #c é"
PROBLEM = f"""
title "{HOSTILE}"
text "{HOSTILE}"
X_1, X_2 ~ Population(1, 2, 3, 4)
T = max(X)
find Distribution(T), MSE(T, 4)
Y_1, ..., Y_n ~ Moments(mu, sigma^2, mu_3, mu_4)
find E(mean(Y)^6), 7^300 / 3^100
"""
BROWSER = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
needs_extra = pytest.mark.skipif(not (find_spec("typst") and find_spec("pypandoc")), reason="needs the documents extra")


@pytest.fixture(scope="module")
def solution():
    return next(solve_all([ProblemSource("", PROBLEM)], pictures=True))


def text_in(pdf):
    return " ".join(subprocess.run(["pdftotext", "-", "-"], input=pdf, capture_output=True).stdout.decode().split())


def test_terminal_text_fits_its_width(solution):
    text = solution.render()
    assert HOSTILE in text
    assert "26/16" in text
    assert all(columns(line) <= 100 for line in text.splitlines() if not re.search(r"\d{60}", line))


def test_markdown_keeps_a_story_as_text(solution):
    page = MarkdownIt().render(solution.render("markdown"))
    assert HOSTILE in [unescape(text) for text in re.findall(r"<p>([^<]*)</p>", page)]


def test_a_fragment_has_no_preamble_and_carries_its_statements(solution):
    fragment = solution.render("fragment")
    assert r"\documentclass" not in fragment
    assert "% symest: T = max(X)" in fragment


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex")
def test_latex_compiles_with_nothing_overflowing(solution, tmp_path):
    (tmp_path / "a.tex").write_text(solution.render("latex"), encoding="utf-8")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-800:]
    assert rb"Overfull \hbox" not in done.stdout
    assert r"50% & \input{x} <script>alert(1)</script> ]]> $a_1 +$" in text_in((tmp_path / "a.pdf").read_bytes())


@pytest.mark.skipif(not shutil.which("pdflatex"), reason="needs pdflatex")
def test_no_character_stops_pdflatex(tmp_path):
    text = " ".join(map(chr, [*range(0x20, 0x500), *range(0x2000, 0x2400), 0x4E2D, 0x1F600])) + " x̄ θ̂"
    (tmp_path / "a.tex").write_text(write([Paragraph(phrase_of(text))], "latex"), encoding="ascii")
    done = subprocess.run(["pdflatex", "-halt-on-error", "a.tex"], cwd=tmp_path, capture_output=True, input=b"")
    assert done.returncode == 0, done.stdout[-400:]


@needs_extra
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_pdf_sets_any_character_as_itself():
    typed = [chr(code) for code in range(0x21, 0x7F)]
    formula = Row(tuple(kind(c) for c in typed for kind in (Glyph, Word, Prose, Digits)), Level.SUM)
    line = EquationLine(formula, "=", Scripts(Glyph("#"), Glyph(";"), Glyph(",")), ("".join(typed),))
    assert "#$%&" in text_in(write([EquationChain((line,)), Paragraph(("#panic() ", formula))], "pdf"))


@needs_extra
@pytest.mark.skipif(not shutil.which("pdftotext"), reason="needs pdftotext")
def test_pdf_keeps_a_story_as_text(solution):
    text = text_in(solution.render("pdf"))
    assert HOSTILE in text
    assert r"\frac" not in text


@needs_extra
def test_word_has_real_equations_and_a_picture(solution):
    archive = zipfile.ZipFile(io.BytesIO(solution.render("docx")))
    body = archive.read("word/document.xml").decode()
    assert HOSTILE in unescape(re.sub("<[^>]*>", "", body))
    assert "<m:oMath>" in body
    assert r"\frac" not in body
    assert any(name.endswith(".png") for name in archive.namelist())


def test_a_missing_extra_names_the_command(solution, monkeypatch):
    monkeypatch.setitem(sys.modules, "typst", None)
    with pytest.raises(MissingExtra, match=re.escape("pip install 'symest[documents]'")):
        solution.render("pdf")


PROBE = """<script>addEventListener("load", () => {
  const part = document.querySelector("mfrac").children, box = node => node.getBoundingClientRect();
  document.body.dataset.found = [
    box(part[0]).bottom <= box(part[1]).top, document.images[0].naturalWidth > 0, document.scripts.length == 1,
    document.documentElement.scrollWidth <= innerWidth, !document.querySelector("merror, [class*=error]"),
    performance.getEntriesByType("resource").length == 0,
  ].join(" ");
});</script>"""


@pytest.mark.skipif(BROWSER is None, reason="needs Chromium")
def test_html_in_a_browser(solution, tmp_path):
    """Fractions are stacked, the picture shows, and nothing runs, overflows, fails or is fetched."""
    page = tmp_path / "a.html"
    page.write_text(solution.render("html").replace("</head>", PROBE + "</head>"), encoding="utf-8")
    quiet = "headless no-first-run disable-gpu disable-quic disable-sync"
    quiet += " disable-background-networking disable-component-update"
    flags = [f"--{flag}" for flag in quiet.split()] + [
        f"--user-data-dir={tmp_path / 'profile'}",
        "--window-size=600,800",
    ]
    flags += ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    shown = subprocess.run(
        [BROWSER, *flags, "--dump-dom", page.as_uri()], capture_output=True, timeout=90
    ).stdout.decode()
    assert re.search('data-found="([^"]*)"', shown)[1] == "true true true true true true"
    assert HOSTILE in [unescape(text) for text in re.findall(r"<p>([^<]*)</p>", shown)]


def test_records_display_themselves_in_a_notebook():
    answer = solve("X_1, X_2 ~ Population(1, 2); find Distribution(sum(X))").answers[0]
    assert "**Answer.**" in answer._repr_markdown_()
    assert r"| probability | $\frac{1}{4}$ | $\frac{1}{2}$ | $\frac{1}{4}$ |" in answer.value._repr_markdown_()


def test_a_line_never_breaks_between_a_function_and_its_argument():
    formula = Symbol("x") + log(10**55 + 1)
    for room in range(20, 45):
        lines = [written(line).strip() for line in broken(lay_out(formula), room, MEASURE)]
        assert not any(line.startswith(r"\times") for line in lines)


def test_github_leaves_the_formulas_of_markdown_alone():
    from markdown_it import MarkdownIt

    from symest.render.writers.markdown import for_github

    latex = r"\operatorname{Var}(\bar{X}_{n})\, dx < Y_{1} \begin{cases} a \\[1ex] b \end{cases}"
    line = f"${for_github(latex, inline=True)}$"
    assert MarkdownIt().renderInline(line) == line
    assert "operatorname" not in line


def test_a_fraction_among_factors_is_never_set_with_a_bare_slash():
    product = Factors(Rational(1, 4), Terms(1, -Symbol("x")))
    assert "frac(1, 4)" in typst.written(lay_out(product), "line")
    assert r"\frac{1}{4}" in latex_of(exp(product, evaluate=False))


@pytest.mark.parametrize(
    ("allowed", "drawn"), [("{0, 0.25, ..., 1}", [0.25, 0.5]), ("{0.2, 0.5, 0.9}", [0.2, 0.5])], ids=["grid", "list"]
)
def test_the_picture_of_a_likelihood_shows_the_separate_values_that_are_allowed(allowed, drawn):
    problem = read_problem(f"Y ~ Binomial(20, p); assume p in {allowed}; observe Y = 1; find MLE(p)")
    figure = log_likelihood(problem.requests[0], list(problem.requests), problem)
    assert [mark.point[0] for mark in figure.marks if isinstance(mark, Dot) and mark.hollow] == drawn


def test_a_law_in_a_sentence_follows_the_sign_of_mathematics():
    sentence = say("So {} ~ {}, in ~/notes.", Symbol("X"), Symbol("F"))
    assert prose(sentence) == r"So $X$ {\ensuremath{\sim}} $F$, in \textasciitilde{}/notes."
