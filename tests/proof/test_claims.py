"""The verdict on each claim in claims.est, and on each claim in the shared bank when that is present."""

from pathlib import Path

import pytest

from symest.notation import read_problem
from symest.proof import decide
from symest.results.problem import Mistake

BANK = Path(__file__).parents[3] / "shared" / "bank"


def problems(*paths):
    blocks = (block.partition("\n") for path in paths for block in ("\n" + path.read_text("utf-8")).split("\n## ")[1:])
    return [pytest.param(body, id=name) for name, _, body in blocks if "prove " in body]


def claims(text):
    problem, lines = read_problem(text), text.splitlines()
    for request in problem.requests:
        line = lines[request.line - 1]
        if line.startswith("prove"):
            assert not isinstance(request, Mistake), line
            yield request.subject, problem.context, line, line.partition("=> ")[2].split(", ")


@pytest.mark.parametrize("text", problems(Path(__file__).with_name("claims.est")))
def test_verdicts(text):
    for claim, context, line, expected in claims(text):
        verdict = decide(claim, context)
        assert verdict.status == expected[0], line
        assert (verdict.counterexample is not None) == (verdict.status == "refuted"), line
        checked = decide(claim, context, suggest=True) if expected != ["undecided"] else verdict
        assert checked.status == expected[-1], line
        assert bool(checked.missing) == (checked.status == "conditional"), line
        assert checked.derivation.steps or checked.status in ("undecided", "refuted"), line


@pytest.mark.skipif(not BANK.exists(), reason="the shared bank is absent")
@pytest.mark.parametrize("text", problems(*sorted(BANK.glob("*.txt"))))
def test_the_bank(text):
    for claim, context, line, expected in claims(text):
        assert decide(claim, context).status == expected[0], line
