"""The variants of one problem: values for its `vary` lines that give tidy answers."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import islice
from math import prod
from random import Random
from typing import Any

from sympy import Basic, Expr, Rational, S, Symbol, Tuple

from symest.algebra.expr.values import Rows, Values
from symest.algebra.expr.writing import write_out
from symest.errors import InvalidQuestion, SymestError, Undecided
from symest.evaluate import evaluate
from symest.model.context import Context
from symest.model.quantities import is_random
from symest.model.specialise import specialise
from symest.model.variables import Definition
from symest.notation import read_problem
from symest.notation.data import DataFiles
from symest.problems import answers, setting
from symest.problems.batch import ProblemSource
from symest.render.formula.source import source_of
from symest.render.formula.text import text_of
from symest.results.problem import DataColumns, Mistake, Problem, Request, Typed
from symest.results.records import Claim
from symest.results.solution import Answer, Solution
from symest.results.steps import Text, Words
from symest.results.table import Table
from symest.workers import Attempt

Choice = Mapping[Symbol, Expr]
TIDY_DIGITS = 3
_MAX_DRAWS, _MAX_LOST = 20_000, 3


@dataclass(frozen=True)
class ProblemAsSet:
    """A problem's text, with the data that it read from files and the values of its varied names in one variant.

    It needs no file, so nothing that is read with it can open one.
    """

    text: str
    columns: Mapping[int, DataColumns] = field(default_factory=dict)
    choice: Choice = field(default_factory=dict)

    @classmethod
    def of(cls, source: ProblemSource) -> "ProblemAsSet":
        """The problem in general, with no variant chosen."""
        text = source.read()
        return cls(text, read_problem(text, source.folder).columns)

    def read(self, addition: str = "") -> Problem:
        """The problem in general, with more text after it."""
        return read_problem(self.text + addition, DataFiles(self.columns))

    def __getstate__(self) -> dict[str, Any]:
        return {"text": self.text, "columns": self.columns, "choice": self.choice}

    @cached_property
    def problem(self) -> Problem:
        """The problem with the values of the variant put in."""
        return instance(self.read(), self.choice) if self.choice else self.read()


def variants_of(problem: Problem, wanted: int, seed: str, attempt: Attempt) -> list[tuple[Choice, Solution]]:
    """At most `wanted` different variants: the values of each, and its solution with the steps.

    Tidy ones with answers of their own come first. Others are used only when there are too few of those.
    """
    ranked: list[tuple[tuple[int, bool], int, Choice, Problem, tuple[Answer, ...]]] = []
    seen, fault = set(), "no values of the vary lines satisfy the assumptions"
    for number, (choice, variant) in enumerate(islice(_admissible(problem, Random(seed)), 4 * wanted + 10)):
        if number in attempt.lost:
            if sum(isinstance(part, int) for part in attempt.lost) >= _MAX_LOST or not problem.varied:
                raise Undecided(attempt.lost[number])
            continue
        attempt.begin(number)
        found = tuple(answers(variant))
        if failed := next((answer for answer in found if answer.status in ("undecided", "error")), None):
            fault = f"line {failed.line}, {failed.query}: {text_of(failed.message)}"
            continue
        finals = tuple(source_of(answer.final) for answer in found if answer.final is not None)
        rank = max(TIDY_DIGITS, *(untidiness(answer.final) for answer in found), 0), finals in seen
        seen.add(finals)
        ranked.append((rank, number, choice, variant, found))
        if sum(entry[0] == (TIDY_DIGITS, False) for entry in ranked) == wanted:
            break
    if not ranked:
        raise InvalidQuestion(fault)
    best = sorted(ranked, key=lambda entry: entry[:2])[:wanted]
    return [(choice, _with_steps(number, variant, found, attempt)) for _, number, choice, variant, found in best]


def untidiness(value: Any) -> int:
    """The most digits in any numerator or denominator. A whole number may have two more."""
    if isinstance(value, Table):
        return untidiness(Tuple(*(part for row in value.items() for part in row)))
    numbers = value.atoms(Rational) if isinstance(value, Basic) else ()
    return max((len(source_of(S(max(abs(number.p), number.q)))) - 2 * (number.q == 1) for number in numbers), default=0)


def instance(problem: Problem, choice: Choice) -> Problem:
    """The problem with these values for its varied names."""

    def put(expr: Any) -> Any:
        return specialise(expr, choice)

    def put_values(items: Values) -> Values:
        if items.numerators:
            return items
        return Rows(map(put_values, items.rows)) if isinstance(items, Rows) else Values(map(put, items))

    def put_data(data: Mapping[str, Values]) -> dict[str, Values]:
        return {name: put_values(items) for name, items in data.items()}

    def put_summaries(summaries: Mapping[Expr, Expr]) -> dict[Expr, Expr]:
        return {put(statistic): put(value) for statistic, value in summaries.items()}

    def told(text: Text) -> Text:
        return _told(text, problem, choice, context)

    def put_request(request: Request | Mistake) -> Request | Mistake:
        if isinstance(request, Mistake):
            return request
        subject, wording = request.subject, request.wording
        if isinstance(subject, Claim):
            where = tuple(map(put, subject.defined_where))
            subject = replace(subject, left=put(subject.left), right=put(subject.right), defined_where=where)
        return replace(
            request,
            subject=subject if isinstance(subject, Claim) else put(subject),
            values={name: put(value) for name, value in request.values.items() if name not in choice},
            data=put_data(request.data),
            summaries=put_summaries(request.summaries),
            defined_where=tuple(map(put, request.defined_where)),
            wording=wording and replace(wording, text=told(wording.text)),
        )

    facts = [replace(fact, statement=put(fact.statement), where=put(fact.where)) for fact in problem.context.facts]
    open_facts = tuple(fact for fact in facts if not _is_settled(fact.statement))
    context = Context(open_facts, put_data(problem.context.data), put_summaries(problem.context.summaries))
    kept = (statement for statement in problem.statements if not statement.lower().startswith("vary "))
    return replace(
        problem,
        varied={},
        requests=tuple(map(put_request, problem.requests)),
        context=context,
        variables=tuple(map(put, problem.variables)),
        definitions=tuple(map(put, problem.definitions)),
        priors=tuple(map(put, problem.priors)),
        statements=(*(f"{name} = {value}".replace("**", "^") for name, value in choice.items()), *kept),
        title=told(problem.title),
        story=tuple(map(told, problem.story)),
    )


def _is_settled(statement: Basic) -> bool:
    truth = True if statement is S.true else False if statement is S.false else None
    if truth is None and not statement.free_symbols - statement.atoms(Definition) and not is_random(statement):
        truth = Context().domain().holds(write_out(evaluate(statement, Context()).value))
    if truth is False:
        raise InvalidQuestion("an assumption fails")
    return bool(truth)


def _told(text: Text, problem: Problem, choice: Choice, context: Context) -> Text:
    def value(part: Basic) -> Basic:
        if isinstance(part, Typed):
            return Typed(*map(value, part.args))
        if part in choice and _in_decimals(problem.varied[part]):
            return choice[part].evalf()
        part = specialise(part, choice)
        return part if is_random(part) or not part.atoms(Definition) else evaluate(part, context).value

    return text if isinstance(text, str) else Words(tuple(p if isinstance(p, str) else value(p) for p in text.parts))


def _in_decimals(values: Values) -> bool:
    """Whether the values are told as decimals: tenths and hundredths are, and halves and thirds are not."""
    return values.denominator % 5 == 0 and 10**6 % values.denominator == 0


def _admissible(problem: Problem, random: Random) -> Iterator[tuple[Choice, Problem]]:
    """The variants that satisfy the assumptions and have valid laws, in random order, each once."""
    count = prod(map(len, problem.varied.values()))
    few = count <= _MAX_DRAWS
    draws = (
        random.sample(range(count), count) if few else dict.fromkeys(random.randrange(count) for _ in range(_MAX_DRAWS))
    )
    for draw in draws:
        choice = {}
        for name, values in problem.varied.items():
            draw, position = divmod(draw, len(values))
            choice[name] = values[position]
        try:
            yield choice, instance(problem, choice)
        except SymestError:
            continue


def _with_steps(number: int, variant: Problem, found: tuple[Answer, ...], attempt: Attempt) -> Solution:
    if reason := attempt.lost.get(("steps", number)):
        raise Undecided(f"the steps could not be written: {reason}")
    attempt.begin(("steps", number))
    for answer in found:
        _ = answer.steps, answer.decimal  # cached, so that they leave the worker with the answer
    return Solution("", found, problem=variant, setting=setting(variant))
