"""A result that a solution has already derived is cited, not derived again."""

from collections.abc import Hashable, Iterable, Iterator
from contextvars import ContextVar
from dataclasses import field, replace

from sympy import Basic, Integral, Rational, Sum, Tuple

from symest.algebra.expr.binders import rebuild
from symest.algebra.present.indices import with_first_indices
from symest.frozen import frozen
from symest.model.law import Law
from symest.model.quantities import Expectation, Fisher, Quantity
from symest.results.records import Explanation, Result
from symest.results.steps import Equation, Remark, Step, Tabulation, ValuesGiven, Words
from symest.results.unevaluated import InDecimals


@frozen
class _Said:
    in_solution: set[Hashable] = field(default_factory=set)
    in_answer: set[Hashable] = field(default_factory=set)
    asked: Basic | None = None


_said: ContextVar[_Said] = ContextVar("said")


def citing(explain: Explanation, derived: set[Hashable] | None = None, asked: Basic | None = None) -> tuple[Step, ...]:
    """The steps of an explanation. `derived` is what earlier answers have shown, and is added to.

    `asked` is the subject of the question, whose own working is never replaced by a quoted formula.
    """
    said = _said.get(_Said()) if derived is None else _Said(derived)
    token = _said.set(said if asked is None else replace(said, asked=asked))
    try:
        steps = explain()
        return tuple(steps if derived is None else _without_repeated_chains(steps, derived))
    finally:
        _said.reset(token)


def is_asked(quantity: Basic) -> bool:
    """Whether the quantity is the subject of the question whose steps are being written."""
    return _said.get(_Said()).asked == quantity


def shown_equal_to(formula: Basic) -> list[Basic]:
    """The results of the chains of equations from this formula that earlier answers have shown."""
    keys = (key for key in _said.get(_Said()).in_solution if isinstance(key, tuple) and len(key) == 3)
    return sorted((key[1] for key in keys if key[0] == formula and key[2] == "claim"), key=str)


def found_earlier() -> list[Basic]:
    """The quantities that earlier answers have derived and this one has not yet used, in a fixed order."""
    said = _said.get(_Said())
    keys = (key for key in said.in_solution - said.in_answer if isinstance(key, tuple) and len(key) == 2)
    return sorted((key[0] for key in keys if isinstance(key[0], Quantity)), key=str)


def once(subject: tuple[Basic, Hashable], written: Basic, result: Result) -> Explanation:
    """The explanation of a result, which only cites it where the solution has already derived it.

    The `subject` is the quantity, with the data that it was found for.
    """

    def steps() -> Iterator[Step]:
        said, key = _said.get(), _key(*subject, result)
        if key in said.in_answer:
            return
        said.in_answer.add(key)
        if key not in said.in_solution:
            said.in_solution.add(key)
            yield from _without_repeats(result.explain, said)
        elif isinstance(result.value, Basic) and not isinstance(result.value, Law) and result.value != written:
            yield Equation(written, result.value, "found above")

    return lambda: citing(steps)


def _key(quantity: Basic, data: Hashable, result: Result) -> tuple[Basic, Hashable]:
    """What tells one result from another. The same information is one result, whatever else is taken as known."""
    if isinstance(quantity, Fisher):
        return rebuild(quantity, (*quantity.args[:2], Tuple(), *quantity.args[3:])), (data, result.value)
    return with_first_indices(quantity), data


def _without_repeats(explain: Explanation, said: _Said) -> Iterator[Step]:
    for step in _without_what_was_introduced(explain(), said.in_solution):
        if not isinstance(step, Remark) or step.again is None:
            yield step
        elif step not in said.in_solution:
            said.in_solution.add(step)
            yield Remark(step.text)
        elif step.again:
            yield Remark(step.again)


def _without_what_was_introduced(steps: Iterable[Step], said: set[Hashable]) -> Iterator[Step]:
    """The steps, less those that are introduced by a sentence that has been said."""
    skipped: tuple[Step, ...] = ()
    for step in steps:
        if step not in skipped:
            skipped = step.introduces if isinstance(step, Remark) and step.introduces and step in said else ()
            yield step


def _without_repeated_chains(steps: Iterable[Step], earlier: set[Hashable]) -> Iterator[Step]:
    """The steps, less any chain that this answer has shown. One from an earlier answer is cut to its result."""
    here: set[Hashable] = set()
    for chain in _chains(_without_what_was_introduced(steps, earlier)):
        first, last = chain[0], chain[-1]
        if isinstance(first, Equation) and isinstance(last, Equation) and first.left is not None:
            yield from _chain_or_its_result(chain, first, last, here, earlier)
        elif isinstance(first, Remark) and isinstance(first.text, ValuesGiven):
            new = [item for item in first.text.items if item not in earlier]
            here.update(new)
            yield from [Remark(ValuesGiven.of(new))] if new else []
        elif isinstance(first, Remark) and first.again is not None and first in earlier:
            yield from [Remark(first.again)] if first.again else []
        elif isinstance(first, Remark) and first.again is not None:
            here.add(first)
            yield first
        elif not _is_a_table_of_figures(first):
            yield from chain
        elif first not in earlier:
            here.add(first)
            yield first
    earlier |= here


def _chain_or_its_result(
    chain: list[Step], first: Equation, last: Equation, here: set[Hashable], earlier: set[Hashable]
) -> Iterator[Step]:
    """The chain, its result if an earlier answer has it, or nothing if this one has. It is added to `here`."""
    is_recalled = len(chain) > 1 and tuple(chain) in earlier and tuple(chain) not in here
    here.add(tuple(chain))
    if is_recalled and (cited := _cited(first, last)):
        yield from cited
        return
    is_identity = all(isinstance(line, Equation) and line.relation == "=" for line in chain)
    key = (first.left, last.right, first.role)
    if not is_identity or first.role == "supposition" or key not in here | earlier:
        yield from chain
    elif key not in here:
        yield replace(first, right=last.right, reason="found above" if first.role == "claim" else "as above")
    here.add(key)


def _is_a_table_of_figures(step: Step) -> bool:
    return isinstance(step, Tabulation) and any(isinstance(cell, InDecimals) for row in step.rows for cell in row)


def _cited(first: Equation, last: Equation) -> list[Equation]:
    """What stands for a chain that an earlier answer has shown, if it ends in a law, a figure or a mean."""
    if last.relation == "~":
        # A law that holds only under a null hypothesis keeps its "when θ = 1".
        parts = last.reason.parts if isinstance(last.reason, Words) else ()
        reason = Words((*parts[:4], ", as above")) if parts[:1] == ("when ",) else "as above"
        return [first, replace(last, reason=reason)] if first.relation == "=" else []
    is_a_mean = isinstance(first.left, Expectation) and isinstance(first.right, Integral | Sum)
    if first.role == "supposition" and (is_a_mean or isinstance(last.right, InDecimals | Rational)):
        return [replace(last, left=first.left, reason="found above")]
    return []


def _chains(steps: Iterable[Step]) -> list[list[Step]]:
    """Each chain of equations as one list, and each other step alone."""
    chains: list[list[Step]] = []
    for step in steps:
        if not (chains and isinstance(step, Equation) and step.left is None):
            chains.append([])
        chains[-1].append(step)
    return chains
