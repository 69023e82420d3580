"""The plain, LaTeX and Unicode spellings of each token, as (type, text)."""

from types import MappingProxyType

from symest.model.quantities import QUANTITIES


def token_table(kind: str, spellings: dict[str, str]) -> dict[str, tuple[str, str]]:
    """The type and text of a token for each spelling. `spellings` lists those of each text, parted by spaces."""
    return {spelling: (kind, text) for text, listed in spellings.items() for spelling in listed.split()}


_LETTERS = """alpha beta gamma delta epsilon zeta eta theta iota kappa lambda mu nu xi omicron pi rho sigma tau upsilon
    phi chi psi omega"""
GREEK = MappingProxyType(
    dict(zip("αβγδεζηθικλμνξοπρστυφχψω", _LETTERS.split(), strict=True))
    | dict(
        zip(
            "ΓΔΘΛΞΠΣΥΦΨΩ",
            ["Gamma", "Delta", "Theta", "Lambda", "Xi", "Pi", "Sigma", "Upsilon", "Phi", "Psi", "Omega"],
            strict=True,
        )
    )
)
LETTER_NAMES = frozenset([*GREEK.values(), "ell", "varphi", "vartheta", "varrho"])

# These apply to what follows them even with no brackets, as in log x.
PREFIX_FUNCTIONS = frozenset(
    [
        "log",
        "ln",
        "exp",
        "sin",
        "cos",
        "tan",
        "sinh",
        "cosh",
        "tanh",
        "arcsin",
        "arccos",
        "arctan",
        "det",
        "tr",
        "rank",
        "logit",
        "sign",
        "erf",
        "sqrt",
    ]
)
_FUNCTIONS = """abs floor ceiling binomial factorial digamma trigamma Beta diag sum prod mean max min median range svar
    scov distinct"""
_QUANTITIES = [name for name, kind in QUANTITIES.items() if kind.standard and len(name) > 1]
_SYNONYMS = {
    "variance": "Var",
    "covariance": "Cov",
    "cor": "Corr",
    "correlation": "Corr",
    "expectation": "E",
    "pr": "P",
    "prob": "P",
    "probability": "P",
    "pmf": "PDF",
    "trace": "tr",
    "sgn": "sign",
    "ceil": "ceiling",
    "binom": "binomial",
    "choose": "binomial",
    "product": "prod",
    "atan": "arctan",
    "asin": "arcsin",
    "acos": "arccos",
}
# The known words, by their lower case.
FUNCTIONS = MappingProxyType(
    {word.lower(): word for word in (*_FUNCTIONS.split(), *_QUANTITIES, *PREFIX_FUNCTIONS)} | _SYNONYMS
)

SIGNS = MappingProxyType(
    token_table("SIGN", {"+": "+", "-": "- − – — ‐ ‑ ﹣ －"})
    | token_table("JOIN", {"*": r"* \cdot \ast · ⋅ ∙ ∗", "x": r"\times ×", "/": r"/ \div ÷ ∕ ⁄"})
    | token_table(
        "RELATION",
        {
            "=": r"= == := \coloneqq \equiv \triangleq ≔ ≡",
            "!=": r"!= <> \ne \neq ≠",
            "<": r"< \lt \prec",
            "<=": r"<= \le \leq \leqslant \leqq \preceq ≤ ⩽ ≦",
            ">": r"> \gt \succ",
            ">=": r">= \ge \geq \geqslant \geqq \succeq ≥ ⩾ ≧",
            "in": r"\in ∈",
            "notin": r"\notin ∉",
            "~": r"~ \sim ∼ ˜ ～",
            "->": r"-> \to \rightarrow \longrightarrow \uparrow \downarrow →",
            "approx": r"\approx \simeq ≈",
            "propto": r"\propto ∝",
            "perp": r"\perp \indep ⊥ ⫫",
        },
    )
    | token_table("AND", {"": r"\cap \land \wedge ∩ ∧"})
    | token_table("OR", {"": r"\cup \lor \vee ∪ ∨"})
    | token_table("NOT", {"": r"\neg \lnot ¬"})
    | token_table("COMMA", {",": ", ，"})
    | token_table("COLON", {":": r": \colon"})
    | token_table("GIVEN", {"|": r"\mid \given ∣", ";": ";"})
    | token_table("BAR", {"abs": r"| \vert", "norm": r"\| \Vert ‖ ∥"})
    | token_table(
        "OPEN", {"(": "(", "[": r"[ \lbrack", "{": "{", "set": r"\{ \lbrace", "abs": r"\lvert", "norm": r"\lVert"}
    )
    | token_table(
        "CLOSE", {")": ")", "]": r"] \rbrack", "{": "}", "set": r"\} \rbrace", "abs": r"\rvert", "norm": r"\rVert"}
    )
    | token_table("OPEN", {"floor": r"\lfloor ⌊", "ceiling": r"\lceil ⌈", "angle": r"\langle ⟨"})
    | token_table("CLOSE", {"floor": r"\rfloor ⌋", "ceiling": r"\rceil ⌉", "angle": r"\rangle ⟩"})
    | token_table("SCRIPT", {"power": "^ ** ˆ", "subscript": "_"})
    | token_table("MARK", {"prime": "' ′ ’", "factorial": "!"})
    | token_table("DOTS", {"": r"... .. … ⋯ ⋮ ⋱ \dots \ldots \cdots \dotsc \dotsb \dotsm \dotso \hdots \vdots \ddots"})
    | token_table(
        "FRACTION", {"fraction": r"\frac \dfrac \tfrac \cfrac \nicefrac \sfrac", "binomial": r"\binom \dbinom \tbinom"}
    )
    | token_table("INFIX", {"fraction": r"\over", "binomial": r"\choose"})
    | token_table("ROOT", {"": r"\sqrt √"})
    | token_table(
        "ACCENT",
        {
            "hat": r"\hat \widehat",
            "bar": r"\bar \overline \widebar",
            "tilde": r"\tilde \widetilde",
            "dot": r"\dot",
            "check": r"\check",
            "bold": r"\mathbf \boldsymbol \bm \pmb \vec \underline \textbf \symbf \mathbfit",
            "blackboard": r"\mathbb \mathds \mathbbm \Bbb",
            "script": r"\mathcal \mathscr \mathfrak",
        },
    )
    | token_table(
        "OPERATOR",
        {
            "sum": r"\sum ∑",
            "prod": r"\prod ∏",
            "integral": r"\int ∫",
            "lim": r"\lim",
            "union": r"\bigcup ⋃",
            "intersection": r"\bigcap ⋂",
        },
    )
    | token_table("CELL", {"": "&"})
    | token_table("ROW", {"": r"\\ \cr"})
    | token_table(
        "NAME",
        {
            "oo": r"\infty ∞",
            "T": r"\top \intercal ⊤",
            "partial": r"\partial ∂",
            "nabla": r"\nabla ∇",
            "ell": "ℓ",
            "d": r"\dd \diff",
            "epsilon": r"\varepsilon",
            "c": r"\complement",
            "emptyset": r"\emptyset \varnothing ∅",
            "star": r"\star",
            "prime": r"\prime",
        },
    )
    | {f"\\{name}": ("NAME", name) for name in LETTER_NAMES}
)

PLAIN_WORDS = MappingProxyType(
    token_table("AND", {"": "and"})
    | token_table("OR", {"": "or"})
    | token_table("NOT", {"": "not"})
    | token_table("RELATION", {"in": "in"})
    | token_table("NAME", {"oo": "oo inf infinity infty"})
    | token_table("ACCENT", {"hat": "hat", "bar": "bar", "tilde": "tilde"})
    | token_table("OPERATOR", {"integral": "int integral", "lim": "lim"})
)

COMBINING = MappingProxyType({"\u0302": "hat", "\u0304": "bar", "\u0305": "bar", "\u0303": "tilde", "\u0307": "dot"})

# Commands that change only how a formula looks.
LAYOUT = frozenset(
    [
        r"\,",
        r"\;",
        r"\:",
        r"\!",
        r"\>",
        r"\quad",
        r"\qquad",
        r"\thinspace",
        r"\medspace",
        r"\thickspace",
        r"\enspace",
        r"\enskip",
        r"\negthinspace",
        r"\displaystyle",
        r"\textstyle",
        r"\scriptstyle",
        r"\scriptscriptstyle",
        r"\limits",
        r"\nolimits",
        r"\nonumber",
        r"\notag",
        r"\mathop",
        r"\mathrel",
        r"\mathbin",
        r"\mathord",
        r"\strut",
        r"\hline",
        r"\mathstrut",
        r"\allowbreak",
        r"\relax",
        r"\boxed",
        r"\ensuremath",
        r"\smash",
        r"\mathclap",
        r"\cancel",
        r"\bf",
        r"\it",
        r"\cal",
        r"\small",
        r"$",
        r"\big",
        r"\Big",
        r"\bigg",
        r"\Bigg",
        r"\bigm",
        r"\Bigm",
        r"\biggm",
        r"\Biggm",
    ]
)
LAYOUT_WITH_ARGUMENT = frozenset(
    [r"\label", r"\tag", r"\hspace", r"\vspace", r"\phantom", r"\hphantom", r"\vphantom", r"\color", r"\textcolor"]
)
LEFT = frozenset([r"\left", r"\mleft", r"\bigl", r"\Bigl", r"\biggl", r"\Biggl"])
RIGHT = frozenset([r"\right", r"\mright", r"\bigr", r"\Bigr", r"\biggr", r"\Biggr"])
UPRIGHT = frozenset([r"\mathrm", r"\operatorname", r"\mathsf", r"\mathit", r"\mathtt", r"\mathnormal"])
PROSE = frozenset(
    [
        r"\text",
        r"\textrm",
        r"\textit",
        r"\textsf",
        r"\textup",
        r"\textsc",
        r"\texttt",
        r"\textnormal",
        r"\mbox",
        r"\hbox",
    ]
)
