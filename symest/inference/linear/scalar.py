"""Least squares for a model that is written term by term."""

from collections.abc import Iterator
from dataclasses import replace

from sympy import Add, Eq, Expr, Ge, Gt, Indexed, S, Symbol, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, fresh_index, readable_indices, substitute, sum_over
from symest.algebra.expr.conditions import EVERY
from symest.algebra.expr.data_sums import settled
from symest.algebra.normal_form.normal import normalise
from symest.algebra.polynomials.coefficients import linear
from symest.algebra.present.tidy import textbook, tidy
from symest.errors import NotUnique, Undecided
from symest.inference.linear.design import hat, is_vector, responses_of
from symest.inference.linear.equations import NormalEquations
from symest.model.families import Family, Moments
from symest.model.quantities import OLS, WLS, Estimation, components, is_random
from symest.model.variables import POSITION, Definition, Variable, label_of
from symest.results.arithmetic import stated
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, Text, listing, say
from symest.results.unevaluated import Factors, Raised, Terms


def in_scalar_form(question: Question) -> Result | None:
    quantity = question.quantity
    if not isinstance(quantity, OLS | WLS) or any(map(is_vector, quantity.samples)):
        return None
    equations = NormalEquations(responses_of(question), question.domain)
    if equations.redundant:
        return _estimable(question, equations)
    everything = _estimator(quantity, *equations.coefficients)
    if quantity == everything:
        return _fitted(question, equations)
    # All the coefficients are found together, so that a solution derives them once.
    joint = question.ask(everything)
    values = joint.value if isinstance(joint.value, Tuple) else [joint.value]
    value = substitute(quantity.target, dict(zip(equations.coefficients, values, strict=True)))

    def explain() -> Iterator[Step]:
        steps = list(joint.explain())
        if len(steps) > 1:
            yield from steps
        elif quantity.target == equations.intercept and equations.slopes:
            slopes = {name: _estimator(quantity, name) for name in equations.slopes}
            yield from (
                Equation(slopes[name], values[equations.coefficients.index(name)], "found above") for name in slopes
            )
            yield Equation(question.written, equations.intercept_from(slopes), "from its normal equation")
        if not quantity.target.is_Symbol:
            yield Equation(question.written, value, "putting in the estimators of the coefficients")

    return replace(joint, value=value, explain=explain)


def _estimator(quantity: Estimation, *targets: Expr, known: tuple[Symbol, ...] = ()) -> Estimation:
    return type(quantity)(quantity.samples, *targets, known=sorted({*quantity.known, *known}, key=str))


def _estimable(question: Question, equations: NormalEquations) -> Result:
    """The estimate under collinear regressors, if it is the same whatever the spare coefficients are."""
    quantity, spare = question.quantity, equations.redundant
    rest = [name for name in equations.coefficients if name not in spare]
    names = ", ".join(map(str, spare))
    notes = tuple(_restriction_note(question, equations.coefficients))
    if rest:
        joint = question.ask(_estimator(quantity, *rest, known=tuple(spare)))
        values = dict(zip(rest, joint.value if len(rest) > 1 else [joint.value], strict=True))
        parts = [normalise(settled(substitute(t, values)), question.domain) for t in components(quantity.target)]
        if not free_names(Tuple(*parts)) & set(spare):
            value = tidy(Tuple(*parts) if isinstance(quantity.target, Tuple) else parts[0], question.domain)
            remark = Remark(f"The regressors are collinear, but the answer is the same for any value of {names}.")
            return replace(joint, value=value, notes=notes, explain=lambda: [remark, *joint.explain()])
        lines = (linear(part, name) for part in parts for name in spare)
        if not any(line is not None and question.domain.is_nonzero(line[1]) for line in lines):
            raise Undecided("the regressors are collinear")
    raise NotUnique(f"the regressors are collinear, so any value of {quantity.target} fits as well as another")


def _fitted(question: Question, equations: NormalEquations) -> Result:
    needs, generic = where_solvable(question, equations)
    values = equations.values
    value = Tuple(*values.values()) if len(values) > 1 else values[equations.coefficients[0]]
    asked = [result for response in equations.responses for result in response.asked]
    result = Result.resting_on(asked, value, lambda: _steps(question, equations, _spread(equations)))
    notes = [*_restriction_note(question, equations.coefficients)]
    return replace(result, conditions=(*result.conditions, *needs), generic=generic, notes=(*result.notes, *notes))


def _spread(equations: NormalEquations) -> Boolean:
    """The condition that the regressors are not collinear."""
    return Gt(textbook(equations.ring, equations.determinant), 0, evaluate=False)


def where_solvable(question: Question, equations: NormalEquations) -> tuple[tuple[Boolean, ...], tuple[Boolean, ...]]:
    """The conditions for the equations to have one solution, and apart from them any that almost every sample meets."""
    count, observations = len(equations.coefficients), Add(*(response.size for response in equations.responses))
    if question.domain.is_negative(observations - count):
        raise Undecided(f"{count} coefficients cannot all be found from {observations} observations")
    spread = _spread(equations)
    is_open = any(atom in equations.sums for atom in equations.determinant.atoms())
    needs = [spread, *(Gt(substitute(w, {POSITION: EVERY}), 0, evaluate=False) for w in equations.weights)]
    needs = [
        condition for condition in needs if (condition is spread and is_open) or not question.domain.holds(condition)
    ]
    enough = Ge(observations, count)
    if spread in needs and not is_open and question.domain.given(enough).holds(spread):
        needs[0] = enough
    elif spread in needs and _almost_surely_independent(equations):
        return (*needs[1:], *([enough] if count > 1 else [])), (spread,)
    return tuple(needs), ()


def _almost_surely_independent(equations: NormalEquations) -> bool:
    """Whether each regressor is its own sample from a density."""
    columns = [equations.column(equations.responses[0], name) for name in equations.slopes]
    labels = [label_of(column) if isinstance(column, Indexed) else None for column in columns]
    laws = [label.law if isinstance(label, Variable) and label.iid else None for label in labels]
    return all(isinstance(law, Family) and not isinstance(law, Moments) and not law.discrete for law in laws)


def _restriction_note(question: Question, coefficients: list[Symbol]) -> Iterator[Text]:
    for fact in question.context.facts:
        if free_names(fact.statement) & set(coefficients) and not is_random(fact.statement):
            if isinstance(fact.statement, Eq) and free_names(fact.statement) <= set(coefficients):
                raise Undecided("the coefficients are tied by an equation: write the model with it put in")
            yield say("Least squares does not use the restriction {}.", fact.statement)


def _steps(question: Question, equations: NormalEquations, spread: Boolean) -> Iterator[Step]:
    names = equations.coefficients
    yield from setting_up(equations)
    reason: Text
    short = notation_for_sums(equations)
    yield from [Remark("Write", again="")] if short else []
    yield from (Equation(name, total, role="definition") for total, name in short.items())
    hats = {name: hat(name) for name in names}
    yield from _known_sums(equations)
    if equations.intercept is not None and equations.slopes:
        yield Remark(say("The equation for {} gives", equations.intercept))
        yield Equation(hats[equations.intercept], equations.intercept_from(hats), role="supposition")
        yield Remark(f"Putting this into the other equation{'s' if equations.slopes[1:] else ''} and collecting terms,")
    for row, right in zip(equations.gram, equations.right, strict=True):
        entries = [textbook(equations.ring, entry) for entry in (*row, right)]
        *cells, total = (_shortened(entry, short) for entry in entries)
        left = Add(*(cell * hats[name] for cell, name in zip(cells, equations.slopes, strict=True)))
        reason = "collecting terms" if equations.intercept is None else ""
        yield Equation(left, total, reason, role="supposition")
    values = {name: _shortened(value, short) for name, value in equations.values.items()}
    for name in equations.slopes:
        reason = (
            "solving"
            if spread.lhs.is_number
            else say("solving, where {}{}", _shortened(spread, short), _meaning(equations))
        )
        yield Equation(_estimator(question.quantity, name), values[name], reason)
    if equations.intercept is not None and not equations.slopes:
        yield Equation(_estimator(question.quantity, equations.intercept), equations.intercept_from({}), "solving")
    yield Remark(
        say(
            "This is the unique minimum: by the normal equations, any other choice adds {} to the sum of squares.",
            _excess(equations, hats),
        )
    )


def _known_sums(equations: NormalEquations) -> Iterator[Step]:
    """The mean and the sum of squares of a lone regressor whose values are known, since the equations hold them."""
    if len(equations.slopes) != 1 or len(equations.responses) != 1 or equations.weights != [1]:
        return
    (name,), (response,) = equations.slopes, equations.responses
    x, squares = response.regressors[name], equations.ring.expr(equations.gram[0][0])
    if not (isinstance(x, Indexed) and squares.is_number):
        return
    if equations.intercept is None:
        yield Remark(say("Here {}.", stated(sum_over(x**2, POSITION, 1, response.size), squares)))
        return
    index = fresh_index(POSITION, x)
    mean = sum_over(substitute(x, {POSITION: index}), index, 1, response.size) / response.size
    values = stated(mean, equations.ring.expr(equations.mean_of(name)))
    yield Remark(say("Here {} and {}.", values, stated(sum_over((x - mean) ** 2, POSITION, 1, response.size), squares)))


def setting_up(equations: NormalEquations) -> Iterator[Step]:
    """The steps that state the sum of squares and its normal equations."""
    names, weighted = equations.coefficients, any(weight != 1 for weight in equations.weights)
    if weighted:
        yield Remark(say("The weights {} are inversely proportional to the variances.", listing(equations.weights)))
    method = "Weighted least squares" if weighted else "Least squares"
    yield Remark(say("{} chooses {} to minimise {}.", method, listing(names), _weighted_sum(equations, None)))
    if names[1:]:
        yield Remark("Setting each partial derivative to 0 gives the normal equations:")
    else:
        yield Remark("Setting its derivative to 0 gives the normal equation:")
    yield from (Equation(_weighted_sum(equations, name), S.Zero, role="supposition") for name in names)


def _weighted_sum(equations: NormalEquations, name: Symbol | None) -> Expr:
    """The sum of squared residuals; or the fitted residuals times the regressor of `name`."""
    sums = []
    for response, weight in zip(equations.responses, equations.weights, strict=True):
        fitted = [(n if name is None else hat(n)) * column for n, column in response.regressors.items()]
        residual = Terms(response.term, *(-term for term in (response.offset, *fitted) if term != 0))
        scale = weight if name is None else weight * equations.column(response, name)
        body = Raised(residual, 2) if name is None else residual
        if scale != 0:
            sums.append(sum_over(body if scale == 1 else Factors(scale, body), POSITION, 1, response.size))
    return sums[0] if len(sums) == 1 else Terms(*sums)


def _excess(equations: NormalEquations, hats: dict[Symbol, Symbol]) -> Expr:
    sums = []
    for response, weight in zip(equations.responses, equations.weights, strict=True):
        change = Add(*(column * Terms(name, -hats[name]) for name, column in response.regressors.items()))
        square = weight * Raised(change, 2)
        if len(response.regressors) == 1:
            ((name, column),) = response.regressors.items()
            square = weight * column**2 * Raised(Terms(name, -hats[name]), 2)
        sums.append(sum_over(square, POSITION, 1, response.size))
    return Add(*sums)


def notation_for_sums(equations: NormalEquations) -> dict[Expr, Definition]:
    """The short name of each centred sum that has one."""
    return {total: name for total, pair in equations.sums.items() if (name := _named(total, *pair)) is not None}


def _named(total: Expr, first: Expr, second: Expr) -> Definition | None:
    """S_xy, for sequences that are called by single letters."""
    letters = [label_of(column).name if isinstance(column, Indexed) else "" for column in (first, second)]  # type: ignore[union-attr]
    plain = all(len(letter) == 1 for letter in letters) and first.indices == second.indices == (POSITION,)
    return Definition("S_" + "".join(letters), total) if plain else None


def _shortened(expr: Expr, short: dict[Expr, Definition]) -> Expr:
    return substitute(expr, {readable_indices(total): name for total, name in short.items()})


def _meaning(equations: NormalEquations) -> Text:
    if len(equations.slopes) > 1 or len(equations.responses) > 1:
        return " (the regressors are not collinear)"
    regressor = equations.column(equations.responses[0], equations.slopes[0])
    return say(" (the {} are not all {})", regressor, "0" if equations.intercept is None else "equal")
