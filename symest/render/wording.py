"""A question in words, so that a student never sees the notation. A new quantity adds its row to DESCRIPTIONS."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import accumulate, groupby
from typing import Any

from sympy import Basic, MatrixSymbol, Max, Min, Mod, Piecewise, Rational, S, Symbol, Tuple, ceiling, floor, sign
from sympy.core.relational import Relational
from sympy.core.symbol import Str

from symest.algebra.expr.binders import fresh_name, rebuild
from symest.algebra.expr.conditions import Indicator
from symest.algebra.expr.values import Rows, Values
from symest.errors import FAULTS, SymestError
from symest.frozen import frozen
from symest.model.quantities import Bayes, Compare, Conditionable, Estimation, Quantity, components
from symest.model.quantities.testing import Test, Testing
from symest.model.variables import names_within, unfold, variables_in
from symest.model.vectors import MatrixValued
from symest.render.formula.boxes import Box, Fence, joined
from symest.render.formula.conventions import current, decimal_places
from symest.render.formula.layout import lay_out
from symest.render.formula.layout.conditions import related
from symest.render.formula.layout.core import MAX_LISTED, named, places_box
from symest.render.formula.layout.estimators import NAMED, estimator_key, of_parameter, parameters_of
from symest.render.formula.layout.testing import name_of_p_value
from symest.render.formula.naming import Naming
from symest.render.formula.phrases import Phrase, phrase_of
from symest.results.problem import Mistake, Problem, Request, Typed, Wording
from symest.results.records import Claim
from symest.results.solution import Answer
from symest.results.testing import NULL

# What each quantity is called, by its name in the notation. A field is one of the quantity's arguments, or
# {estimator}, which reads "estimate" where there are data. Arguments that are not named here are listed after it.
DESCRIPTIONS = {
    "E": "the expected value of {statistic}",
    "Var": "the variance of {statistic}",
    "SD": "the standard deviation of {statistic}",
    "Cov": "the covariance of {statistic} and {other}",
    "Corr": "the correlation of {statistic} and {other}",
    "P": "the probability that {statistic}",
    "Distribution": "the distribution of {statistic}",
    "Cumulant": "the cumulant of order {order} of {statistic}",
    "Bias": "the bias of {statistic} as an estimator of {target}",
    "MSE": "the mean squared error of {statistic} as an estimator of {target}",
    "CDF": "the distribution function of {statistic} at {point}",
    "PDF": "the density or mass function of {statistic} at {point}",
    "MGF": "the moment generating function of {statistic} at {point}",
    "Compare": "the bias, variance and mean squared error of each of {estimators}, as estimators of {target}",
    "AsymptoticVar": "the asymptotic variance of {statistic}, scaled by the sample size",
    "Likelihood": "the likelihood function",
    "LogLikelihood": "the log-likelihood function (with its constant terms)",
    "Score": "the score function for {target}",
    "MLE": "the maximum likelihood {estimator} of {target}",
    "MoM": "the method of moments {estimator} of {target}",
    "UMVUE": "the uniformly minimum variance unbiased {estimator} of {target}",
    "Sufficient": "a minimal sufficient statistic for {target}",
    "Posterior": "the posterior distribution of {target}",
    "Bayes": "the posterior mean of {target}",
    "Credible": "the {level} credible interval for {target}",
    "MAP": "the posterior mode of {target}",
    "BayesRisk": "the Bayes risk in estimating {target}",
    "Sup": "the supremum over {variable} of {subject}",
    "OLS": "the least squares {estimator} of {target}",
    "WLS": "the weighted least squares {estimator} of {target}",
    "Fisher": "the Fisher information about {target} in the whole sample",
    "CRLB": "the Cramér-Rao lower bound for the variance of an unbiased estimator of {target}",
    "Limit": "the limit of {subject} as {variable} tends to infinity",
    "Series": "the expansion of {subject} in powers of {reciprocal}, as far as the term in {last}",
    "Argmin": "the value of {variable} that minimises {subject}",
    "Solve": "the value of {variable} for which {subject}",
    "Quantile": "the {order} quantile of {statistic}",
    "Least": "the least whole number {variable} for which {condition}",
    "CI": "a {level} confidence interval for {target}",
    "Prediction": "a {level} prediction interval for {target}",
    "Test": "the test of {hypotheses} at the {level} level",
    "PValue": "the p-value for testing {hypotheses}",
    "Power": "the power of the {level} test of {hypotheses}",
    "ANOVA": "the analysis of variance table",
}
# How an option's word reads. Any other reads "with the method Wald".
_OPTION_WORDS = {
    ("method", "exact"): "by the exact method",
    ("method", "Wald"): "by Wald's method",
    ("method", "Pearson"): "by Pearson's chi-squared method",
    ("method", "score"): "by the score method",
    ("method", "LR"): "by the likelihood ratio method",
}
_COMPARISONS = {">=": " is at least ", "<=": " is at most ", ">": " exceeds ", "<": " is below "}
# These defaults go without saying.
_UNSAID = (("method", "exact"),)
# Within a formula these are written as textbooks write them. Any other quantity is given a letter, and described.
_TEXTBOOK_SYMBOLS = ("E", "Var", "SD", "Cov", "Corr", "P", "Bias", "MSE", "CDF", "Limit", "Quantile")
_POINT_ESTIMATORS = ("MLE", "MoM", "UMVUE", "Bayes", "OLS", "WLS")


@frozen
class QuestionPart:
    """One question of a problem: the requests at `positions`, which are several only where one `ask` words them."""

    label: str
    positions: tuple[int, ...]
    wording: Wording | None

    @property
    def marks(self) -> Rational:
        """The marks that `ask` gives it, or else one for each of its requests."""
        return self.wording.marks if self.wording and self.wording.marks else S(len(self.positions))


def parts_of(problem: Problem) -> list[QuestionPart]:
    """The questions in order, labelled a, b, ...; the only one has no label."""
    wordings = [getattr(request, "wording", None) for request in problem.requests]
    groups = [tuple(run) for _, run in groupby(range(len(wordings)), lambda k: wordings[k] or k)]
    return [
        QuestionPart(_letter(k) if len(groups) > 1 else "", group, wordings[group[0]]) for k, group in enumerate(groups)
    ]


def _letter(position: int) -> str:
    return chr(ord("a") + position % 26) * (position // 26 + 1)


def question_of(
    problem: Problem, part: QuestionPart, with_data: bool = True, introduced: set[Basic] | None = None
) -> Phrase:
    """The words of a part, with no closing stop unless its author wrote one. `with_data` lists those after `at`.

    `introduced` holds the estimators whose names the reader has met, and gains those of this part.
    """
    if part.wording:
        return phrase_of(part.wording.text)
    request = problem.requests[part.positions[0]]
    if isinstance(request, Mistake):
        return phrase_of(request.query)
    return phrase_of(asked_for(problem, request, with_data, introduced))


def headings_of(problem: Problem, answers: Sequence[Answer]) -> dict[int, Phrase]:
    """The heading of each part of a solution, by the position of its first answer. The answers may name their terms."""
    requests = tuple(
        request if isinstance(request, Mistake) else replace(request, subject=answer.subject)
        for request, answer in zip(problem.requests, answers, strict=True)
    )
    renamed = replace(problem, requests=requests)
    introduced = set(Tuple(*(definition.body for definition in problem.definitions)).atoms(Estimation))
    return {
        part.positions[0]: phrase_of(part.label and f"({part.label}) ", question_of(renamed, part, True, introduced))
        for part in parts_of(problem)
    }


def asked_for(
    problem: Problem, request: Request, with_data: bool = True, introduced: set[Basic] | None = None
) -> Phrase:
    """The default wording of a request."""
    if isinstance(request.subject, Rational):
        return phrase_of("Find ", request.query)
    lead = "Find "
    if isinstance(request.subject, Claim):
        lead = "Prove or refute that " if request.subject.right is S.true else "Prove or refute "
    first, *rest = words = in_words(problem, request, with_data, introduced)
    if isinstance(request.subject, Test) and isinstance(first, str):
        return phrase_of(first.replace("the test of", "Test"), *rest)
    return phrase_of(lead, words)


def in_words(
    problem: Problem, request: Request, with_data: bool = True, introduced: set[Basic] | None = None
) -> Phrase:
    """The quantity or the claim of a request, with the values that it is wanted at."""
    try:
        return _in_words(_Describer(problem, request, introduced), problem, request, with_data)
    except (SymestError, *FAULTS):
        # Where no letter can stand for a quantity, the formula is shown whole, and the rest of the document is saved.
        values = values_of(problem, request, with_data)
        return phrase_of(request.subject, " when " if values else "", values)


def _in_words(describer: "_Describer", problem: Problem, request: Request, with_data: bool) -> Phrase:
    subject = describer.naming(request.as_asked(request.subject))
    if request.typed is not None and not (isinstance(subject, Quantity) and subject.written in DESCRIPTIONS):
        what = phrase_of(request.typed)
    elif isinstance(subject, Claim):
        left, right = map(describer.formula, (subject.left, subject.right))
        what = phrase_of(lay_out(Claim(left, right, subject.relation)))
    else:
        observed = (problem.context.data, problem.context.summaries, request.data, request.summaries)
        what = describer.describe(subject, any(observed))
    values = values_of(problem, request, with_data)
    has_clauses = any(isinstance(piece, str) and ", " in piece for piece in what)
    when = (", when " if has_clauses else " when ", values) if values else ()
    return phrase_of(what, when, describer.glossary())


def _first_argument(call: Typed) -> Typed:
    """What stands between the first bracket and the comma, the bar or the bracket that ends it."""
    kinds = [getattr(token, "name", "").partition(" ")[0] for token in call.args]
    depths = list(accumulate((kind == "OPEN") - (kind == "CLOSE") for kind in kinds))
    start = kinds.index("OPEN") + 1 if "OPEN" in kinds else 0
    ends = (
        k for k in range(start + 1, len(kinds)) if not depths[k] or (depths[k] == 1 and kinds[k] in ("COMMA", "BAR"))
    )
    return Typed(*call.args[start : next(ends, len(kinds))]) if start else call


def values_of(problem: Problem, request: Request, with_data: bool = True) -> Phrase:
    """The values after `at`, but not the sizes that only count the data."""
    with_values = {*problem.context.data, *request.data}
    labels = (*problem.variables, *problem.definitions)
    counted = {size for label in labels if label.name in with_values for size in label.shape}
    pairs = [(lay_out(name), number_box(value)) for name, value in request.values.items() if name not in counted]
    for name, column in request.data.items() if with_data else ():
        pairs.append((named(name), column_box(column)))
    pairs += [(lay_out(name), number_box(value)) for name, value in request.summaries.items() if with_data]
    return _in_series([related(name, "=", value) for name, value in pairs])


def column_box(column: Values) -> Box:
    """A short list in brackets, or a long one's two ends."""
    if isinstance(column, Rows):
        return Fence(joined(map(column_box, column.rows)))
    if len(column) > MAX_LISTED:
        return lay_out(column)
    boxes = numbers_of(column)
    return boxes[0] if len(boxes) == 1 else Fence(joined(boxes))


def numbers_of(column: Values) -> list[Box]:
    """Each value as a decimal with the same places as the others, if all of them are such decimals."""
    places = decimal_places(column.denominator) if column.numerators else None
    return [lay_out(value) if places is None else places_box(value, places) for value in column]


def number_box(value: Basic) -> Box:
    """A decimal where it has a tenth or a fifth in it, as 0.35 has; a half or a third stays a fraction."""
    if current().is_worked:
        return lay_out(value)
    places = decimal_places(value.q) if value.is_Rational and value.q % 5 == 0 else None
    return lay_out(value) if places is None else places_box(value, places)


def _in_series(items: list[Any]) -> Phrase:
    """a, b and c."""
    separators = [*[", "] * (len(items) - 2), " and ", ""][-len(items) :]
    return phrase_of(*(part for pair in zip(items, separators, strict=False) for part in pair))


class _Describer:
    """Puts one request into words, and remembers the letters that it gave to quantities within formulas."""

    def __init__(self, problem: Problem, request: Request, introduced: set[Basic] | None) -> None:
        self._introduced, self._subject = set() if introduced is None else introduced, request.subject
        self._typed = request.typed
        everything = Tuple(request.mentioned, *problem.variables, *problem.definitions)
        self._taken = {name.name for name in names_within(everything)}
        self.naming = Naming([request.subject], [everything])
        self._letters: dict[Quantity, Basic] = {}

    def describe(self, value: Any, observed: bool = False, in_glossary: bool = False) -> Phrase:
        """A quantity by its description, several values as a series, and anything else as a formula."""
        if isinstance(value, MatrixValued):
            return self.describe(value.args[0], observed)
        if isinstance(value, Tuple):
            return _in_series([self.describe(part, observed) for part in value])
        if isinstance(value, str | Str):
            return phrase_of(str(value))
        if isinstance(value, Relational) and isinstance(value.lhs, Testing) and value.rel_op in _COMPARISONS:
            return phrase_of(self.describe(value.lhs), _COMPARISONS[value.rel_op], self.describe(value.rhs))
        if not isinstance(value, Quantity) or value.written not in DESCRIPTIONS:
            return phrase_of(number_box(self.formula(value)))
        template = _template(value)
        if _has_a_name(value) and value in self._letters and not in_glossary:
            return phrase_of(value)
        if _has_a_name(value) and value not in self._letters:
            if value != self._subject and self._is_introduced(value):
                return phrase_of(value)
            template = template.replace(" of {target}", " {name} of {target}")
            self._introduced.update(_each_of(value))
        if name_of_p_value(value) and not in_glossary:
            template = template.replace("p-value", "p-value {letter}")
        pieces = re.split(r"\{(\w+)\}", template)
        words = [self._field(value, piece, observed) if k % 2 else piece for k, piece in enumerate(pieces)]
        if self._typed is not None and value == self._subject and pieces[1:]:
            first = next((k for k, piece in enumerate(pieces) if k % 2 and piece in ("subject", "statistic")), 1)
            words[first] = phrase_of(_first_argument(self._typed))
        return phrase_of(*words, *self._qualifiers(value, template))

    def _is_introduced(self, quantity: Quantity) -> bool:
        return _has_a_name(quantity) and self._introduced.issuperset(_each_of(quantity))

    def formula(self, expr: Basic) -> Basic:
        """The formula with a letter for each quantity that has no textbook symbol."""
        if self._is_introduced(expr.args[0] if isinstance(expr, MatrixValued) else expr):
            return expr
        if isinstance(expr, MatrixValued) and _needs_a_letter(expr.args[0]):
            letter = self._letter(expr.args[0])
            return MatrixSymbol(letter, *expr.args[1:]) if letter.is_Symbol else expr
        if _needs_a_letter(expr):
            return self._letter(expr)
        if not any(map(_needs_a_letter, expr.atoms(Quantity))):
            return expr
        parts = map(self.formula, expr.args)
        return expr.func(*parts, evaluate=False) if expr.is_Relational else rebuild(expr, parts)

    def _letter(self, quantity: Quantity) -> Basic:
        if _has_a_name(quantity) or name_of_p_value(quantity):
            return self._letters.setdefault(quantity, quantity)
        if quantity not in self._letters:
            self._letters[quantity] = Symbol(fresh_name(_letters_for(quantity), self._taken))
            self._taken.add(self._letters[quantity].name)
        return self._letters[quantity]

    def glossary(self) -> Phrase:
        """The closing clause that says what each letter that was given out stands for."""
        meanings: list[Phrase] = []
        while len(meanings) < len(self._letters):  # describing one may give out another
            quantity, letter = list(self._letters.items())[len(meanings)]
            meanings.append(phrase_of(letter, " is ", self.describe(quantity, in_glossary=True)))
            self._introduced.update(_each_of(quantity) if _has_a_name(quantity) else ())
        for sample, letter in self.naming.names.items():
            words = (" is the sample variance of ", Symbol(sample.name), ", with divisor ", S(sample.size) - 1)
            meanings.append(phrase_of(letter**2, words))
        return phrase_of(", where ", _in_series(meanings)) if meanings else ()

    def _field(self, quantity: Any, name: str, observed: bool) -> Phrase:
        if isinstance(quantity, Compare):
            *estimators, target = map(self.formula, quantity.args)
            return self.describe(target if name == "target" else Tuple(*estimators))
        if name == "estimator" and isinstance(quantity, Estimation):
            several = isinstance(quantity.target, Tuple)
            return phrase_of("estimate" if observed else "estimator", "s" if several else "")
        if name == "name":
            names = [lay_out(of_parameter(quantity, part)) for part in components(quantity.target)]
            return _in_series(names)
        if name == "letter":
            return phrase_of(quantity)
        if name == "hypotheses":
            return self._hypotheses(quantity)
        if name in ("reciprocal", "last"):
            return phrase_of(1 / quantity.variable ** (quantity.order if name == "last" else 1))
        if name == "loss":
            return phrase_of(quantity.loss, " for a decision ", Symbol("d"))
        value = getattr(quantity, name)
        if name == "level" and value.is_Rational:
            return phrase_of(numbers_of(Values([100 * value]))[0], "%")
        # An inner description that has clauses of its own would leave it unclear what the next words belong to.
        is_last = _template(quantity).endswith(f"{{{name}}}") and getattr(quantity, "given", None) is None
        if is_last and name != "other":
            return self.describe(value)
        return phrase_of(self.formula(value)) if _has_a_name(value) else self.describe(self.formula(value))

    def _hypotheses(self, test: Testing) -> Phrase:
        null, alternative = test.target, test.alternative
        if alternative is None and not null.is_Relational:
            return phrase_of(NULL, ": ", self.describe(null))
        other = null.negated if alternative is None else alternative
        return phrase_of(NULL, ": ", self.describe(null), " against ", Symbol("H_1"), ": ", self.describe(other))

    def _qualifiers(self, quantity: Quantity, template: str) -> Iterator[Any]:
        """What is given or known, and the options that the description does not name."""
        if isinstance(quantity, Conditionable) and quantity.given is not None:
            yield from (", given ", "" if isinstance(quantity.given, Tuple) else "that ", self.describe(quantity.given))
        if not isinstance(quantity, Estimation):
            return
        for argument in quantity.arguments[1:]:
            name, value = argument.attribute, quantity.value_of(argument)
            is_said = f"{{{name}}}" in template or name in ("alternative", "side")
            if value is not None and not is_said and not _goes_without_saying(quantity, name, value):
                yield from (", ", _OPTION_WORDS.get((name, value)) or (f"with the {name} ", self.describe(value)))
        if known := sorted(quantity.known, key=str):
            yield from (", with ", _in_series(known), " known")


def _template(quantity: Any) -> str:
    """The description of a quantity, in the words that suit its arguments."""
    kind, template = quantity.written, DESCRIPTIONS[quantity.written]
    if kind == "PDF":
        joint = "joint " if isinstance(quantity.args[0], Tuple) else ""
        return template.replace("density or mass function", joint + _kind_of_density(quantity.args[0]))
    if kind == "Quantile" and quantity.order == S.Half:
        return "the median of {statistic}"
    if isinstance(quantity, Bayes) and "loss" in quantity.options:
        return "the Bayes {estimator} of {target} under the loss {loss}"
    if kind == "BayesRisk":
        return f"{template} under {'squared-error loss' if quantity.loss is None else 'the loss {loss}'}"
    if kind in ("CI", "Prediction", "Credible") and quantity.side != "both":
        return template.replace("{level}", f"{{level}} {quantity.side}").replace("interval", "bound")
    if kind in ("Bias", "MSE") and isinstance(quantity.statistic, NAMED):
        is_plain = quantity.statistic.target == quantity.target
        return template.removesuffix(" as an estimator of {target}") if is_plain else template
    return template


def _each_of(estimator: Any) -> list[Basic]:
    return [of_parameter(estimator, target) for target, _ in parameters_of(estimator)]


def _has_a_name(expr: Basic) -> bool:
    """Whether it is an estimator that the solution calls by a letter with a hat."""
    names = dict(current().estimators)
    return isinstance(expr, NAMED) and all(estimator_key(expr, target) in names for target, _ in parameters_of(expr))


def _goes_without_saying(quantity: Estimation, name: str, value: Any) -> bool:
    """Whether an option is the usual one. For counts a student may reach for an approximate interval, so it is said."""
    is_of_counts = any(variable.law and variable.law.discrete for variable in variables_in(quantity.args[0]))
    return (name, value) in _UNSAID and not (name == "method" and quantity.written == "CI" and is_of_counts)


def _kind_of_density(statistic: Basic) -> str:
    """What PDF gives for this statistic, where that is plain from the laws and the formula."""
    kinds = {variable.law.discrete if variable.law else None for variable in variables_in(statistic)}
    if kinds == {True}:
        return "mass function"
    has_steps = unfold(statistic).has(floor, ceiling, sign, Indicator, Piecewise, Max, Min, Mod)
    return "density" if kinds == {False} and not has_steps else "density or mass function"


def _needs_a_letter(expr: Basic) -> bool:
    if not isinstance(expr, Quantity) or expr.written not in DESCRIPTIONS or expr.written in _TEXTBOOK_SYMBOLS:
        return False
    # A worked solution goes on to use the name itself, unless it is one that takes a hat.
    return not current().is_worked or _has_a_name(expr) or bool(name_of_p_value(expr))


def _letters_for(quantity: Quantity) -> list[str]:
    """The letters that may stand for a quantity, the most usual first."""
    others = list("TUWQ")
    if not isinstance(quantity, Estimation) or quantity.written not in _POINT_ESTIMATORS:
        return others
    if not isinstance(quantity.target, Symbol | MatrixSymbol):
        return others
    stem, mark, subscript = quantity.target.name.partition("_")
    return [*(f"{stem}{accent}{mark}{subscript}" for accent in ("hat", "tilde")), *others]
