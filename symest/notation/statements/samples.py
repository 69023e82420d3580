"""Which samples an estimator or a likelihood is formed from."""

from collections.abc import Collection
from itertools import combinations

from sympy import Add, Basic, Indexed, IndexedBase, MatrixSymbol, Symbol, Tuple

from symest.algebra.expr.binders import free_names
from symest.model.law import Law
from symest.model.quantities import QUANTITIES, Quantity
from symest.model.quantities.testing import ANOVA, Testing
from symest.model.variables import (
    POSITIONS,
    Definition,
    Variable,
    draws_in,
    names_within,
    unfold,
    variables_in,
    with_ancestors,
)
from symest.model.vectors import VectorMoments
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import mistake


def samples_for(call: Call, target: Basic, labels: list[Basic], observed: Collection[str]) -> tuple[Basic, ...]:
    """The samples, or the responses that stand for them, that an estimator of `target` is formed from."""
    variables = [label for label in labels if isinstance(label, Variable)]
    defined = [label for label in labels if isinstance(label, Definition)]
    if call.name.letter in ("OLS", "WLS"):
        return _not_through_records(call, _regressed(call, target, variables, defined, observed), defined, observed)
    responses = list(filter(_is_response, defined))
    in_laws = free_names(Tuple(*(variable.law for variable in variables if variable.law is not None)))
    samples: list[Basic] = []
    for variable in variables:
        own = [response for response in responses if variable in variables_in(response)]
        standing = [] if variable.name in observed else _standing_for_errors(own, in_laws, observed)
        if not standing and variable.name not in observed:
            # The terms of a sequence are parameters once they are asked for.
            standing = [response for response in own if _sequences(response.body) & _sequences(target) - in_laws]
        if len(standing) > 1 and standing[0].name not in observed:
            raise _two_responses(call, standing)
        if not standing and variable.name not in observed:
            standing = _single_records(variable, defined, observed)
        samples += standing or [variable]
    if not any(variable.law is not None for variable in variables):
        raise mistake(call.node, f"{call.name.letter} needs a sample with a stated law")
    samples = _without_the_future(_without_latent(call, samples, observed), target, observed)
    if getattr(QUANTITIES.get(call.name.letter), "from_observed", False):
        samples = _observed_ones(samples, target, observed)
    return tuple(dict.fromkeys(samples))


def only_recorded(
    call: Call, samples: tuple[Basic, ...], recorded: Collection[str], observed: Collection[str]
) -> tuple[Basic, ...]:
    """The samples that are observed, once an `observe` with no values has said what is recorded."""
    seen = tuple(sample for sample in samples if not recorded or sample.name in observed)
    if not seen:
        raise mistake(call.node, f"{call.name.letter} needs {samples[0].name}, which is not among what is observed")
    return seen


def _without_the_future(samples: list[Basic], target: Basic, observed: Collection[str]) -> list[Basic]:
    """The samples without an unobserved Y that only the target is about, as in Bayes(P(Y = 0)) once X is observed."""
    seen = [sample for sample in samples if sample.name in observed]
    asked = [sample for sample in samples if sample not in seen and sample in variables_in(target)]
    is_enough = seen and names_within(Tuple(*asked)) - set(asked) <= names_within(Tuple(*seen))
    return [sample for sample in samples if sample not in asked] if is_enough else samples


def _without_latent(call: Call, samples: list[Basic], observed: Collection[str]) -> list[Basic]:
    """The samples without the unobserved components of a joint law and the unobserved levels of a hierarchy."""
    variables = [sample for sample in samples if isinstance(sample, Variable)]
    latent = set()
    for variable in variables:
        others = {*variable.components, *with_ancestors(variable.parents)} - {variable}
        if variable.name in observed:
            latent |= {other for other in others if other.name not in observed}
        elif variable.parents and not observed and not issubclass(QUANTITIES[call.name.letter], Testing | ANOVA):
            name, parent = variable.name, min(parent.name for parent in variable.parents)
            hint = f"write `observe {name}`, or `observe {parent}, {name}`"
            raise mistake(call.node, f"it is not clear whether {parent} is observed", hint)
    return [sample for sample in samples if sample not in latent]


def _observed_ones(samples: list[Basic], target: Basic, observed: Collection[str]) -> list[Basic]:
    """The samples that are observed; all of them where none is, or where only the others have the target."""
    seen = [sample for sample in samples if sample.name in observed]
    unseen = names_within(Tuple(*samples)) - names_within(Tuple(*seen))
    return samples if not seen or (free_names(target) & unseen and not variables_in(target)) else seen


def _standing_for_errors(
    responses: list[Definition], in_laws: frozenset[Symbol], observed: Collection[str]
) -> list[Definition]:
    """Those of a variable's responses that are observed, or else that bring in a parameter of their own."""
    seen = [response for response in responses if response.name in observed]
    shifted = [response for response in responses if _parameters(response) - in_laws]
    # The errors may reach a response through other names, and are no more observed for that.
    first = [response for response in shifted if names_within(response.body).isdisjoint(shifted)]
    return seen or list(filter(_is_direct, shifted)) or first or list(filter(_adds_a_parameter, responses))


def _adds_a_parameter(response: Definition) -> bool:
    """Whether it is an unknown plus an error, as theta + u is. A deviation such as X - mu is no response."""
    offset, rest = unfold(response.body).as_independent(*variables_in(response), as_Add=True)
    is_error = any(not variables_in(rest / draw) for draw in draws_in(rest))
    return (
        is_error and bool(_constants(offset)) and not all(t.could_extract_minus_sign() for t in Add.make_args(offset))
    )


def _single_records(variable: Variable, defined: list[Definition], observed: Collection[str]) -> list[Definition]:
    """The single values that stand for a sample: those that are observed, or else a measurement for each error."""
    own = [d for d in defined if not d.shape and variable in variables_in(d) and not unfold(d.body).has(Quantity)]
    measurements = [label for label in own if _is_measurement(label) and _adds_a_parameter(label)]
    errors = {draw for label in measurements for draw in draws_in(unfold(label.body))}
    every = measurements if variable.shape == (len(errors),) and len(errors) == len(measurements) else []
    return [label for label in own if label.name in observed] or every


def _regressed(
    call: Call, target: Basic, variables: list[Variable], defined: list[Definition], observed: Collection[str]
) -> tuple[Basic, ...]:
    """Every response that has the coefficient, or shares a coefficient with one that does."""
    responses = list(filter(_is_response, defined))
    taken = variables_in(Tuple(*(response for response in responses if _parameters(response))))
    responses += [label for label in defined if _is_measurement(label) and not variables_in(label) & taken]
    drawn = {v: _constants(v.law) for v in variables if v.law is not None}
    means = {v: _constants(_mean(v.law)) for v in variables if v.law is not None}
    wanted = free_names(target)
    while True:
        found = [v for v in drawn if free_names(target) & drawn[v] or wanted & means[v]]
        chosen = _responses_with(wanted, responses, found, observed)
        found = [v for v in found if v not in variables_in(Tuple(*chosen))]
        tied = wanted.union(*map(_parameters, chosen), *(means[v] for v in found))
        if tied == wanted:
            break
        wanted = tied
    if not chosen and not found:
        hint = "define the model, as in Y_i = beta_0 + beta_1 x_i + epsilon_i"
        raise mistake(call.node, "no response has this coefficient", hint)
    _check_separate_errors(call, chosen)
    return (*found, *chosen)


def _not_through_records(
    call: Call, responses: tuple[Basic, ...], defined: list[Definition], observed: Collection[str]
) -> tuple[Basic, ...]:
    """The responses, unless one of them is seen only through a function of it, such as a censored value."""
    records = [label for label in defined if label.name in observed and label.shape and label not in responses]
    for response in (response for response in responses if response.name not in observed):
        for record in (record for record in records if response in names_within(record.body)):
            raise mistake(call.node, f"least squares needs {response.name}, and only {record.name} is observed")
    return responses


def _check_separate_errors(call: Call, responses: list[Definition]) -> None:
    for pair in combinations(responses, 2):
        if draws_in(unfold(pair[0].body)) & draws_in(unfold(pair[1].body)):
            raise _two_responses(call, list(pair))


def _responses_with(
    wanted: frozenset[Symbol], responses: list[Definition], drawn: list[Variable], observed: Collection[str]
) -> list[Definition]:
    """The responses with a wanted coefficient: those observed, and others whose errors are not yet accounted for."""
    holding = [response for response in responses if wanted & _parameters(response)]
    seen = [response for response in holding if response.name in observed]
    unseen = [r for r in holding if not variables_in(r) & {*drawn, *variables_in(Tuple(*seen))}]
    return seen + (list(filter(_is_direct, unseen)) or unseen)


def _mean(law: Law) -> Basic:
    """The whole law, where its mean is not known."""
    return law.mean if isinstance(law, VectorMoments) else mean if (mean := law.moment(1)) is not None else law


def _two_responses(call: Call, responses: list[Definition]) -> Exception:
    return mistake(call.node, f"either {responses[0].name} or {responses[1].name} could be the response")


def _is_response(label: Definition) -> bool:
    """A response has one term for each term of its errors, where a statistic sums them up."""
    variables = variables_in(label)
    if not variables or unfold(label.body).has(Quantity):
        return False
    if label.shape:
        return any(variable.shape for variable in variables)
    vectors = {part.shape for part in unfold(label.body).atoms(MatrixSymbol) if variables_in(part)}
    return not any(variable.shape for variable in variables) and (
        not vectors or getattr(label.body, "shape", None) in vectors
    )


def _is_direct(response: Definition) -> bool:
    return bool(response.body.atoms(Variable))


def _is_measurement(label: Definition) -> bool:
    """Y_1 = a + u_1 is one weighing of a design."""
    body = unfold(label.body)
    draws = [term for term in body.atoms(Indexed) if variables_in(term)]
    return not label.shape and len(draws) == 1 and draws[0].indices[0].is_Integer and not body.has(Quantity)


def _sequences(expr: Basic) -> frozenset[Symbol]:
    """The sequences of constants with no values."""
    bases = unfold(expr).atoms(IndexedBase)
    return frozenset(base.label for base in bases if type(base.label) is Symbol)


def _parameters(response: Definition) -> frozenset[Symbol]:
    return _constants(unfold(response.body))


def _constants(expr: Basic) -> frozenset[Symbol]:
    """The names that could be estimated: no variable, known sequence, size or shape."""
    sizes = [size for variable in variables_in(expr) for size in variable.shape]
    shapes = [size for part in expr.atoms(MatrixSymbol) for size in part.shape]
    designs = [part for part in expr.atoms(MatrixSymbol) if part.cols != 1]
    known = Tuple(*POSITIONS, *variables_in(expr), *expr.atoms(Indexed), *sizes, *shapes, *designs)
    return free_names(expr) - free_names(known)
