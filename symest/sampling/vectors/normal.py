"""A function of one form in a normal vector: a linear form is normal, and a projection's square is chi-squared."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace

from sympy import Add, Basic, Expr, Gt, ImmutableMatrix, Lt, Piecewise, Symbol, eye, preorder_traversal

from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import substitute
from symest.algebra.expr.extended import extended
from symest.algebra.matrices import blocks
from symest.algebra.matrices.build import plus, product_of, times, trace, transpose
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import CDF, PDF, Distribution, Expectation, Probability, Variance, is_random
from symest.model.variables import Variable, label_of, variables_in
from symest.model.vectors import VectorNormal
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, say
from symest.results.unevaluated import Factors, Terms
from symest.sampling.vectors.forms import Forms, vanishes

MAX_ENTRIES = 8


def through_one_form(question: Question) -> Result | None:
    quantity = question.quantity
    kinds = CDF | PDF | Distribution | Expectation | Probability | Variance
    if not isinstance(quantity, kinds) or getattr(quantity, "given", None) is not None or is_matrix(quantity.args[0]):
        return None
    name = next(letter for letter in "WQTUV" if letter not in {s.name for s in quantity.atoms(Symbol)})
    for node in preorder_traversal(quantity.args[0]):
        scalar = isinstance(node, Expr) and not is_matrix(node) and has_matrices(node) and is_random(node)
        if scalar and not variables_in(substitute(quantity, {node: Symbol(name)})) & variables_in(node):
            with suppress(Undecided):
                return _through(question, node, name)
    return None


def _through(question: Question, form: Expr, name: str) -> Result:
    forms = Forms([form], question.domain)
    vector, square = label_of(forms.vector), forms.parts[0][2]
    if not (isinstance(vector, Variable) and isinstance(vector.law, VectorNormal) and vector.independent):
        raise Undecided("the vector is not normal")
    law, scale, reason = (_linear if vanishes(square) else _quadratic)(forms, vector.law, question.domain)
    # The constants of a law are plain names, so what is made of matrices stands behind one meanwhile.
    blanks = {arg: Symbol(f"{name.lower()}_{k}") for k, arg in enumerate(law.args, 1) if has_matrices(arg)}
    part, back = Variable(name, substitute(law, blanks)), {blank: arg for arg, blank in blanks.items()}
    found = question.ask(substitute(question.quantity, {form: scale * part}))
    spread = inequality(law.args[-1], question.domain) if not blanks else law.args[-1] > 0
    needed = (spread, *(substitute(c, back) for c in found.conditions))
    conditions = (*forms.algebra.conditions, *(c for c in needed if not question.domain.holds(c)))
    value = substitute(found.value, back)
    value = extended(value, question.domain) if isinstance(value, Expr) else value
    if isinstance(value, Piecewise):
        # The question about the form alone does not know the signs of the constants of the vector's law.
        plain = {c: inequality(c.gts - c.lts, question.domain) for _, c in value.args if isinstance(c, Gt | Lt)}
        value = value.xreplace(plain)

    def explain() -> Iterator[Step]:
        written = forms.assembled(forms.parts[0])
        if isinstance(law, f.Normal) and forms.vector.rows.is_Integer and forms.vector.rows <= MAX_ENTRIES:
            yield from _entry_by_entry(part, law, forms, question.domain)
            yield from [] if isinstance(value, Law) else [Equation(question.written, value, "standardising")]
            return
        yield Remark(say("The statistic depends on {} only through {}.", forms.vector, written))
        yield Remark(say("{} has the law {}, since {}.", written / scale, law, reason))
        if not isinstance(value, Law):
            yield Equation(question.written, value, "from that law")

    return replace(found, value=value, conditions=conditions, explain=explain)


def _entry_by_entry(name: Variable, law: f.Normal, forms: Forms, domain: Domain) -> Iterator[Step]:
    """A linear form in a short vector as a weighted sum of its entries, and its normal law."""
    (constant, row, _), size = forms.parts[0], forms.vector.rows
    weights = [_scalar(product_of(row, ImmutableMatrix(eye(size).col(k))), forms, domain) for k in range(size)]
    terms = [Factors(weight, Symbol(f"{forms.vector.name}_{k}")) for k, weight in enumerate(weights, 1) if weight != 0]
    start = _scalar(constant, forms, domain)
    written = Terms(*([] if start == 0 else Add.make_args(start)), *terms)
    yield Remark(say("Multiplying out the matrices, the statistic is a function of {} = {}.", name, written))
    words = "That is linear in a normal vector, so it is normal. The weights and the moments of {} give {} ~ {}."
    yield Remark(say(words, forms.vector, name, law))


def _scalar(expr: Basic, forms: Forms, domain: Domain) -> Expr:
    return tidy(forms.algebra.ring.expr(blocks.trace(forms.algebra, forms.algebra.read(expr))), domain)


def _linear(forms: Forms, law: VectorNormal, domain: Domain) -> tuple[Law, Expr | int, str]:
    constant, row, _ = forms.parts[0]
    moments = plus(constant, product_of(row, law.mean)), product_of(row, law.covariance, transpose(row))
    return f.Normal.of(*(_scalar(moment, forms, domain) for moment in moments)), 1, "it is linear in a normal vector"


def _quadratic(forms: Forms, law: VectorNormal, domain: Domain) -> tuple[Law, Expr | int, str]:
    """(z - mean)^T Q (z - mean) with Q V Q = scale Q."""
    algebra, (constant, row, square) = forms.algebra, forms.parts[0]
    slope = plus(row, times(2, transpose(law.mean), square))
    level = plus(constant, product_of(row, law.mean), product_of(transpose(law.mean), square, law.mean))
    tilt, once, twice = (
        blocks.whole(algebra.read(matrix)) for matrix in (slope, square, product_of(square, law.covariance, square))
    )
    if tilt or _scalar(level, forms, domain) != 0 or once.leading not in twice.terms:
        raise Undecided("the form is not centred")
    ratio = twice.terms[once.leading] / once.terms[once.leading]
    scale = tidy(algebra.ring.expr(ratio), domain)
    if twice - once.scaled(ratio) or not domain.is_nonzero(scale):
        raise Undecided("the matrix of the form is not a projection")
    freedom = _scalar(trace(product_of(square, law.covariance)) / scale, forms, domain)
    reason = "its matrix, times the covariance matrix, is idempotent with that trace"
    return f.ChiSquared.of(freedom), scale, reason
