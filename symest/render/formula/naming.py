"""Names in place of long formulas: S² where a question is about the sample variance, and the reader's own S_xx."""

from collections.abc import Callable, Iterable, Iterator
from copy import copy
from dataclasses import fields, is_dataclass, replace
from functools import lru_cache
from typing import Any

from sympy import Basic, Expr, IndexedBase, MatrixBase, MatrixSymbol, Mul, Sum, Symbol, Tuple, preorder_traversal

from symest.algebra.expr.binders import nodes_of, rebuild, rewrite
from symest.algebra.present.indices import with_first_indices
from symest.model.quantities import Covariance, Estimation, SamplingQuantity, components, has_quantity, is_random
from symest.model.sequences import Sequence
from symest.model.variables import POSITION, Definition, Variable, label_of, unfold, variables_in
from symest.render.formula.layout.estimators import NAMED, of_parameter
from symest.render.formula.layout.order import terms_first
from symest.results.records import Claim
from symest.results.solution import Answer
from symest.results.steps import Equation, Step
from symest.results.unevaluated import plain


class Naming:
    """`subjects` are what is asked. No name that occurs in `beside` is used."""

    def __init__(
        self, subjects: Iterable[Any], beside: Iterable[Any] = (), definitions: Iterable[Definition] = ()
    ) -> None:
        definitions = tuple(definitions)
        constants = (name for name in definitions if not name.shape and not is_random(name))
        # A matrix that is given in full goes by its letter wherever it is a factor.
        listed = (name for name in definitions if isinstance(name.body, MatrixBase))
        self._matrices = {name.body: MatrixSymbol(Symbol(name.name), *name.body.shape) for name in listed}
        self.sums = {_canonical(name.body): name for name in constants if isinstance(name.body, Sum)}
        asked = Tuple(*(formula for subject in subjects for formula in formulas_in(subject) if has_quantity(formula)))
        # A definition that only rescales a sum of squares is itself the name for that.
        asked = Tuple(*asked, *(name.body for name in definitions if asked.has(name) and name.body.is_Add))
        found = {sample for node in nodes_of(asked, Mul) for sample, _ in _variances_in(node)[0]}
        self.names: dict[Variable, Symbol] = {}
        if found:
            taken = {
                name.name
                for item in (asked, *beside)
                for formula in formulas_in(item)
                for name in nodes_of(formula, Symbol)
            }
            names = {
                sample: "S" if len(found) == 1 and "S" not in taken else f"S_{sample.name}"
                for sample in sorted(found, key=str)
            }
            self.names = {sample: Symbol(name) for sample, name in names.items() if name not in taken}

    def definitions(self) -> tuple[Equation, ...]:
        return tuple(
            Equation(name**2, _variance_of(sample), "the sample variance", role="definition")
            for sample, name in self.names.items()
        )

    def answer(self, answer: Answer) -> Answer:
        """Its value stays written out, and so do the steps of an identity between sums."""
        if not (self.names or self.sums or self._matrices) or not any(map(has_quantity, formulas_in(answer.subject))):
            return answer
        return replace(answer, subject=self(answer.subject), explain=lambda: self(answer.steps))

    def __call__(self, item: Any) -> Any:
        """A formula, or any step or record of formulas, with the names put in."""
        if self._matrices:
            item = _mapped(item, self._with_matrices_named)
        if not (self.names or self.sums):
            return item
        return _mapped(item, lambda formula: rewrite(formula, self._named) if formula.has(Sum) else formula)

    def _with_matrices_named(self, formula: Basic) -> Basic:
        if isinstance(formula, MatrixBase) or not formula.has(*self._matrices):
            return formula
        return formula.func(*(self._matrices.get(arg) or self._with_matrices_named(arg) for arg in formula.args))

    def _named(self, node: Basic) -> Basic:
        if isinstance(node, Sum):
            return self.sums.get(_canonical(node), node)
        if node.is_Pow and node.base in {name**2 for name in self.names.values()}:
            return node.base.base ** (2 * node.exp)
        powers, rest = _variances_in(node) if node.is_Mul and not node.is_Matrix else ([], node)
        if not powers or any(sample not in self.names for sample, _ in powers):
            return node
        return Mul(rest, *(self.names[sample] ** (2 * power) for sample, power in powers))


class Abbreviations:
    """The names that the steps give to sums, such as S_xx. Each stands for its sum from its definition on."""

    def __init__(self) -> None:
        self._names: dict[Basic, Basic] = {}
        self._estimators: dict[Basic, Basic] = {}

    def answer(self, answer: Answer) -> Answer:
        """The answer with the names in its steps, its general formula and its conditions."""
        steps = tuple(map(self._step, _with_estimators_named(answer, self._estimators)))
        value = answer.value if isinstance(answer.subject, Claim) else _mapped(answer.value, self._shortened)
        shortened = copy(answer)  # `replace` would drop the decimal that has been worked out
        vars(shortened).update(steps=steps, value=value, conditions=_mapped(answer.conditions, self._shortened))
        return shortened

    def _step(self, step: Step) -> Step:
        if not isinstance(step, Equation) or step.role != "definition" or step.left is None:
            return _mapped(step, self._shortened) if self._names else step
        name = step.left
        self._names = {total: short for total, short in self._names.items() if not short.has(name)}
        if isinstance(name, Definition) and not name.shape and isinstance(name.body, Sum):
            self._names[_canonical(name.body)] = name
            return step
        factors = Mul.make_args(plain(step.right))
        sums = [factor for factor in factors if factor.has(Sum)]
        if name.is_Pow and name.base.is_Symbol and len(sums) == 1 and isinstance(sums[0], Sum):
            # A variance such as S² stands for its sum of squares, times the divisor.
            self._names[_canonical(sums[0])] = name / Mul(*(factor for factor in factors if factor not in sums))
            return step
        return replace(step, right=self._shortened(step.right))

    def _shortened(self, formula: Basic) -> Basic:
        if not formula.has(Sum):
            return formula
        if isinstance(formula, Sum) and _canonical(formula) in self._names:
            return self._names[_canonical(formula)]
        return rebuild(formula, map(self._shortened, formula.args))


def _with_estimators_named(answer: Answer, formulas: dict[Basic, Basic]) -> Iterator[Step]:
    """The steps with Var(θ̂) for the variance of its formula, where the question is about that estimator.

    `formulas` has those of the estimators that earlier steps have found, and is added to.
    """
    asked = {node for formula in formulas_in(answer.subject) for node in formula.atoms(Estimation)} - {answer.subject}
    # What the question writes out for itself keeps that form.
    written = {part for formula in formulas_in(answer.subject) for part in preorder_traversal(formula)}

    def named(node: Basic) -> Basic:
        if isinstance(node, NAMED) and node.target.is_number:
            # Values that were put in for the parameters do not change what is estimated.
            alike = [estimator for estimator in asked if type(estimator) is type(node)]
            return alike[0] if len(alike) == 1 else node
        if not isinstance(node, SamplingQuantity):
            return node
        count = 2 if isinstance(node, Covariance) else 1
        return rebuild(node, (*map(name_of, node.args[:count]), *node.args[count:]))

    def name_of(statistic: Basic) -> Basic:
        for estimator in sorted(asked & formulas.keys(), key=str):
            if (formula := formulas[estimator]) in written:
                continue
            if statistic == formula**2:
                return estimator**2
            if _canonical(unfold(statistic)) == _canonical(unfold(formula)):
                return estimator
        return statistic

    for step in answer.steps:
        yield _mapped(step, lambda formula: rewrite(formula, named)) if asked else step
        if isinstance(step, Equation) and isinstance(step.left, NAMED) and step.role == "claim":
            for target, formula in zip(components(step.left.target), components(step.right), strict=False):
                if isinstance(formula, Expr) and not formula.is_Matrix and is_random(formula) and formula.args:
                    formulas[of_parameter(step.left, target)] = formula


def _mapped(item: Any, function: Callable[[Basic], Basic]) -> Any:
    """A formula, or any step or record of formulas, with the function applied to each."""
    if isinstance(item, Basic):
        return function(item)
    if type(item) is tuple:
        return tuple(_mapped(part, function) for part in item)
    if is_dataclass(item) and not isinstance(item, type):
        return replace(item, **{field.name: _mapped(getattr(item, field.name), function) for field in fields(item)})
    return item


@lru_cache(maxsize=64)
def _variance_of(sample: Variable) -> Expr:
    return Sequence(IndexedBase(sample)[POSITION], sample.size).var(1)


def _variances_in(product: Expr) -> tuple[list[tuple[Variable, Expr]], Expr]:
    """Each sample whose variance is a factor of `product` with its power, and what they multiply."""
    powers = []
    while (found := _variance_in(product))[0] is not None:
        sample, power, product = found
        powers.append((sample, power))
    return powers, product


def _variance_in(product: Expr) -> tuple[Any, Any, Expr]:
    """The sample whose variance is a factor of `product`, its power, and what it multiplies."""
    for factor in Mul.make_args(product):
        base, power = factor.as_base_exp()
        samples = variables_in(base) if isinstance(base, Sum) and (2 * power).is_Integer else ()
        for sample in samples:
            if len(sample.shape) != 1 or sample.size in (1, 2):
                continue
            if not any(label_of(part) == sample for part in base.atoms(IndexedBase)):
                continue
            divisor = sample.shape[0] - 1
            if _canonical(base) == _canonical(_variance_of(sample) * divisor):
                rest = product / factor * divisor**power
                if _is_divided_by(divisor, abs(power), product if power > 0 else 1 / product):
                    return sample, power, rest
    return None, 0, product


def _is_divided_by(divisor: Expr, power: Expr, product: Expr) -> bool:
    if divisor.is_Integer:
        # SymPy takes a number out of a root, so the squares are compared.
        square = Mul(*(factor**2 for factor in Mul.make_args(product) if factor.is_number))
        return square.as_coeff_Mul(rational=True)[0].q % divisor ** (2 * power) == 0
    return bool((product.as_powers_dict()[divisor] + power).is_nonpositive)


@lru_cache(maxsize=1 << 10)
def _canonical(expr: Basic) -> Basic:
    """The same whatever its indices are called."""

    def upright(node: Basic) -> Basic:
        return terms_first(node.base) ** 2 if node.is_Pow and node.exp == 2 and node.base.is_Add else node

    return with_first_indices(rewrite(expr, upright))


def formulas_in(item: Any) -> Iterable[Basic]:
    """The formulas within a step, a claim or a tuple of them."""
    if isinstance(item, Basic):
        return [item]
    parts = (
        item
        if type(item) is tuple
        else [getattr(item, field.name) for field in fields(item)]
        if is_dataclass(item)
        else ()
    )
    return [formula for part in parts for formula in formulas_in(part)]
