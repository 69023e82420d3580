"""Which samples an estimator or a likelihood is formed from."""

from collections.abc import Collection

from sympy import Basic, Indexed, MatrixSymbol, Symbol, Tuple

from symest.algebra.binders import free_names
from symest.model.quantities import Quantity
from symest.model.variables import POSITION, Definition, Variable, unfold, variables_in
from symest.notation.formulas.scope import Call
from symest.notation.syntax.tree import mistake


def samples_for(call: Call, target: Basic, labels: list[Basic], observed: Collection[str]) -> tuple[Basic, ...]:
    variables = [label for label in labels if isinstance(label, Variable)]
    responses = [label for label in labels if isinstance(label, Definition) and _is_response(label)]
    if call.name.letter in ("OLS", "WLS"):
        return _regressed(call, target, variables, responses, observed)
    in_laws = free_names(Tuple(*(variable.law for variable in variables if variable.law is not None)))
    samples: list[Basic] = []
    for variable in variables:
        own = [response for response in responses if variable in variables_in(response)]
        seen = [response for response in own if response.name in observed]
        shifted = [response for response in own if _is_direct(response) and _parameters(response) - in_laws]
        standing = [] if variable.name in observed else seen or shifted
        if len(standing) > 1:
            raise _two_responses(call, standing)
        samples += standing or [variable]
    if not any(variable.law is not None for variable in variables):
        raise mistake(call.node, f"{call.name.letter} needs a sample with a stated law")
    return tuple(dict.fromkeys(samples))


def _regressed(
    call: Call, target: Basic, variables: list[Variable], responses: list[Definition], observed: Collection[str]
) -> tuple[Basic, ...]:
    wanted = free_names(target)
    found: list[Basic] = [v for v in variables if v.law is not None and wanted & free_names(v.law)]
    defined = [response for response in responses if wanted & _parameters(response)]
    seen = [response for response in defined if response.name in observed]
    defined = seen or ([] if found else list(filter(_is_direct, defined)) or defined)
    if not defined and not found:
        hint = "define the model, as in Y_i = beta_0 + beta_1 x_i + epsilon_i"
        raise mistake(call.node, "no response has this coefficient", hint)
    if sum(len(variables_in(response)) for response in defined) > len(variables_in(Tuple(*defined))):
        raise _two_responses(call, defined)
    return tuple(defined or found)


def _two_responses(call: Call, responses: list[Definition]) -> Exception:
    return mistake(call.node, f"either {responses[0].name} or {responses[1].name} could be the response")


def _is_response(label: Definition) -> bool:
    """A response has one term for each term of its errors, where a statistic sums them up."""
    variables = variables_in(label)
    if not variables or unfold(label.body).has(Quantity):
        return False
    if label.size is not None:
        return any(variable.size is not None for variable in variables)
    vectors = {part.shape for part in unfold(label.body).atoms(MatrixSymbol) if variables_in(part)}
    return all(variable.size is None for variable in variables) and vectors <= {getattr(label.body, "shape", None)}


def _is_direct(response: Definition) -> bool:
    return bool(response.body.atoms(Variable))


def _parameters(response: Definition) -> frozenset[Symbol]:
    body = unfold(response.body)
    sizes = [variable.size for variable in variables_in(body) if variable.size is not None]
    shapes = [size for part in body.atoms(MatrixSymbol) for size in part.shape]
    return free_names(body) - free_names(Tuple(POSITION, *variables_in(body), *body.atoms(Indexed), *sizes, *shapes))
