"""A solution as one line of JSON."""

import json
from collections.abc import Iterable, Iterator
from typing import Any

from symest.errors import FAULTS, InputError
from symest.render.document.working import tabulated
from symest.render.formula.boxes import Sign
from symest.render.formula.latex import latex_of, within_math, written
from symest.render.formula.layout.conditions import SIGNS
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.results.marking import Marking
from symest.results.records import Counterexample
from symest.results.solution import Answer, Solution
from symest.results.steps import Equation, Remark, Step


def solution_json(solution: Solution) -> str:
    fields = {
        "file": solution.file,
        "error": error_fields(solution.error),
        "setting": list(_steps(solution.setting)),
        "answers": list(map(answer_fields, solution.answers)),
    }
    return json.dumps(fields) + "\n"


def marking_json(marking: Marking) -> str:
    formulas = {"given": marking.given, "expected": marking.expected}
    fields = {
        "query": marking.query,
        "status": marking.status,
        **{
            name: value if value is None or isinstance(value, str) else source_of(value)
            for name, value in formulas.items()
        },
        "slip": marking.slip,
        "message": text_of(marking.message),
        "counterexample": counterexample_fields(marking.counterexample),
    }
    return json.dumps(fields) + "\n"


def error_fields(error: InputError | None) -> dict[str, Any] | None:
    if error is None:
        return None
    return {"message": text_of(error.message), "line": error.line, "column": error.column, "hint": error.hint}


def answer_fields(answer: Answer) -> dict[str, Any]:
    return {
        "line": answer.line,
        "query": answer.query,
        "status": answer.status,
        "check": answer.check,
        "value": None if answer.value is None else source_of(answer.value),
        "at": None if answer.at is None else source_of(answer.at),
        "decimal": answer.decimal,
        "latex": None if answer.final is None else latex_of(answer.final),
        "conditions": list(map(source_of, answer.conditions)),
        "message": text_of(answer.message),
        "counterexample": counterexample_fields(answer.counterexample),
        "steps": list(_steps(answer.steps)),
    }


def counterexample_fields(counterexample: Counterexample | None) -> dict[str, Any] | None:
    if counterexample is None:
        return None
    values = {source_of(name): source_of(value) for name, value in counterexample.values.items()}
    return {"values": values, "left": source_of(counterexample.left), "right": source_of(counterexample.right)}


def _steps(steps: Iterable[Step]) -> Iterator[dict[str, str]]:
    for step in steps:
        try:
            yield _step(step)
        except FAULTS as error:
            yield {"latex": "", "reason": f"this step could not be printed ({type(error).__name__})"}


def _step(step: Step) -> dict[str, str]:
    if isinstance(step, Equation):
        left = "" if step.left is None else latex_of(step.left)
        latex = f"{left}{written(Sign(SIGNS[step.relation]))}{latex_of(step.right)}".strip()
        return {"latex": latex, "reason": text_of(step.reason)}
    if isinstance(step, Remark):
        return {"latex": within_math(step.text), "reason": ""}
    lines = tabulated(step).rows
    cells = r" \\ ".join(" & ".join(map(within_math, line)) for line in lines)
    latex = rf"\begin{{array}}{{{'c' * len(lines[0])}}} {cells} \end{{array}}"
    return {"latex": latex, "reason": text_of(step.reason)}
