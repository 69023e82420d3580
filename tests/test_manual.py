"""Every example in the README, the manual and examples/ runs."""

import doctest
import re
from pathlib import Path

import pytest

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
