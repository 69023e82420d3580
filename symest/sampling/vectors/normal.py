"""A function of one form in a normal vector: a linear form is normal, and a projection's square is chi-squared."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import starmap

from sympy import (
    Add,
    Basic,
    Expr,
    Ge,
    Gt,
    ImmutableMatrix,
    Le,
    Lt,
    MatrixSymbol,
    Piecewise,
    S,
    Symbol,
    Trace,
    eye,
    preorder_traversal,
    sqrt,
)

from symest.algebra.calculus.branching import inequality
from symest.algebra.expr.binders import free_names, fresh_name, substitute
from symest.algebra.expr.extended import extended
from symest.algebra.matrices import blocks
from symest.algebra.matrices.build import plus, product_of, times, trace, transpose
from symest.algebra.matrices.nodes import has_matrices, is_matrix
from symest.algebra.matrices.normal import matrix_normalise
from symest.algebra.present.tidy import tidy
from symest.algebra.signs.domain import Domain
from symest.errors import Undecided
from symest.model import families as f
from symest.model.law import Law
from symest.model.quantities import CDF, PDF, Distribution, Expectation, Probability, Variance, is_random
from symest.model.variables import Variable, label_of, names_within, variables_in
from symest.model.vectors import VectorNormal
from symest.results.arithmetic import Arithmetic, figure, relation_to, shown_line, stated
from symest.results.records import Question, Result
from symest.results.steps import Equation, Remark, Step, equations, say
from symest.results.unevaluated import Factors, Over, StandardNormalCDF, Terms
from symest.sampling.vectors.forms import Forms, vanishes
from symest.sampling.vectors.listed import inverses_worked_out, named_matrices, through_letters
from symest.sampling.worked_traces import through_the_cycle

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
    return through_letters(through_one_form, question)


def _through(question: Question, form: Expr, name: str) -> Result:
    forms = Forms([form], question.domain)
    vector, square = label_of(forms.vector), forms.parts[0][2]
    if not (isinstance(vector, Variable) and isinstance(vector.law, VectorNormal) and vector.independent):
        raise Undecided("the vector is not normal")
    law, scale, reason = (_linear if vanishes(square) else _quadratic)(forms, vector.law, question.domain)
    covariance = vector.law.covariance
    # The constants of a law are plain names, so what is made of matrices stands behind one meanwhile.
    blanks = {arg: Symbol(f"{name.lower()}_{k}") for k, arg in enumerate(law.args, 1) if has_matrices(arg)}
    part, back = Variable(name, substitute(law, blanks)), {blank: arg for arg, blank in blanks.items()}
    found = question.ask(found_of := substitute(question.quantity, {form: scale * part}))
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
        if isinstance(law, f.Normal) and (steps := list(_by_named_matrices(question, form, value))):
            yield from steps
            return
        if isinstance(law, f.Normal) and forms.vector.rows.is_Integer and forms.vector.rows <= MAX_ENTRIES:
            yield from _entry_by_entry(part, law, forms, question.domain)
            yield from [] if isinstance(value, Law) else [Equation(question.written, value, "standardising")]
            return
        yield Remark(say("The statistic depends on {} only through {}.", forms.vector, written))
        if isinstance(law, f.ChiSquared):
            yield from _idempotent(product_of(S.One / scale, square, covariance), law.args[0], question)
        yield Remark(say("{} has the law {}, since {}.", written / scale, law, reason))
        if isinstance(question.quantity, Expectation | Variance):
            yield Remark(say("Call that {}. We need {}.", part, found_of))
            yield from found.explain()
        if not isinstance(value, Law):
            yield Equation(question.written, value, "from that law")

    def in_numbers(numbers: Arithmetic) -> Iterator[Step]:
        if not (isinstance(law, f.Normal) and named_matrices(question, form)):
            return
        values = [matrix_normalise(numbers.value(part), Domain()).value for part in law.args]
        if all(number.is_number for number in values):
            pairs = list(zip(_letters(question), values, strict=True))
            yield Remark(say("Here {} and {}.", *starmap(stated, pairs)))
            if (chance := _standardised(question, form)) is not None:
                known = {name: numbers.value(name) for name in free_names(chance)} | dict(pairs)
                shown = chance.xreplace({name: figure(x) if x.is_number else x for name, x in known.items()})
                is_exact = all(relation_to(x) == "=" for x in known.values() if x.is_number)
                yield shown_line(question.written, shown, "at the values given", "=" if is_exact else "approx")

    return replace(found, value=value, conditions=conditions, explain=explain, arithmetic=(in_numbers,))


def _idempotent(matrix: Expr, freedom: Expr, question: Question) -> Iterator[Step]:
    """That the matrix of a standardised quadratic form is its own square, and the working of its trace."""
    matrix = matrix_normalise(matrix, question.domain).value
    if not (cycled := through_the_cycle(Trace(matrix), question.domain)):
        return
    letter = Symbol(fresh_name("MABG", {name.name for name in names_within(question.written)}))
    name = MatrixSymbol(letter, *matrix.shape)
    words = "Its matrix times the covariance matrix is a multiple of {} = {}, and multiplying out gives {} = {}."
    yield Remark(say(words, name, matrix, name**2, name))
    yield from (replace(line, role="supposition") for line in equations(Trace(name), *cycled, (freedom, "")))


def _letters(question: Question) -> list[Symbol]:
    """The names of the form's mean and variance."""
    taken = {name.name for name in names_within(question.written)}
    return [Symbol(fresh_name(letters, taken)) for letters in ("mad", "vwr")]


def _standardised(question: Question, form: Expr) -> Expr | None:
    """The chance by Φ in terms of the mean and the variance, if the event is one bound on the form."""
    event, (mean, variance) = question.quantity.args[0], _letters(question)
    if not isinstance(event, Gt | Ge | Lt | Le) or form not in event.args or all(map(is_random, event.args)):
        return None
    is_above = event.gts == form
    below = StandardNormalCDF(Over(Terms(event.lts if is_above else event.gts, -mean), sqrt(variance)))
    return Terms(1, -below) if is_above else below


def _by_named_matrices(question: Question, form: Expr, value: Basic) -> Iterator[Step]:
    """A linear form's mean and variance as formulas in the named matrices, with each inverse worked out."""
    if not (names := named_matrices(question, form)):
        return
    forms = Forms([substitute(form, names)], question.domain)
    law, (mean, variance) = _linear(forms, label_of(forms.vector).law, question.domain)[0], _letters(question)  # type: ignore[union-attr]
    written = forms.assembled(forms.parts[0])
    yield Remark(say("In terms of {} the statistic is {}.", forms.vector, written))
    words = "That is linear in a normal vector, so it is normal, with mean {} = {} and variance {} = {}."
    yield Remark(say(words, mean, law.mean, variance, law.variance))
    yield from inverses_worked_out(law.variance, names)
    if (chance := _standardised(question, form)) is not None:
        yield Equation(question.written, chance, "standardising", role="supposition")
    elif not isinstance(value, Law):
        yield Equation(question.written, value, "from that law")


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
