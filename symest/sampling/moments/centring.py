"""Measuring draws from their mean, which keeps the mean out of the algebra wherever it would cancel."""

from sympy import Basic, Expr, Indexed, S, Sum, Tuple
from sympy.logic.boolalg import Boolean

from symest.algebra.expr.binders import free_names, rewrite
from symest.model.law import Law
from symest.model.quantities import is_random
from symest.model.variables import Definition, Variable, label_of, stated_law, variables_in


class Centred(Law):
    """The law of X - E(X)."""

    def moment(self, order: int) -> Expr | None:
        return S.Zero if order == 1 else self.args[0].central_moment(order)

    def has_moment(self, order: int) -> Boolean:
        return self.args[0].has_moment(order)

    def population_size(self) -> Expr | None:
        return self.args[0].population_size()


def centred_variables(expr: Basic) -> dict[Variable, Variable]:
    """The deviation of each variable whose law is stated by its central moments, if `expr` is a polynomial in sums."""
    # A law that mentions a variable would not follow it to its deviation.
    if not is_polynomial(expr) or any(variable.parents for variable in variables_in(expr)):
        return {}
    if not expr.has(Sum) and not _is_in_differences(expr):
        return {}
    return {
        variable: variable.with_law(Centred(law))
        for variable in variables_in(expr)
        if variable.independent
        and type(law := stated_law(variable)).central_moment is not Law.central_moment
        and law.has_moment(1) is S.true
        and law.moment(1) != 0
    }


def _is_in_differences(expr: Basic) -> bool:
    """Whether draws enter only through differences of two from one sample, which the mean does not change."""
    if expr.is_Add and len(expr.args) == 2:
        first, second = (label_of(term) or label_of(-term) for term in expr.args)
        if first == second and isinstance(first, Variable) and not first.varies:
            return expr.args[0].could_extract_minus_sign() != expr.args[1].could_extract_minus_sign()
    return label_of(expr) is None and all(_is_in_differences(arg) for arg in expr.args if is_random(arg))


def centred(expr: Expr, deviations: dict[Variable, Variable]) -> Expr:
    def shifted(node: Basic) -> Basic:
        variable = label_of(node)
        if variable not in deviations or (variable.shape and not isinstance(node, Indexed)):
            return node
        return stated_law(node).moment(1) + deviations[variable].draw(*getattr(node, "indices", ()))

    return rewrite(expr, shifted) if deviations else expr


def deviation_names(expr: Basic, deviations: dict[Variable, Variable]) -> dict[Variable, Definition]:
    """A letter for each deviation, to show it by."""
    taken = {name.name[0] for name in free_names(expr)}
    letters = (letter for letter in "ZWDUVGHJK" if letter not in taken)
    return {
        deviation: Definition(letter, variable.draw() - stated_law(variable).moment(1), variable.shape)
        for (variable, deviation), letter in zip(sorted(deviations.items(), key=str), letters, strict=False)
    }


def is_polynomial(expr: Basic) -> bool:
    """Whether `expr` is built from draws by sums, products and whole powers."""
    if not is_random(expr) or isinstance(label_of(expr), Variable):
        return True
    if expr.is_Pow:
        return expr.exp.is_Integer and expr.exp > 0 and is_polynomial(expr.base)
    return (expr.is_Add or expr.is_Mul or isinstance(expr, Sum | Tuple)) and all(map(is_polynomial, expr.args))
