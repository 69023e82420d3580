"""The moments of a linear or a quadratic form, by the textbook's rules."""

from collections.abc import Iterator

from sympy import Add, Expr, MatMul, S, Trace, Transpose

from symest.algebra.expr.binders import free_names
from symest.algebra.matrices.build import product_of, trace, transpose
from symest.algebra.matrices.nodes import SameMatrix, Scalar
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.present.tidy import length
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model.quantities import Expectation, Variance
from symest.model.variables import label_of
from symest.model.vectors import MatrixValued, VectorNormal, shaped
from symest.results.records import Question
from symest.results.steps import Step, Text, equations, listing, say
from symest.sampling.vectors.forms import Forms, total, vanishes
from symest.sampling.vectors.projections import projections_in
from symest.sampling.worked_traces import through_the_cycle

MAX_LENGTH = 45
Line = tuple[Expr, Text]


def steps(question: Question, value: Expr) -> Iterator[Step]:
    try:
        working = VectorWorking(question)
        lines = working.lines()
        yield from working.projections()
    except Undecided:
        lines = []
    last = (
        "simplifying"
        if lines
        else "expanding, and taking the expectation of each product from the means and covariances"
    )
    yield from equations(shaped(question.written), *lines, (value, last))


def _unmultiplied(rule: Expr, moments: dict[Expr, Expr], domain: Domain) -> Expr | None:
    """The rule with the covariance matrix put in and nothing multiplied out, if it is then one product or one trace."""
    zeros = [moment for moment, value in moments.items() if vanishes(value)]
    terms = (
        [term for term in Add.make_args(rule) if not term.has(*zeros)] if rule.is_Add and not rule.is_Matrix else [rule]
    )
    if len(terms) != 1 or len(moments) - len(zeros) != 1:
        return None
    weight, term = (S.One, terms[0]) if terms[0].is_Matrix else terms[0].as_coeff_Mul()
    product = term.args[0] if isinstance(term, Trace | Scalar) else term
    if not isinstance(product, MatMul) or product.has(*zeros):
        return None
    factors = (
        matrix_normalise(f, domain).value if isinstance(f, Transpose) else moments.get(f, f) for f in product.args
    )
    return product_of(*factors) if product is term else weight * trace(product_of(*factors))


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
        if statistics == [self.vector]:
            return []
        lines = [(rewritten, say("in terms of {}{}", self.vector, self._assumed())), (rule, reason)]
        if self.quantity != self.question.written and length(self.quantity) <= MAX_LENGTH:
            lines.insert(0, (shaped(self.quantity), "putting in the model"))
        moments = {moment: self.question.ask(moment).value for moment in sorted(rule.atoms(MatrixValued), key=str)}
        stated = say("since {}", listing((say("{} = {}", *pair) for pair in moments.items()), " and "))
        value, put_in = self.question.ask(rule).value, _unmultiplied(rule, moments, self.question.domain)
        if not moments:
            return [*lines, (value, say("putting in the moments of {}, and multiplying out", self.vector))]
        if put_in is None:
            return [*lines, (value, stated)]
        if cycled := through_the_cycle(put_in, self.question.domain):
            return [*lines, (put_in, stated), *cycled, (value, "")]
        how = "the trace is linear and cyclic" if put_in.has(Trace) else "multiplying out"
        return [*lines, (put_in, stated), (value, say("{}{}", how, self._assumed()))]

    def projections(self) -> Iterator[Step]:
        """Why a vector of the question is a projection, and what that makes of its sum of squares."""
        z = self.vector
        for vector, matrix, shown in {found[0]: found for found in projections_in(self.question)}.values():
            yield from shown
            if self.question.written.has(squares := product_of(transpose(vector), vector)):
                yield from equations(
                    squares,
                    (Scalar(MatMul(transpose(z), Transpose(matrix), matrix, z)), "substituting"),
                    (product_of(transpose(z), matrix, z), "by symmetry and idempotence"),
                )

    def _assumed(self) -> Text:
        """The assumed equations between matrices that the quantity has, as a clause."""
        facts = (fact.statement for fact in self.question.context.facts)
        own = [
            fact
            for fact in facts
            if isinstance(fact, SameMatrix) and free_names(fact.args[0]) <= free_names(self.quantity)
        ]
        return say(", with {}", listing(own, " and ")) if own else ""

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
        if getattr(label_of(z).law.mean, "is_ZeroMatrix", False) and not any(map(_is_present, (linear, other[1]))):  # type: ignore[union-attr]
            why = "the covariance of quadratic forms in a normal vector with mean 0"
            return 2 * trace(product_of(square, spread, other[2], spread)), why
        left, right = (total(a, product_of(S(2), transpose(mean), q)) for _, a, q in (parts[0], other))
        value = total(
            2 * trace(product_of(square, spread, other[2], spread)), product_of(left, spread, transpose(right))
        )
        return value, "the covariance of quadratic forms in a normal vector"


def _is_present(coefficient: Expr) -> bool:
    return coefficient != 0 and not getattr(coefficient, "is_ZeroMatrix", False)
