import json

import pytest

from symest.documents import check_file, check_files

TRUE, FALSE = "(a+b)^2 = a^2 + 2ab + b^2", "(a+b)^2 = a^2 - 2ab + b^2"


def steps(text, name="notes.tex", **options):
    report = check_file(name, text=text, **options)
    assert report.error is None, report.error.message
    return [(step.line, step.verdict) for step in report.steps]


@pytest.mark.parametrize(
    "display",
    [
        r"\[ LEFT = RIGHT \]",
        r"\begin{equation}\label{eq:1} LEFT = RIGHT. \tag{*}\end{equation}",
        r"\begin{eqnarray*} LEFT & = & RIGHT \nonumber \end{eqnarray*}",
        r"\begin{alignat}{2} LEFT ={}& RIGHT &\quad& \text{(expand the square)} \end{alignat}",
        r"\begin{multline} LEFT = a^2 + \\ + 2ab + b^2 \end{multline}",
        r"\begin{align} LEFT &= \left( a^2 + 2ab \right. \\[2pt] &\qquad \left. + b^2 \right) \end{align}",
        r"$$\boxed{LEFT \overset{\eqref{x}}{=} {\color{red} a^2} + \underbrace{2ab}_{\text{cross} = c} + b^2}$$",
        r"\[ \begin{array}{rcl} LEFT &=& RIGHT \end{array} \]",
        r"\eqns{LEFT &= RIGHT}",
    ],
)
def test_layout_changes_nothing(display):
    assert steps(display.replace("LEFT", "(a+b)^2").replace("RIGHT", "a^2 + 2ab + b^2")) == [(1, "proved")]


@pytest.mark.parametrize(
    ("name", "hidden"),
    [
        ("a.tex", "% $$SLIP$$"),
        ("a.tex", r"\iffalse $$SLIP$$ \fi"),
        ("a.tex", r"\begin{verbatim} $$SLIP$$ \end{verbatim}"),
        ("a.tex", "% symest: skip\n$$SLIP$$"),
        ("a.md", "```r\n$$SLIP$$\n```"),
        ("a.md", "`$SLIP$` costs $5, or $6"),
        ("a.md", "<!-- $$SLIP$$ -->"),
        ("a.md", "<!-- symest: skip -->\n$$SLIP$$"),
    ],
)
def test_comments_and_code_are_passed_over(name, hidden):
    text = f"{hidden.replace('SLIP', FALSE)}\n\n$${TRUE}$$"
    assert steps(text, name) == [(text.count("\n") + 1, "proved")]


@pytest.mark.parametrize("text", ["```math\nIT\n```", "> $$\n> IT\n> $$", "- so\n  $`IT`$", "\\\\[\nIT\n\\\\]"])
def test_the_dialects_of_markdown(text):
    assert steps(text.replace("IT", TRUE), "a.md") == [(2, "proved")]


def test_a_step_keeps_its_place_through_macros():
    text = "\\newcommand{\\sq}[2][2]{(#2)^#1}\\def\\chain#1{\\[#1\\]}\n\\chain{\\sq{a+b}\n  = a^2 + 2ab + b^2}"
    (step,) = check_file("a.tex", text=text).steps
    assert (step.line, step.column, step.verdict) == (3, 3, "proved")


@pytest.mark.parametrize("remark", [r"&&\quad \text{using } ab = ba", r"&& ab = ba", r"\qquad (\text{as } ab = ba)"])
def test_a_remark_is_no_part_of_the_chain(remark):
    text = rf"\begin{{align}} (a+b)^2 &= a^2 + ab + ba + b^2 {remark} \\ &= a^2 + 2ab + b^2 \end{{align}}"
    assert [step.verdict for step in check_file("a.tex", text=text).steps if step.displayed] == ["proved"] * 2


def test_a_chain_resumes_in_a_later_display():
    assert steps("$$(a+b)^2 = (a+b)(a+b)$$\nand so\n$$= a^2 + 2ab + b^2$$") == [(1, "proved"), (3, "proved")]


def test_an_unreadable_side_costs_only_its_own_steps():
    text = "\\begin{align}\na &= a + 0 \\\\\n&= (a + \\\\\n&= 1a \\\\\n&= a\n\\end{align}"
    assert [verdict for _, verdict in steps(text)] == ["proved", "unreadable", "unreadable", "proved"]


def test_a_notebook_counts_lines_within_cells():
    cells = [
        {"cell_type": "code", "source": [f"'$${FALSE}$$'"]},
        {"cell_type": "markdown", "source": ["So\n", f"$${TRUE}$$"]},
    ]
    (step,) = check_file("a.ipynb", text=json.dumps({"cells": cells})).steps
    assert (step.cell, step.line, step.verdict) == (2, 2, "proved")


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_files_as_windows_saves_them(tmp_path, encoding):
    (tmp_path / "a.tex").write_bytes(f"Le carré – enfin:\r\n$$\u00a0{TRUE}$$\r\n".encode(encoding))
    assert [(step.line, step.verdict) for step in check_file(tmp_path / "a.tex").steps] == [(2, "proved")]


def test_inputs_and_a_preamble_are_read(tmp_path):
    (tmp_path / "macros.tex").write_text(r"\newcommand{\sq}[1]{(#1)^2}")
    (tmp_path / "part.tex").write_text("\n$$\\sq{a+b} = a^2 + 2ab + b^2$$")
    (tmp_path / "main.tex").write_text("\\input{macros}\\include{part}")
    for report in (
        check_file(tmp_path / "main.tex"),
        check_file(tmp_path / "part.tex", preamble=tmp_path / "macros.tex"),
    ):
        assert [(step.place.file, step.line, step.verdict) for step in report.steps] == [
            (str(tmp_path / "part.tex"), 2, "proved")
        ]


def test_a_report_lists_the_files_that_were_read(tmp_path):
    (tmp_path / "part.tex").write_text("")
    (tmp_path / "main.tex").write_text(r"\input{part}")
    assert [path.name for path in check_file(tmp_path / "main.tex").inputs] == ["main.tex", "part.tex"]


def test_an_input_stays_inside_the_folder(tmp_path, monkeypatch):
    (tmp_path / "book").mkdir()
    (tmp_path / "outside.tex").write_text(f"$${TRUE}$$")
    (tmp_path / "book" / "main.tex").write_text(r"\input{../outside}")
    monkeypatch.chdir(tmp_path / "book")
    report = check_file("main.tex")
    assert not report.steps and "outside" in report.warnings[0].message


def test_an_input_loop_is_refused(tmp_path):
    (tmp_path / "a.tex").write_text(r"\input{b}")
    (tmp_path / "b.tex").write_text(r"\input{a}")
    assert "inputs itself" in check_file(tmp_path / "a.tex").error.message


@pytest.mark.parametrize(
    ("name", "text", "words"),
    [
        ("a.tex", r"\def\a{\a x} $\a$", "in terms of itself"),
        ("a.tex", "x" * 5_000_001, "limit"),
        ("a.tex", "\n% symest: X ~ Poison(2)", "unknown family"),
        ("a.ipynb", "{", "not valid JSON"),
        ("a.ipynb", "[]", "not a Jupyter notebook"),
    ],
    ids=range(5),
)
def test_bad_input_is_refused_with_its_cause(name, text, words):
    assert words in check_file(name, text=text).error.message


@pytest.mark.parametrize("side", ["(" * 10_000 + "a" + ")" * 10_000, "9^{9^{9^9}}", "(10^9)!"], ids=range(3))
def test_a_side_past_the_limits_is_unreadable(side):
    assert steps(f"$${side} = 1$$") == [(1, "unreadable")]


def test_a_folder_is_checked_in_workers(tmp_path):
    (tmp_path / "a.md").write_text(f"$${TRUE}$$")
    (tmp_path / "b.tex").write_text(f"$${FALSE}$$")
    (tmp_path / "c.txt").write_text(f"$${FALSE}$$")
    assert [report.exit_status() for report in check_files([tmp_path], timeout=60)] == [0, 1]
