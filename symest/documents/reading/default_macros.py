"""What a macro customarily means, for a text whose preamble is not at hand."""

import re

GREEK = (
    "alpha|beta|gamma|delta|varepsilon|epsilon|zeta|eta|theta|kappa|lambda|mu|nu|xi|pi|rho|sigma|tau|varphi|phi|chi|psi"
    "|omega|Gamma|Delta|Theta|Lambda|Sigma|Phi|Psi|Omega"
)
_LETTER = f"({GREEK}|eps|[A-Za-z])"

# Macros of common packages, whose meaning is not in doubt.
_STANDARD = {
    "xspace": "",
    "protect": "",
    "relax": "",
    "nicefrac": r"\frac{#1}{#2}",
    "sfrac": r"\frac{#1}{#2}",
    "cfrac": r"\frac{#1}{#2}",
    "mathbbm": r"\mathbb",
    "mathds": r"\mathbb",
    "symbf": r"\mathbf",
    "widebar": r"\overline",
    "qty": "",
    "dd": r"\mathrm{d}",
    "pqty": r"\left( #1 \right)",
    "bqty": r"\left[ #1 \right]",
    "Bqty": r"\left\{ #1 \right\}",
    "vqty": r"\left| #1 \right|",
    "pmqty": r"\begin{pmatrix} #1 \end{pmatrix}",
    "bmqty": r"\begin{bmatrix} #1 \end{bmatrix}",
    "flatfrac": r"\frac{#1}{#2}",
    "expval": r"\left\langle #1 \right\rangle",
    "grad": r"\nabla",
    "qq": r"\quad\text{#1}\quad",
    "qc": r",\quad",
    **{f"q{word}": rf"\quad\text{{{word}}}\quad" for word in ("and", "or", "if", "for", "since", "otherwise")},
    "splitfrac": "#1 #2",
    "splitdfrac": "#1 #2",
    "ArrowBetweenLines": r"\Leftrightarrow",
    "num": "#1",
    "symbfit": r"\mathbf",
    "bold": r"\mathbf",
    "mathbbold": r"\mathbb",
    "mathbbmss": r"\mathbb",
    "thetasym": r"\vartheta",
    "operatornamewithlimits": r"\operatorname",
    "textellipsis": r"\dots",
    "lparen": "(",
    "rparen": ")",
}
_CUSTOMARY = {
    name: meaning
    for names, meaning in {
        "E EE Ex Expect Expec expect expec Expected Expectation expectation Expt Ebb bbE ev": r"\mathbb{E}",
        "Var var V VV Vr Variance variance": r"\operatorname{Var}",
        "Cov cov Covariance covariance": r"\operatorname{Cov}",
        "Corr corr Cor cor": r"\operatorname{Corr}",
        "SD sd": r"\operatorname{SD}",
        "Bias bias": r"\operatorname{Bias}",
        "MSE mse": r"\operatorname{MSE}",
        "Prob prob PP pr bbP Pbb Probability": r"\Pr",
        "tr Tr trace": r"\operatorname{tr}",
        "Ind indic indicator": r"\mathbb{1}",
        "non nn nonum": r"\nonumber",
        "td ud rd dif rmd drm": r"\mathrm{d}",
        "ZZ": r"\mathbb{Z}",
        "NN": r"\mathbb{N}",
        "R RR Reals reals Real bbR": r"\mathbb{R}",
        "N Normal normal Norm": r"\mathcal{N}",
        "T tp transpose trans tran": r"^{\top}",
        "inv": "^{-1}",
        "given": r"\mid",
        "eps veps": r"\epsilon",
        "iid simiid iidsim distiid": r"\overset{iid}{\sim}",
        "defeq eqdef": ":=",
        "indep ind independent": r"\perp",
        "half": r"\frac{1}{2}",
        "sumin sumn": r"\sum_{i=1}^{n}",
        "sumjn": r"\sum_{j=1}^{n}",
        "prodin prodn": r"\prod_{i=1}^{n}",
        "norm": r"\left\| #1 \right\|",
        "abs": r"\left| #1 \right|",
        "paren parens": r"\left( #1 \right)",
        "pd pder pderiv": r"\frac{\partial #1}{\partial #2}",
        "deriv": r"\frac{d #1}{d #2}",
        "vect mat bvec bs mb Vec Mat vb va vct mtx matr vectr mbf bfm": r"\boldsymbol{#1}",
        "lp": r"\left(",
        "rp": r"\right)",
        "inner ip innerprod": r"\langle #1, #2 \rangle",
        "dx": r"\,\mathrm{d}x",
        "dsum": r"\sum",
        "wh": r"\hat",
        "wt": r"\tilde",
        "ol": r"\bar",
    }.items()
    for name in names.split()
}
_DISPLAY_PAIRS = [
    (f"b{name}", f"e{name}") for name in ("e", "eq", "eqn", "eqa", "eqs", "ea", "eas", "eqnn", "al", "als")
]
_ACCENTED = re.compile(f"{_LETTER}(hat|bar|tilde)")
_ACCENT_FIRST = re.compile(f"(hat|bar|tilde){_LETTER}")
_HAT_FIRST = re.compile(f"h({GREEK})")
_SCRIPT = re.compile("(?:c|cal|mc)([A-Z])|([A-Z])cal")
_BOLD = re.compile(f"(?:b|bf|bm|v|vec|m){_LETTER}|{_LETTER}(?:vec|bf)")
# Commands of LaTeX itself that look like one of the patterns above.
_BUILT_IN = frozenset(["bf", "bm", "mp", "mu", "beta", "hbar", "vec", "vphi", "bpi"])


def default_meaning(name: str, document: str) -> tuple[str, bool] | None:
    """The text that the macro stands for, and whether a package fixes it."""
    if name in _STANDARD:
        return _STANDARD[name], True
    if name in _CUSTOMARY:
        return _with_arguments(name, _CUSTOMARY[name], document), False
    for opener, closer in _DISPLAY_PAIRS:
        if name in (opener, closer) and all(re.search(rf"\\{each}\b", document) for each in (opener, closer)):
            return (r"\begin{align*}" if name == opener else r"\end{align*}"), False
    if name in _BUILT_IN:
        return None
    if match := _ACCENTED.fullmatch(name):
        return _accented(match[2], match[1], document), False
    if match := _ACCENT_FIRST.fullmatch(name):
        return _accented(match[1], match[2], document), False
    if match := _HAT_FIRST.fullmatch(name):
        return _accented("hat", match[1], document), False
    if match := _SCRIPT.fullmatch(name):
        return rf"\mathcal{{{match[1] or match[2]}}}", False
    if match := _BOLD.fullmatch(name):
        return rf"\boldsymbol{{{_spelled(match[1] or match[2])}}}", False
    return None


def _with_arguments(name: str, meaning: str, document: str) -> str:
    """The meaning of an operator or a transpose, with an argument if the text always gives it one in braces."""
    if "#" in meaning or re.search(rf"\\{name}(?![A-Za-z]|\{{[^}}])", document):
        return meaning
    if meaning.startswith("^"):
        return f"{{#1}}{meaning}"
    if name.lower().startswith("co") and re.search(rf"\\{name}\{{[^{{}},]*\}}\{{", document):
        return rf"{meaning}\left[#1, #2\right]"
    is_operator = meaning.startswith((r"\operatorname", r"\mathbb{E}", r"\Pr"))
    return rf"{meaning}\left[#1\right]" if is_operator else meaning


def _accented(accent: str, letter: str, document: str) -> str:
    r"""\xbar is the mean of X in a text that writes that mean out, and never the mean of x."""

    def written_out(letter: str) -> bool:
        return bool(re.search(rf"\\(bar|overline)\s*\{{?{letter}", document))

    if accent == "bar" and len(letter) == 1 and written_out(letter.upper()) and not written_out(letter):
        letter = letter.upper()
    return rf"\{accent}{{{_spelled(letter)}}}"


def _spelled(letter: str) -> str:
    return letter if len(letter) == 1 else rf"\{letter}"
