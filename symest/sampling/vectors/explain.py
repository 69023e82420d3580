"""The moments of a linear or a quadratic form, by the textbook's rules."""

from collections.abc import Iterator

from sympy import Expr, S

from symest.algebra.matrices.build import product_of, trace, transpose
from symest.errors import Undecided
from symest.model.quantities import Expectation, Variance
from symest.model.variables import label_of
from symest.model.vectors import VectorNormal, shaped
from symest.results.records import Question
from symest.results.steps import Step, Text, equations, say
from symest.sampling.vectors.forms import Forms, total, vanishes

Line = tuple[Expr, Text]


def steps(question: Question, value: Expr) -> Iterator[Step]:
    try:
        lines = VectorWorking(question).lines()
    except Undecided:
        lines = []
    last = (
        "simplifying"
        if lines
        else "expanding, and taking the expectation of each product from the means and covariances"
    )
    yield from equations(shaped(question.written), *lines, (value, last))


class VectorWorking:
    def __init__(self, question: Question) -> None:
        self.question, self.quantity = question, question.quantity
        self.given = self.quantity.args[self.quantity.arity :]
        self.forms = forms = Forms(self.quantity.args[: self.quantity.arity], question.domain, self.given)
        self.vector, self.parts = forms.vector, forms.parts

    def lines(self) -> list[Line]:
        parts = self.parts
        statistics = [self.forms.assembled(part) for part in parts]
        rewritten = shaped(type(self.quantity)(*statistics, *self.given))
        rule, reason = self._rule(parts)
        lines = [(rewritten, say("in terms of {}", self.vector)), (rule, reason)]
        return (
            [
                *lines,
                (self.question.ask(rule).value, say("putting in the moments of {}, and multiplying out", self.vector)),
            ]
            if statistics != [self.vector]
            else []
        )

    def _rule(self, parts: list[tuple[Expr, Expr, Expr]]) -> Line:
        z, (constant, linear, square), other = self.vector, parts[0], parts[-1]
        mean, spread = (shaped(kind(z, *self.given)) for kind in (Expectation, Variance))
        quadratic = not (vanishes(square) and vanishes(other[2]))
        if isinstance(self.quantity, Expectation):
            value = total(
                constant,
                product_of(linear, mean),
                trace(product_of(square, spread)),
                product_of(transpose(mean), square, mean),
            )
            return value, "the mean of a quadratic form" if quadratic else "linearity of expectation"
        if not quadratic:
            return product_of(
                linear, spread, transpose(other[1])
            ), "constant matrices come out of a covariance on each side"
        if not isinstance(label_of(z).law, VectorNormal):  # type: ignore[union-attr]
            raise Undecided("the rule needs a normal vector")
        left, right = (total(a, product_of(S(2), transpose(mean), q)) for _, a, q in (parts[0], other))
        value = total(
            2 * trace(product_of(square, spread, other[2], spread)), product_of(left, spread, transpose(right))
        )
        return value, "the covariance of quadratic forms in a normal vector"
