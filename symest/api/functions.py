"""Computing a quantity, deriving it with steps, and proving a claim."""

from collections.abc import Callable, Mapping
from functools import partial
from inspect import Parameter, Signature, signature
from pathlib import Path
from typing import Any

from sympy import Basic, Expr, S, Symbol, Tuple

import symest.workers as workers
from symest.algebra.expr.exact import exact
from symest.algebra.matrices.build import alike
from symest.api.arguments import setting_for
from symest.api.twins import with_parameters
from symest.checks.table import import_checks
from symest.documents import check_file, check_files
from symest.errors import InvalidQuestion
from symest.evaluate.bare import value_of
from symest.evaluate.checked import evaluate_checked
from symest.evaluate.methods import every_method
from symest.model import quantities
from symest.model.context import Context, Independent
from symest.model.families import Mass
from symest.model.foreign import in_our_terms
from symest.model.law import Law
from symest.model.pickling import Explained, dumps
from symest.model.sequences import Sample
from symest.model.vectors import shaped
from symest.problems.checking import checked_steps
from symest.problems.claims import decide_at
from symest.proof.verdicts import RELATIONS
from symest.results.findings import Report
from symest.results.records import Claim, Derivation, Verdict
from symest.results.table import Table

# A call with `timeout=` works in a new process each time, which inherits these imports where it can.
every_method()
import_checks()


def value(
    expr: Any, *, assume: Any = None, data: Any = None, at: Any = None, check: bool = True, timeout: float | None = None
) -> Any:
    """The value of an expression, with each quantity in it worked out.

    `assume` is a condition or a list of them. `data` are the values of the one sample, or a mapping from samples to
    their values. `at` maps constants to values, which never make a parameter known to an estimator.
    `check=False` skips the independent check. After `timeout` seconds the work is stopped, with Undecided.

    >>> X = se.Sample("X", se.Poisson(theta), size=n)
    >>> se.value(se.Variance(X.mean()) / se.CRLB(X, theta))
    1
    """
    expr = _expression(expr)
    return with_parameters(_within(timeout, value_of, expr, *setting_for(expr, assume, data, at), check))


def derive(
    expr: Any, *, assume: Any = None, data: Any = None, at: Any = None, check: bool = True, timeout: float | None = None
) -> Derivation:
    """The value of an expression, with its conditions and its worked steps, as a Derivation.

    >>> found = se.derive(se.Expectation(se.Sample("X", se.Moments(mu, sigma**2), size=n).var(ddof=1)))
    >>> found.value, found.conditions
    (sigma**2, (n >= 2,))
    """
    expr = _expression(expr)
    return _within(timeout, _derivation, expr, *setting_for(expr, assume, data, at), check)


def _derivation(expr: Basic, context: Context, values: Mapping[Symbol, Expr], check: bool) -> Derivation:
    evaluation = evaluate_checked(expr, context, values, check=check)
    result = evaluation.final
    steps = partial(checked_steps, expr, evaluation, context)
    found = with_parameters(result.value)
    return Derivation(expr, found, result.conditions, steps, result.notes, context, evaluation.check)


def prove(
    left: Any,
    right: Any = True,
    relation: str = "=",
    *,
    assume: Any = None,
    data: Any = None,
    at: Any = None,
    check: bool = True,
    timeout: float | None = None,
) -> Verdict:
    """The Verdict on `left relation right`: proved wherever both sides are defined, refuted, or undecided.

    `prove(Independent(T, U))` asks whether statistics are independent.

    >>> X = se.Sample("X", se.Moments(mu, sigma**2), size=n)
    >>> se.prove(se.Variance(X.mean()), sigma**2, "<=").status
    'proved'
    """
    relation = "=" if relation == "==" else relation
    if relation not in RELATIONS:
        raise InvalidQuestion(f"the relation must be one of {', '.join(RELATIONS)}, not {relation!r}")
    if not isinstance(left, Independent):
        left, right = alike(_expression(left), _expression(right))
    elif (right := exact(right)) is not S.true:
        raise InvalidQuestion("independence is a claim by itself: write prove(Independent(X, Y))")
    claim = Claim(left, right, relation)  # type: ignore[arg-type]
    return _within(timeout, decide_at, claim, *setting_for(Tuple(left, right), assume, data, at), check)


def check(
    path: str | Path, given: str = "", preamble: str | Path | None = None, timeout: float | None = None
) -> Report:
    """The report on each step of a LaTeX or Markdown text.

    `given` is in the problem notation, and `timeout` is the seconds allowed for each step.

    >>> "refuted" in [step.verdict for step in se.check("examples/sample-mean.tex").steps]
    True
    """
    if timeout is None:
        return check_file(path, given, preamble)
    (report,) = check_files([path], given, preamble, timeout)
    return report


def _within(timeout: float | None, work: Callable[..., Any], *args: Any) -> Any:
    """What `work` returns. With a `timeout` it runs in a process that can be stopped, and so do a record's steps."""
    return work(*args) if timeout is None else workers.call(partial(_with_steps, work, *args), timeout, dumps)


def _with_steps(work: Callable[..., Any], *args: Any) -> Any:
    found = work(*args)
    if isinstance(found, Explained):
        found.read_steps()
    return found


def _expression(given: Any) -> Basic:
    expr = in_our_terms(exact(given))
    return shaped(expr) if isinstance(expr, quantities.Quantity) else expr


def _as_statistic(given: Any) -> Any:
    """One draw from a law or a table, so that `variance(law)` has a meaning. Anything else is left as it is."""
    law = Mass(dict(given)) if isinstance(given, Table) else given
    return Sample("X", law) if isinstance(law, Law) else given


def computing(kind: type[quantities.Quantity]) -> Callable[..., Any]:
    """The public function that computes a quantity: it takes the quantity's arguments, and those of `value`."""
    answer = derive if kind is quantities.Compare else value
    common = [each for each in signature(answer).parameters.values() if each.kind is Parameter.KEYWORD_ONLY]

    def compute(*args: Any, **keywords: Any) -> Any:
        options = {each.name: keywords.pop(each.name) for each in common if each.name in keywords}
        if any(isinstance(each, bool) for each in (*args, *keywords.values())):
            raise InvalidQuestion("== and != compare at once, and give True or False; write Eq(a, b) or Ne(a, b)")
        if any(isinstance(each, Law | Table) for each in args[1:]) and kind.arguments[0].kind == "statistic":
            raise InvalidQuestion("only the first statistic may be a law; make draws from the others with Sample")
        if args and kind.arguments and kind.arguments[0].kind == "statistic":
            args = (_as_statistic(args[0]), *args[1:])
        return answer(kind(*args, **keywords), **options)

    compute.__name__ = compute.__qualname__ = kind.function
    compute.__module__, compute.__doc__ = "symest", kind.__doc__
    parameters = [*kind.__signature__.parameters.values(), *(each.replace(annotation=each.empty) for each in common)]
    compute.__signature__ = Signature(parameters)  # type: ignore[attr-defined]
    return compute
