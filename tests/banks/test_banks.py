"""Problems with known answers: those beside this file, and the main banks of benchmarks/problems.

A bank is a run of problems, each under `## name`, with `# => answer` after each line that asks something.
All the answers are model-labelled.
"""

import re
from pathlib import Path

import pytest
import sympy

import symest as se

HERE = Path(__file__).parent
BANKS = sorted([*HERE.glob("*.txt"), *(HERE.parents[1] / "benchmarks" / "problems").glob("*.txt")])
STATUSES = {"none", "not unique", "error", "undecided", "proved", "refuted"}


def problems():
    for bank in BANKS:
        for problem in re.split(r"(?m)^## ", bank.read_text(encoding="utf-8"))[1:]:
            name, *lines = problem.splitlines()
            yield pytest.param(lines, id=f"{bank.stem}-{name}")


def numbers(value):
    if hasattr(value, "items"):
        return [sympy.S(part) for pair in sorted(value.items()) for part in pair]
    return list(map(sympy.S, value)) if isinstance(value, tuple | sympy.Tuple) else [value]


@pytest.mark.parametrize("lines", list(problems()))
def test_answers(lines):
    solution = se.solve("\n".join(line.split("#")[0] for line in lines))
    assert solution.error is None
    expected = {k: line.partition("# => ")[2].strip() for k, line in enumerate(lines, 1) if "# => " in line}
    assert [answer.line for answer in solution.answers] == list(expected)
    for answer in solution.answers:
        wanted = expected[answer.line]
        if wanted in STATUSES:
            assert answer.status == wanted.replace(" ", "-"), answer.query
            continue
        assert answer.status == ("root" if "~" in wanted else "exact"), (answer.query, answer.message)
        got = sympy.sympify(answer.decimal) if "~" in wanted else answer.final
        for found, right in zip(numbers(got), numbers(sympy.sympify(wanted.replace("~", ""))), strict=True):
            close = found == right or abs((found - right).evalf(50)) <= 1e-17 * (abs(right.evalf()) or 1)
            assert close, (answer.query, found)
