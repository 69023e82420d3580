"""Mathematics that would be typeset is found or reported, in each kind of document and of book."""

import json
from pathlib import Path

import pytest

from symest.documents.check import documents_at
from symest.documents.reading.files import read_manuscript
from symest.documents.reading.outline import Boundary, Sentence, outline
from symest.errors import InputError


def read(name, text=None):
    """The equations of a document, with no spaces, and the codes of its warnings."""
    manuscript = read_manuscript(Path(name), text=text)
    sentences = [block for block in outline(manuscript) if isinstance(block, Sentence)]
    clauses = [clause for sentence in sentences for clause in sentence.clauses if clause.signs]
    equations = ["".join("=".join(side.text for side in clause.sides).split()) for clause in clauses]
    return equations, [caution.code for caution in manuscript.cautions]


@pytest.fixture
def write(tmp_path, monkeypatch):
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)

    def write(files):
        for name, text in files.items():
            (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / name).write_text(text, encoding="utf-8")

    return write


@pytest.mark.parametrize(
    "text",
    [
        "Use df$x or US$ 5, $6 or $7. Then $a=b$ holds.",
        "Then $ a=b $, as $ c $ is.",
        "---\n\n$$a=b$$\n\n---\n",
        "---\ntitle: $x=y$\n---\n$$a=b$$",
        "```html\n<!--\n```\n\n$$a=b$$\n\n<!-- $x=y$ -->",
        '```{r, fig.cap="`x`"}\nd$x=d$y\n```\n\n$$a=b$$\n\n```{r}\n1\n```',
        "```{math}\n:label: one\na=b\n```",
        "````{admonition} Note\n```{code-cell}\n$x=y$\n```\n{math}`a=b`\n````",
        "```{prf:theorem}\n$$a=b$$\n```",
        "!!! note\n\n    $$a=b$$",
        "1. First\n\n    ```r\n    $x=y$\n    ```\n\n    $a=b$",
        "> quoted\n> $$\n> a=b\n> $$",
        "{% math %}a=b{% endmath %} {% highlight r %}$x=y${% endhighlight %}",
        "{% include note.html text='so $$a=b$$' %}",
        "{$$}a=b{/$$}",
        '<script type="math/tex">a=b</script> <pre>$x=y$</pre>',
        "| rule | why |\n| --- | --- |\n| $a=b$ | $|c|$ |",
        "## When $a=b$",
        "## (d) Prove or refute $x=y$\n\n$a=b$",
        "\\begin{theorem}\n100% sure: $a=b$\n\\end{theorem}",
        "\\newcommand{\\one}{a}\n50% of $\\one=b$",
        "<script>MathJax = {tex: {macros: {one: 'a', two: ['{#1}', 1]}}}</script>\n\n$\\one=b$",
    ],
)
def test_markdown_has_just_this_equation(text):
    assert read("notes.md", text) == (["a=b"], [])


@pytest.mark.parametrize(
    "text",
    [
        r"\begin{tabular}{ll} $a=b$ & $\begin{matrix} 1 & 2 \end{matrix}$ \\ \end{tabular}",
        r"\begin{frame}[fragile]{When $a=b$} \verb|$x=y$| \end{frame}",
        "<<echo=FALSE>>=\nd$x=d$y\n@\n$a=b$",
        r"\iffalse \ifx\a\b \fi $x=y$ \fi \ensuremath{a=b}",
        r"\begin{empheq}[box=\fbox]{align} a&=b \end{empheq}",
    ],
)
def test_latex_has_just_this_equation(text):
    assert read("notes.tex", text) == (["a=b"], [])


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "So $x=y holds.\n\nThen $a=b$."),
        ("a.md", "$$x=y\n\nThen we have that\n\n$$a=b$$"),
        ("a.md", "$a=b$\n\n```r\n1\n\n$$x=y$$"),
        ("a.tex", "So $x=y holds, and then we have $a=b$."),
        ("a.tex", "$$x=y\n\nThen we have that\n\n$$a=b$$"),
    ],
)
def test_an_unclosed_formula_is_reported_and_costs_only_itself(name, text):
    assert read(name, text) == (["a=b"], ["unclosed"])


def test_a_row_that_opens_with_a_sign_is_no_quotation():
    assert read("a.md", "$$\na\n> b\n$$") == (["a=b"], [])


def test_a_per_cent_sign_after_a_formula_is_part_of_it():
    assert read("a.md", "$1/2=50$%") == read("a.tex", r"$1/2=50$\%") == ([r"1/2=50\%"], [])


def test_words_before_a_sign_are_its_left_side():
    equations, _ = read("a.tex", r"\[ a=b \] which is $=c$, and the mean $=d$.")
    assert equations == ["a=b", "b=c", r"\text{themean}=d"]


def test_a_computed_number_is_an_atom():
    for name, text in (("a.Rmd", "$a=`r round(d$x, 2)`$"), ("a.Rnw", r"$a=\Sexpr{round(d$x, 2)}$")):
        assert read(name, text) == ([r"a=\texttt{`round(d＄x,2)`}"], [])


def test_the_typeset_cells_of_a_notebook():
    cells = [("markdown", "$$x"), ("code", "%%latex\n$$a=b$$"), ("code", "'$x=y$'"), ("raw", ["$c", "=d$"])]
    notebook = json.dumps({"cells": [{"cell_type": kind, "source": source} for kind, source in cells]})
    assert read("a.ipynb", notebook) == (["a=b", "c=d"], ["unclosed"])


def boundaries(name, text):
    blocks = outline(read_manuscript(Path(name), text=text))
    return [(block.kind, block.level) for block in blocks if isinstance(block, Boundary)]


def test_the_parts_of_a_text():
    latex = r"\section{A} \begin{frame} \begin{enumerate} \item a \begin{itemize} \item b \end{itemize} \end{enumerate}"
    markdown = "---\nformat: revealjs\n---\n## A\n\n---\n\n1. a\n    - b\n\nSo."
    wanted = [("section", 2), ("slide", 0), ("item", 1), ("item", 2), ("item", 0)]
    assert boundaries("a.tex", latex) == boundaries("a.qmd", markdown) == wanted
    assert boundaries("a.md", "### Exercise 3: coins") == [("example", 3)]


DEFINITION, USE = r"\newcommand{\one}{a}", r"$\one=b$"
MAIN = "\\documentclass{book}\n%s\n\\begin{document}%s\\include{ch/two}\\renewcommand{\\one}{c}\\end{document}"


@pytest.mark.parametrize(
    "files",
    [
        {"ch/two.tex": USE, "main.tex": MAIN % (DEFINITION, "")},
        {"ch/two.tex": USE, "main.tex": MAIN % ("", r"\input{ch/one}"), "ch/one.tex": DEFINITION + " $x=y$"},
        {"ch/two.tex": USE, "main.tex": MAIN % (r"\usepackage{amsmath,mine}", ""), "mine.sty": DEFINITION},
        {"two.tex": "% !TEX root = b/main.tex\n" + USE, "b/main.tex": DEFINITION},
        {"ch/two.qmd": USE, "_quarto.yml": "format:\n  pdf:\n    include-in-header: [m.tex]", "m.tex": DEFINITION},
        {"two.qmd": USE, "_quarto.yml": "book:\n  chapters: [one.qmd, two.qmd]", "one.qmd": DEFINITION},
        {"two.qmd": "{{< include _m.qmd >}}\n" + USE, "_m.qmd": f"::: hidden\n$$\n{DEFINITION}\n$$\n:::"},
        {"two.Rmd": "---\noutput:\n  pdf:\n    includes:\n      in_header: m.tex\n---\n" + USE, "m.tex": DEFINITION},
        {"two.Rmd": "```{r child='m.Rmd'}\n```\n" + USE, "m.Rmd": DEFINITION},
        {"02.Rmd": USE, "index.Rmd": DEFINITION, "_bookdown.yml": "", "03.Rmd": r"\newcommand{\one}{c}"},
        {"ch/two.md": USE, "_config.yml": "sphinx:\n  config:\n    mathjax3_config:\n      macros:\n        one: a"},
        {"two.md": USE, "myst.yml": "project:\n  math:\n    '\\one': a"},
        {"docs/two.md": USE, "mkdocs.yml": "extra_javascript: [m.js]", "docs/m.js": 'macros: {one: "a"}'},
    ],
)
def test_macros_are_found_as_the_book_finds_them(write, files):
    write(files)
    assert read(next(iter(files))) == (["a=b"], [])


def test_faulty_settings_cost_only_their_macros(write):
    write({"a.qmd": "$a=b$", "_quarto.yml": "format: [unclosed"})
    assert read("a.qmd") == (["a=b"], ["preamble"])


def test_a_missing_part_is_an_error_and_a_missing_preamble_is_not():
    text = r"\input{macros} \begin{document} \input{lost} $a=b$"
    assert [caution.level for caution in read_manuscript(Path("a.tex"), text=text).cautions] == ["warning", "error"]


def test_a_part_is_checked_once_within_a_folder(write):
    write(
        {"main.tex": "\\input{one}\n% \\input{two}\n\\iffalse\\input{3}\\fi", "one.tex": "", "two.tex": "", "3.tex": ""}
    )
    assert [path.name for path in documents_at(Path())] == ["3.tex", "main.tex", "two.tex"]


def test_a_preamble_needs_no_path_from_the_document(write, tmp_path_factory, monkeypatch):
    """On Windows there is none between two drives."""
    elsewhere = tmp_path_factory.mktemp("drive")
    (elsewhere / "all.tex").write_text(r"\input{some}")
    (elsewhere / "some.tex").write_text(DEFINITION)
    write({"a.tex": USE})
    monkeypatch.delattr("os.path.relpath")
    text = read_manuscript(Path("a.tex"), elsewhere / "all.tex").text.text
    monkeypatch.undo()
    assert text.strip() == "$a=b$"


def test_a_kind_of_file_that_cannot_be_read_is_refused():
    with pytest.raises(InputError, match="docx") as refusal:
        read_manuscript(Path("essay.docx"))
    assert "pandoc essay.docx" in refusal.value.hint
