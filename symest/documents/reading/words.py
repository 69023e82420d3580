"""Which runs of italic letters, and which undefined macros, a text uses as single names."""

import re
from collections.abc import Sequence

_ACRONYMS = "MSE RSS SSE SSR SST TSS ESS SSTO SSM MSR SXX SXY SYY MLE OLS GLS LL NLL SE SD CV CRLB MSPE Bias Skew Kurt"
_SHORT_WORDS = "obs new old opt odds cost loss risk true test pred post diag rank sqrt sin cos tan tanh sign sgn"
_RUN = re.compile(r"(?<![\\A-Za-z])[A-Za-z]{2,}")
_HOLDS_A_FUNCTION = re.compile(r"log|exp|max|min|det|[vV]ar$|[cC]ov$|[cC]orr$|d[p-z]$")
_SCRIPTS = r"(?:\s*[_^](?:\{[^{}]*\}|\\?\w+)|')*"
_LONE_MACRO = re.compile(
    rf"(?:^|[-+(\[,|]|\\(?:hat|bar|tilde|widehat)\s*\{{?)\s*(\\[A-Za-z]+)(?={_SCRIPTS}\s*(?:$|[-+)\],|}}]|\\right)"
    r"|'|\^\{?(?:T|\\top|-1))"
)


def words_in(formulas: Sequence[str]) -> set[str]:
    """The runs of letters that are one name, and no product."""
    alone = {text for text in formulas if re.fullmatch("[A-Z]{3,6}", text) and re.search("SS|MS|SE", text)}
    runs = {match[0] for text in formulas for match in _RUN.finditer(text)}
    always_called = {
        word
        for word in runs & {"se", "sd"}
        if not any(re.search(rf"\b{word}\b(?!\s*(\\left)?\()", f) for f in formulas)
    }
    return {*_ACRONYMS.split(), *_SHORT_WORDS.split(), *alone, *always_called, *filter(_is_english, runs)}


def _is_english(run: str) -> bool:
    """A long run with vowels between its consonants. Factors tend to be written in the order of the alphabet."""
    if not re.fullmatch(r"[A-Za-z][a-z]{4,}", run) or list(run) == sorted(run):
        return False
    is_function = run.lower() in ("logit", "logistic", "expit", "exponential", "lognormal", "softmax")
    vowels = len(re.findall("[aeiou]", run.lower()))
    return is_function or (4 * vowels >= len(run) - 1 and not _HOLDS_A_FUNCTION.search(run) and "xy" not in run)


def macros_for_values(formulas: Sequence[str]) -> set[str]:
    """The macros that somewhere are a whole term, or are transposed, and so cannot be operators."""
    return {match[1] for text in formulas for match in _LONE_MACRO.finditer(text)}
