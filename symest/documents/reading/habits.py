"""The habits of notation that only a whole text shows, such as which runs of letters are one name."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from symest.frozen import frozen

_ACRONYMS = "MSE RSS SSE SSR SST TSS ESS SSTO SSM MSR SXX SXY SYY MLE OLS GLS LL NLL SE SD CV CRLB MSPE Bias Skew Kurt"
_MORE_ACRONYMS = "AIC BIC DIC ATE ATT CATE LATE VIF RMSE MAE ELBO IQR SS MS Var Cov Corr var cov"
# These are names only where one stands alone for a side.
_SHORT_ACRONYMS = "OR RR HR CI ME MOE MoE PPV NPV LR LRT MAD AUC LHS RHS TPR FPR FDR DF df PV FV EV"
_COUNTS = frozenset(["TP", "FP", "TN", "FN"])
_SHORT_WORDS = "obs new old opt odds cost loss risk true test pred post diag rank sqrt sin cos tan tanh sign sgn"
_RUN = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}")
_HOLDS_A_FUNCTION = re.compile(r"(?:log|exp|max|min|det)[a-z]?$|[vV]ar$|[cC]ov$|[cC]orr$|d[p-z]$")
_SCRIPTS = r"(?:\s*[_^](?:\{[^{}]*\}|\\?\w+)|')*"
_LONE_MACRO = re.compile(
    rf"(?:^|[-+(\[,|]|\\(?:hat|bar|tilde|widehat)\s*\{{?)\s*(\\[A-Za-z]+)(?={_SCRIPTS}\s*(?:$|[-+)\],|}}]|\\right)"
    r"|'|\^\{?(?:T|\\top|-1))"
)
_LETTER = re.compile(
    r"\\(?:math|text)(?P<face>cal|scr|frak|bb|ds|sf|tt)\s*\{?\s*(?P<styled>[A-Za-z])"
    r"|\\(?:text\w*|mbox|operatorname|mathrm|begin|end)\s*\{[^}]{2,}\}|\\[A-Za-z]+|(?P<plain>[A-Za-z])"
)
_SIGMA = re.compile(
    r"\\Sigma(?![A-Za-z])(?:_\{?[ijk](?:=[^}]*)?\}?(?:\^\S+)?)?\s*(?P<operand>[A-Za-z(]|\\(?!right|[bB]ig+r))?"
)
_SIGMA_OF_TERMS = re.compile(r"\\Sigma\s*(?:\\left)?\(?\s*[A-Za-z](?:_\{?[ijk]|\^2|[xyXY]\b|\s*-\s*\\(?:bar|overline))")
_BOLD_OPERATOR = re.compile(
    r"\\(?:textbf|mathbf)\s*\{([EP])\}(?:_\{[^}]*\}|_\\?\w+)?\s*(?:\\left|\\[bB]igg?l?)?([(\[]|\\\{|[X-Z])?"
)
_COUNTED_ABOVE = re.compile(
    r"(\\[A-Za-z]+|[A-Za-z])\}*(?:_\{[^{}]*\}|_\w)?\s*\^\s*\{\s*(?:\\left)?[(\[]\s*(?:[0-9i-nr-tLT]|\\ell)\s*(?:\\right)?[)\]]\s*\}"
)
_SUBSCRIPTED = r"(\\[A-Za-z]+|[A-Za-z])\}*(?:\^\{?[^_{}\s]{1,6}\}?|')?_\{\s*"
_LABELLED = re.compile(_SUBSCRIPTED + r"[01]\s*,?\s*[i-nt]{1,2}\s*\}")
_TWO_INDICES = re.compile(_SUBSCRIPTED + r"(?!i,?t)[i-npKN]\s*,?\s*[i-nptKN]\s*\}")
# Potential outcomes and true values, unless the formula may be a term of a mass function.
_LABELLED_ABOVE = re.compile(
    r"(?s)\A(?!.*(?:\(\s*1\s*-[^()]*\)\s*\^|!)).*?(?<![\\a-z])([YDM]|y(?=_)|\\theta|\\beta)(?:_\w|_\{[^{}]*\})?\^(?:0|\{0\})"
)
_SUMMED = re.compile(r"\\(?:sum|prod)\s*(?:\\limits\s*)?(?:\^\{[^{}]*\}|\^\w)?_\{?\s*([a-z])(?![a-z])")
_UPRIGHT = re.compile(r"\\(?:text\w*|mbox|operatorname|mathrm|begin|end)\s*\{[^}]*\}|\\[A-Za-z]+")
_CHOLESKY = re.compile(r"\bLL\s*(?:'|\^\{?\s*(?:\\\w+\s*\{?)?(?:T|\\top|\\intercal|\\prime|\*))")
_SMALL_T = re.compile(r"([A-Z])\}?\^\{?t\}?\s*(?:\\\w+\{)?\1")


@frozen
class Habits:
    """`words` are the runs of letters that are one name, and `values` the undefined macros that are no operators.

    The text writes each of the `ambiguous_letters` in two typefaces or more. The `bold_operators` are those of
    E and P that are bold only before a bracket. The `iterated` letters are numbered from above, as in x^{(t)}.
    Each of the `families` names several sequences, as in x_{1i} and x_{2i}. The `arrays` are also written x_{ki}.
    A 0 or a 1 over the letters that are `labelled_above` is no exponent, as in the potential outcome Y^1.
    The `summed` letters stand under a sum or a product.
    """

    words: frozenset[str]
    values: frozenset[str]
    ambiguous_letters: frozenset[str]
    bold_operators: frozenset[str]
    sigma_sums: bool
    small_t_transposes: bool
    iterated: frozenset[str]
    families: frozenset[str]
    arrays: frozenset[str]
    labelled_above: frozenset[str]
    summed: frozenset[str]


def habits_of(formulas: Sequence[str]) -> Habits:
    """The habits of a text that has these formulas."""
    sigmas = (match for text in formulas for match in _SIGMA.finditer(text))
    bold = [match for text in formulas for match in _BOLD_OPERATOR.finditer(text)]
    return Habits(
        frozenset(_words_in(formulas)),
        frozenset(_macros_for_values(formulas)),
        _letters_in_several_typefaces(formulas),
        frozenset({m[1] for m in bold if m[2]} - {m[1] for m in bold if not m[2]}),
        any(map(_SIGMA_OF_TERMS.search, formulas)) and all(match["operand"] for match in sigmas),
        any(map(_SMALL_T.search, formulas)),
        *(
            _letters_matching(pattern, formulas)
            for pattern in (_COUNTED_ABOVE, _LABELLED, _TWO_INDICES, _LABELLED_ABOVE, _SUMMED)
        ),
    )


def _letters_matching(pattern: re.Pattern[str], formulas: Sequence[str]) -> frozenset[str]:
    written = (match[1] for text in formulas for match in pattern.finditer(text))
    return frozenset(letter.lstrip("\\").replace("varepsilon", "epsilon") for letter in written)


def _letters_in_several_typefaces(formulas: Iterable[str]) -> frozenset[str]:
    """The letters that a text writes in two typefaces or more. For any other, the typeface tells nothing apart."""
    faces = defaultdict(set)
    for formula in formulas:
        for match in _LETTER.finditer(formula):
            faces[match["styled"] or match["plain"]].add(match["face"])
    return frozenset(letter for letter, found in faces.items() if letter and len(found) > 1)


def _words_in(formulas: Sequence[str]) -> set[str]:
    """The runs of letters that are one name, and no product."""
    alone = {text for text in formulas if re.fullmatch("[A-Z]{3,6}", text) and re.search("SS|MS|SE", text)}
    runs = {match[0] for text in formulas for match in _RUN.finditer(text)}
    alone |= _lone_acronyms(formulas)
    always_called = {
        word
        for word in runs & {"se", "sd", "cor", "Cor", "corr", "mean", "tr"}
        if not any(re.search(rf"\b{word}\b(?!\s*(\\left)?\()", f) for f in formulas)
    }
    known = f"{_ACRONYMS} {_MORE_ACRONYMS} {_SHORT_WORDS}".split()
    if any(map(_CHOLESKY.search, formulas)):
        known.remove("LL")
    counts = _COUNTS if len(runs & _COUNTS) > 1 else ()
    return {*known, *counts, *alone, *always_called, *filter(_is_english, runs), *_short_words(formulas)}


def _lone_acronyms(formulas: Sequence[str]) -> set[str]:
    """The runs that are a whole side or a whole superscript, and are usual or have letters used nowhere else."""
    sides = {found[1] for text in formulas if (found := re.fullmatch(r"([A-Z]{2,5}|df|MoE)(?:_\w|_\{[^{}]*\})?", text))}
    scripts = {run for text in formulas for run in re.findall(r"(?<![e\d])\^\{([A-Z]{2,5})\}", text)}
    plain = " ".join(_UPRIGHT.sub(" ", text) for text in formulas)
    written = set(re.findall("[A-Za-z]+", plain))
    own = {run for run in sides | scripts if len(set(run) - set("".join(written - {run}))) > (run not in scripts)}
    return own | (sides & set(_SHORT_ACRONYMS.split()))


def _short_words(formulas: Sequence[str]) -> set[str]:
    """The runs such as educ, SSTR or tr. The shortest must have letters that the text never writes alone."""
    plain = " ".join(_UPRIGHT.sub(" ", text) for text in formulas)
    alone = set(re.findall(r"(?<![A-Za-z])[A-Za-z](?![A-Za-z])", plain))
    runs = set(re.findall(r"(?<![A-Za-z_^])[A-Za-z]{2,}", plain))
    acronyms = {run for run in runs if re.fullmatch("(SS|MS)[A-Z]{1,3}|[A-Z]{1,2}SS", run) and "S" not in alone}
    spoken = {run for run in runs if _can_be_spoken(run) and (len(run) > 3 or len(set(run) - alone) > 1)}
    return acronyms | spoken | (runs & {"tr"} if "r" not in alone else set())


def _can_be_spoken(run: str) -> bool:
    """Whether a short run has vowels among its consonants, and is not in the order of the alphabet, as factors are."""
    if (
        not re.fullmatch(r"[A-Za-z][a-z]{2,}", run)
        or _HOLDS_A_FUNCTION.search(run)
        or re.search("[xyz]{2}|ln|d[uvxyz]d", run)
    ):
        return False
    in_order = list(run) == sorted(run) and run.islower()
    return not in_order and re.search("[aeiou]", run[:3].lower()) is not None and not re.match("[A-Z]?[abn][pqxt]", run)


def _is_english(run: str) -> bool:
    """A long run with vowels between its consonants. Factors tend to be written in the order of the alphabet."""
    if not re.fullmatch(r"[A-Za-z][a-z]{4,}", run) or list(run) == sorted(run):
        return False
    is_function = run.lower() in ("logit", "logistic", "expit", "exponential", "lognormal", "softmax")
    vowels = len(re.findall("[aeiou]", run.lower()))
    return is_function or (4 * vowels >= len(run) - 1 and not _HOLDS_A_FUNCTION.search(run) and "xy" not in run)


def _macros_for_values(formulas: Sequence[str]) -> set[str]:
    """The macros that somewhere are a whole term, or are transposed, and so cannot be operators."""
    return {match[1] for text in formulas for match in _LONE_MACRO.finditer(text)}
