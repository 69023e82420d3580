"""Every example in the README, the manual and examples/ runs."""

import ast
import doctest
import json
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from sympy import Rational

import symest as se

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    for page in PAGES:
        found = re.findall(rf"(?ms)^```{language}\n(.*?)^```", page.read_text(encoding="utf-8"))
        yield from (pytest.param(block, id=f"{page.stem}-{k}") for k, block in enumerate(found, 1))


@pytest.mark.parametrize("problem", [*blocks("est"), *sorted((ROOT / "examples").glob("*.est"))])
def test_problems_are_answered(problem):
    solution = se.solve(problem)
    assert solution.error is None
    assert solution.answers
    assert not {answer.status for answer in solution.answers} & {"undecided", "error"}
    assert "withheld" not in str(solution)


@pytest.mark.parametrize("page", [page for page in PAGES if ">>>" in page.read_text(encoding="utf-8")])
def test_sessions(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    failed, attempted = doctest.testfile(str(page), module_relative=False, encoding="utf-8")
    assert attempted
    assert not failed


@pytest.mark.parametrize("script", [block for block in blocks("python") if ">>>" not in block.values[0]])
def test_scripts(script, monkeypatch):
    monkeypatch.chdir(ROOT)
    exec(script, {})


@pytest.mark.parametrize("page", [page for page in PAGES if "```sh" in page.read_text(encoding="utf-8")])
def test_commands(page, tmp_path):
    """They run beside examples/ and the problems that their page says to save."""
    text = page.read_text(encoding="utf-8")
    shutil.copytree(ROOT / "examples", tmp_path / "examples")
    for problem, name in re.findall(r"```est\n([^`]*)```\s+With that saved as `(.+?)`", text):
        (tmp_path / name).write_text(problem, encoding="utf-8")
    lines = "".join(re.findall(r"(?ms)^```sh\n(.*?)^```", text)).splitlines()
    commands = [shlex.split(line, comments=True) for line in lines if line.startswith("symest ")]
    for command in commands:
        done = subprocess.run([sys.executable, "-m", *command], cwd=tmp_path, capture_output=True, timeout=300)
        # The example text has mistakes in it, for `check` to find.
        assert done.returncode in ((0, 1) if command[1] == "check" else (0,)), (command, done.stderr)
        assert (tmp_path / command[command.index("-o") + 1]).exists() if "-o" in command else done.stdout


def test_the_tour(monkeypatch):
    monkeypatch.chdir(ROOT / "examples")
    names, shown = {}, []
    for cell in json.loads(Path("tour.ipynb").read_text(encoding="utf-8"))["cells"]:
        if cell["cell_type"] == "code":
            statements = ast.parse("".join(cell["source"])).body
            last = statements.pop().value if isinstance(statements[-1], ast.Expr) else None
            exec(compile(ast.Module(statements, []), cell["id"], "exec"), names)
            shown += [eval(ast.unparse(last), names)] if last else []
    assert shown[0] == (Rational(-7, 8), Rational(55, 64), Rational(13, 8))
    assert "proved" in shown
    displayed = "".join(value._repr_markdown_() for value in shown if hasattr(value, "_repr_markdown_"))
    assert all(words in displayed for words in ("Answer.", "Refuted.", "Incorrect.", "sample-mean.tex:8"))
