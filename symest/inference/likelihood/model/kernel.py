"""The factors of a likelihood or a density that hold its parameters."""

from sympy import Add, Expr, Mul, exp, gamma, log

from symest.algebra.normal_form.ring import Ring
from symest.algebra.present.tidy import textbook


def kernel_of(logarithm: Expr, names: tuple[Expr, ...], ring: Ring) -> Expr:
    """exp(`logarithm`) without the factors that are free of the names."""
    form = ring.form(logarithm)
    varying = sorted({position for name in names for position in form.depending_on(name)})
    terms = (c * ring.monomial(zip(varying, e, strict=True)) for e, c in form.collect(varying).items())
    factors = [_exponentiated(textbook(ring, term)) for term in terms if any(map(term.depending_on, names))]
    exponent = Add(*(factor.args[0] for factor in factors if isinstance(factor, exp)))
    powers = Mul(*(factor for factor in factors if not isinstance(factor, exp)))
    return _with_plain_gammas(powers) * exp(textbook(ring, ring.form(exponent)))


def _with_plain_gammas(product: Expr) -> Expr:
    """1/Γ(a)ⁿ for aⁿ/Γ(a + 1)ⁿ, which is how the normal form keeps it."""
    powers = product.as_powers_dict()
    for call in [base for base in powers if isinstance(base, gamma)]:
        below = call.args[0] - 1
        if below.is_Symbol and powers.get(below) == -powers[call]:
            product *= (gamma(below) ** powers[call]) / (call ** powers[call] * below ** powers[below])
    return product


def _exponentiated(term: Expr) -> Expr:
    logs = [factor for factor in Mul.make_args(term) if isinstance(factor, log)]
    return logs[0].args[0] ** (term / logs[0]) if len(logs) == 1 else exp(term)
