"""One problem as a student is given it: the story, the model, all the data and the questions; and its key."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from sympy import Basic, Rational, Tuple

from symest.algebra.expr.values import Listed, Rows, Values
from symest.model.populations import JointPopulation, JointTable, ListedPopulation, Weighted
from symest.model.variables import Variable, names_within
from symest.render.document.blocks import Block, EquationChain, EquationLine, Heading, Listing, Paragraph, Statements
from symest.render.document.compose import answer_blocks, answered, posed
from symest.render.document.readers_forms import ReadersForms
from symest.render.document.working import worked
from symest.render.formula.boxes import Box, Prose, joined
from symest.render.formula.conventions import following
from symest.render.formula.latex import width
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import MAX_LISTED, named
from symest.render.formula.phrases import Phrase, phrase_of, sentence
from symest.render.formula.text import text_of
from symest.render.wording import QuestionPart, column_box, number_box, numbers_of, parts_of, question_of
from symest.results.problem import Problem, Request
from symest.results.solution import Solution
from symest.results.steps import Remark, Step, has_role

MAX_PRINTED = 200  # more rows of data go in a file beside the sheet
_SHORT_ANSWER = 10  # ems
_ANSWER = Paragraph((), "Answer.")


@dataclass(frozen=True)
class DataSet:
    """Named columns of one length, which are shown side by side. `owner` says whose they are."""

    owner: str
    columns: dict[str, Values]

    def __len__(self) -> int:
        return len(next(iter(self.columns.values())))

    @property
    def is_array(self) -> bool:
        """Whether it is one variable with several subscripts."""
        return any(isinstance(column, Rows) for column in self.columns.values())

    def as_csv(self) -> str:
        """The columns as a file that a problem, R or a spreadsheet can read."""
        cells = [[name, *map(_in_a_cell, numbers_of(column))] for name, column in self.columns.items()]
        return "".join(",".join(row) + "\n" for row in zip(*cells, strict=True))


def _in_a_cell(number: Box) -> str:
    text = text_of(number).replace("−", "-")
    return f'"{text}"' if "," in text else text


class Handout:
    """The blocks of one solved problem. With a `file_stem`, long data go in `files` and are not printed."""

    def __init__(self, solution: Solution, file_stem: str = "") -> None:
        assert solution.problem is not None
        self.solution, self.problem, self._file_stem = solution, solution.problem, file_stem
        self.parts = parts_of(self.problem)
        self.files: dict[str, str] = {}

    def statement(self) -> Iterator[Block]:
        """All that the parts share: the story, the model unless it is hidden, and the data."""
        yield from posed(self.problem)
        # Observed summaries are data, so they stay when the model is hidden.
        roles = ("summaries",) if self.problem.hides_model else ("summaries", "argument")
        steps = [step for step in self._model() if has_role(step, *roles) or self._is_shown_definition(step)]
        with following(ReadersForms(self.problem, self.solution.source).conventions):
            blocks = list(_run_together(worked(steps)))
        yield from blocks
        yield from self._shown(_shared_data(self.problem))

    def question(self, part: QuestionPart, words: Phrase = ()) -> Iterator[Block]:
        """A part with its marks and its own data. `words` stand in place of its usual ones."""
        data = _own_data(self.problem, part)
        inline = not part.wording and not words and all(len(found) <= MAX_LISTED for found in data)
        words = words or sentence(question_of(self.problem, part, with_data=inline))
        marks = marks_in_words(part.marks) if part.wording and part.wording.marks else ""
        yield Paragraph(
            phrase_of(words, marks and f" [{marks}]".replace(" mark", "\N{NO-BREAK SPACE}mark")),
            part.label and f"({part.label})",
        )
        if not inline:
            yield from (*self._shown(data), *_own_summaries(self.problem, part))

    def questions(self) -> Iterator[Block]:
        """The whole problem, as it stands on the sheet."""
        yield from self.statement()
        for part in self.parts:
            yield from self.question(part)

    def key(self) -> Iterator[Block]:
        """The model and the worked answers. The story and long data are left to the sheet."""
        blocks = _with_answers_in_line(answered(replace(self.solution, setting=self._model()), with_checks=False))
        first = next(k for k, block in enumerate(blocks) if isinstance(block, Heading))
        short = [found for found in _shared_data(self.problem) if len(found) <= MAX_LISTED]
        yield Statements(self.problem.statements)
        yield from (*_run_together(blocks[:first]), *self._shown(short), *blocks[first:])

    def brief_key(self) -> Iterator[Block]:
        """Each question with its answers, and no steps."""
        for part in self.parts:
            yield Paragraph(sentence(question_of(self.problem, part)), part.label and f"({part.label})")
            for position in part.positions:
                yield from answer_blocks(self.solution.answers[position], self.problem.requests[position], brief=True)

    def _is_shown_definition(self, step: Step) -> bool:
        return not isinstance(step, Remark) and not self.problem.hides_model

    def _model(self) -> tuple[Step, ...]:
        return tuple(step for step in self.solution.setting if not has_role(step, "data"))

    def _shown(self, data: list[DataSet]) -> Iterator[Block]:
        for found in data:
            if len(found) <= MAX_PRINTED or not self._file_stem or _counts_of(found) or found.is_array:
                yield from _printed(found)
                continue
            content = found.as_csv()
            new = f"{self._file_stem}{'-' + str(len(self.files) + 1) if self.files else ''}.csv"
            name = next((name for name, old in self.files.items() if old == content), new)
            self.files[name] = content
            yield Paragraph(phrase_of(f"{found.owner} are the {len(found):,} rows of the file {name}."))


def marks_in_words(marks: Rational) -> str:
    """As in "1 mark" and "2.5 marks"."""
    return f"{float(marks):g} {'mark' if marks == 1 else 'marks'}"


def _run_together(blocks: Iterable[Block]) -> Iterator[Block]:
    """The blocks with each run of plain paragraphs as one."""
    run: Any
    for is_plain, run in groupby(blocks, lambda block: isinstance(block, Paragraph) and not block.label):
        if is_plain:
            first, *rest = (paragraph.text for paragraph in run)
            yield Paragraph(phrase_of(first, *((" ", text) for text in rest)))
        else:
            yield from run


def _is_short(line: EquationLine) -> bool:
    return line.sign == "=" and not line.reason and width(line.right) < _SHORT_ANSWER


def _with_answers_in_line(blocks: Iterable[Block]) -> list[Block]:
    """The blocks with each short answer on the line of its label."""
    done: list[Block] = []
    for block in blocks:
        line = block.lines[0] if isinstance(block, EquationChain) and len(block.lines) == 1 else None
        if done[-1:] == [_ANSWER] and line and line.left and _is_short(line):
            done[-1] = replace(_ANSWER, text=phrase_of(related(line.left, line.sign, line.right), "."))
        else:
            done.append(block)
    return done


def _shared_data(problem: Problem) -> list[DataSet]:
    """The known constants and the observations; and the populations that the model's own line does not show whole."""
    asked = (request.mentioned for request in problem.requests if isinstance(request, Request))
    names = names_within(Tuple(*problem.variables, *problem.definitions, *asked))
    constants = {name.name: name.values for name in sorted(names, key=str) if isinstance(name, Listed)}
    long = [
        variable
        for variable in problem.variables
        if isinstance(law := variable.joint_law, Weighted) and len(law.values) > MAX_LISTED and not variable.component
    ]
    return [*map(_population, long), *_by_length({**constants, **problem.context.data})]


def _population(variable: Variable) -> DataSet:
    """The values of a listed law, with their probabilities, or with their counts where those are not all 1."""
    law: Any = variable.joint_law
    names = [component.name for component in variable.components]
    values = zip(*law.values, strict=True) if isinstance(law, JointTable) else [law.values]
    columns = {name: Values(column) for name, column in zip(names, values, strict=True)}
    if not isinstance(law, ListedPopulation | JointPopulation):
        columns["probability"] = Values(law.weights)
    elif law.total() != len(law.values):
        columns["count"] = Values(law.weights)
    return DataSet("The possible draws", columns)


def _own_data(problem: Problem, part: QuestionPart) -> list[DataSet]:
    request = problem.requests[part.positions[0]]
    return _by_length(dict(request.data)) if isinstance(request, Request) else []


def _own_summaries(problem: Problem, part: QuestionPart) -> Iterator[Block]:
    request = problem.requests[part.positions[0]]
    if isinstance(request, Request) and request.summaries:
        given = (related(lay_out(statistic), "=", number_box(value)) for statistic, value in request.summaries.items())
        yield Paragraph(phrase_of("We are given ", joined(given, Prose(" and ")), "."))


def _by_length(columns: dict[str, Values]) -> list[DataSet]:
    """The columns of each length together, and each array by itself."""
    groups: dict[int | str, dict[str, Values]] = {}
    for name, column in columns.items():
        groups.setdefault(name if isinstance(column, Rows) else len(column), {})[name] = column
    return [DataSet("The data", group) for group in groups.values()]


def _counts_of(found: DataSet) -> Counter[Basic] | None:
    """How often each value occurs, for a lone column in order whose values recur, as (0: 109, 1: 65) gives."""
    (column, *others) = found.columns.values()
    if others or len(found) <= MAX_LISTED or not column.numerators:
        return None
    counts = Counter(column.numerators)
    if len(counts) > min(len(found) // 3, 30) or list(column.numerators) != list(counts.elements()):
        return None
    return Counter({Rational(top, column.denominator): count for top, count in counts.items()})


def _printed(found: DataSet) -> Iterator[Block]:
    (name, column), *others = found.columns.items()
    if found.is_array:
        yield Paragraph(phrase_of("The values of ", named(name), " are, row by row:"))
        yield from _rows_of(column)
    elif counts := _counts_of(found):
        yield Paragraph(phrase_of(f"{found.owner} are {len(found):,} values of ", named(name), ":"))
        yield _across([("value", *map(number_box, counts)), ("frequency", *map(str, counts.values()))])
    elif len(found) == 1 or (not others and len(found) <= MAX_LISTED):
        settings = [related(named(name), "=", column_box(column)) for name, column in found.columns.items()]
        yield Paragraph(phrase_of(found.owner, " are ", joined(settings, Prose(" and ")), "."))
    elif others:
        yield Paragraph(phrase_of(f"{found.owner} are:"))
        yield _across([(named(name), *numbers_of(column)) for name, column in found.columns.items()])
    else:
        yield Paragraph(phrase_of(f"{found.owner} are these {len(found):,} values of ", named(name), ":"))
        yield Paragraph(_between_commas(column))


def _rows_of(values: Values, subscripts: tuple[int, ...] = ()) -> Iterator[Paragraph]:
    if not isinstance(values, Rows):
        yield Paragraph(_between_commas(values), f"Row {', '.join(map(str, subscripts))}:")
        return
    for k, row in enumerate(values.rows, 1):
        yield from _rows_of(row, (*subscripts, k))


def _between_commas(column: Values) -> Phrase:
    """The values as prose, so that a line may break between any two."""
    return phrase_of(*(part for box in numbers_of(column) for part in (", ", box)))[1:]


def _across(rows: list[tuple[Box | str, ...]]) -> Listing:
    """A table whose first column heads its rows."""
    return Listing(tuple(tuple(map(phrase_of, row)) for row in rows), headed=False)
