"""The words in which authors describe their names. All patterns are for text in lower case."""

import re
from collections.abc import Sequence

from symest.documents.context.knowledge import Reach
from symest.documents.context.usage import looks_like_parameter
from symest.documents.trees import applied, template
from symest.notation.syntax.tree import Name, Node


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})(?!\w)")


_IID = r"i\.?\s?i\.?\s?d\.?"
_VERBS = "is|are|be|being|denotes?|represents?|has|have|having|satisf(?:y|ies)|follows?|forms?|stands?|equals?|gives"

# Where the words that lead up to a name begin, and where those that describe the name before it end.
PHRASE_START = re.compile(
    rf"[,;:(⇒]|\b(?:and|while|whereas|where|with|for|of|if|let|that|then|when|by|to|on|in|from|as|so|since|because|we|need|between|than|at|given|using|about|over|under|into|exceeds?|{_VERBS})\b"
)
PHRASE_END = re.compile(
    r"[;:⇒]|\b(?:then|so that|thus|hence|therefore|we|while|whereas|and (?:let|suppose|define|the|consider))\b"
    r"|, (?:the|so|it|and the)\b|\band §\d+ (?:is|are|has)\b"
)
PREDICATE = re.compile(
    rf"\s*(?:,\s*)?(?:(?:[a-z-]+ ){{0,6}}?(?:{_VERBS})|an?|each|all|both|which|with|for the|{_IID}|indep\w+|ind"
    rf"|from|drawn|constant|fixed|known)(?!\w)"
)
PREPOSITION = re.compile(
    r"(?<!each )(?<!all )(?<!values )(?<!entries )(?<!elements )\b(?:of|between|in|to|on|by|from|than)\s*$"
)
NEGATED = re.compile(
    r"\b(?:not|non|never|neither|no longer|without)[ -]?(?:necessarily |be |assumed |to |an? |assuming )*[a-z.]+"
)
DEPENDENT = _any(
    r"(?:not|no longer)(?: necessarily| be| assumed| to)* independent|(?:are|be|possibly) (?:dependent|correlated)"
)
BETWEEN = re.compile(
    r"\b(independent|uncorrelated|exceeds|greater|less)(?: of| from| with| than|(?<=exceeds))(?! each| one)[a-z -]*$"
)

RANDOM_VARIABLE = _any(r"random (?:variables?|vectors?|matri(?:x|ces)|samples?|quantit\w+)|r\.v\.s?")
RANDOM = _any(
    rf"random|r\.v\.s?|stochastic|statistics?|estimators?|errors?|noise|disturbances?|{_IID}|distributed|draws?"
)
CONSTANT = re.compile(
    r"\b(?:constants?(?! variance)|fixed|deterministic|non-? ?(?:random|stochastic)|not random|real numbers?"
    r"|scalars?)\b"
)
SHAPE = re.compile(r"\b(?:(?P<scalar>scalars?)|(?P<vector>vectors?)|(?P<matrix>matrix|matrices))\b")
SAMPLE = _any(rf"samples?|srs|{_IID}|draws|copies")
_RANDOM_SAMPLE = (
    rf"{_IID}|random samples?(?![^.]*without replacement)|srs(?![^.]*without replacement)|independent (?:copies|draws)"
)
JOINT_LAWS = {
    "independent": _any(rf"independent(?:ly)?|independence|ind\.|{_RANDOM_SAMPLE}"),
    "identical": _any(rf"identical(?:ly)?|(?:same|common) (?:distribution|law)|{_RANDOM_SAMPLE}"),
    "uncorrelated": _any("uncorrelated"),
}
UNNAMED_JOINT_LAW = _any(
    r"(?:are|be|being|assumed) (?:all |mutually |pairwise )?(?:independent|uncorrelated)(?! of [^eo]| from [^eo])"
    r"|(?:by|using|under|from|the|of|assuming|to) independence"
    r"|(?:independent|uncorrelated),? (?:and )?(?:[a-z-]+ )?(?:observations|errors|draws|trials|samples|random|case"
    r"|measurements"
    rf"|data|terms|distributed)|{_RANDOM_SAMPLE}|^\W*independen(?:ce|t)|\(independen(?:ce|t)"
)
THEMES = {
    "sample": SAMPLE,
    "sample variance": _any("sample (?:variances?|standard deviations?)"),
    "replacement": _any("with replacement"),
    "prior": _any("priors?|posteriors?"),
}
ROLE = _any(
    r"(?P<residual>residuals?(?! sum| var|-| and| mean| stand| deg))|(?P<fitted>(?:fitted|predicted) (?:values?"
    r"|signal))"
)
RESTRICTIONS = [
    (_any(r"positive(?! (?:semi)?-? ?definite| semi| probab| varia| corr)"), "X > 0"),
    (_any(r"(?<!non-)(?<!non )negative(?! (?:semi)?-? ?definite| log| binomial)"), "X < 0"),
    (_any("integers?|whole numbers?"), r"X \in \mathbb{Z}"),
]
MATRIX_QUALITIES = {
    "symmetric": r"\bsymmetric(?! (?:about|around|distri|dens|func|random))",
    "positive definite": r"positive[- ]definite",
    "positive semidefinite": r"positive[- ]semi-? ?definite|(?<!with )(?<!and )(?<!has )covariance matrix",
    "invertible": r"\binvertible",
    "idempotent": r"\bidempotent",
    "orthogonal": r"\b(?:an orthogonal|orthogonal matrix)",
    "full column rank": r"full(?:[- ]column)?[- ]rank",
}

PARAMETER_WORDS = {
    word: meaning
    for meaning, listed in {
        "mean": "mean expectation value vector",
        "variance": "variance matrix",
        "sd": "deviation",
        "parameter": "parameter probability intensity",
        "target": "of for estimate",
        "length": "length dimension size",
        **{word: word for word in ("rate", "scale", "shape", "rank", "correlation", "covariance")},
    }.items()
    for word in listed.split()
}
PARAMETER = re.compile(
    r"\b(?:(?P<adjective>zero|unit)[- ](?P<noun>mean|variance|expectation)"
    r"|(?<!sample )(?P<word>means?|mean vector|expectation|expected value|variances?|(?<=with )covariance matrix"
    r"|(?<=has )covariance matrix"
    r"|(?<=and )covariance matrix|standard deviations?|(?<=with )parameters?|(?<=unknown )parameter|probability"
    r"|intensity|(?:(?<=with )|(?<=and )|(?<=have )|(?<=their ))(?:correlation|covariance)"
    r"|(?<=with )(?:rates?|scale|shape)|(?<=and )(?:rate|scale)|rank|length|dimension|(?<=of )size|(?:estimators?"
    r"|estimates?|unbiased) (?:of|for)|estimates)"
    r"(?: parameter| equal to|\s*, denoted(?: as| by)?|(?P<verb> is| are(?: all)?(?: equal to)?))?"
    r" (?P<value>§\d+|zero\b|one\b|\d+\b(?![.,]\d)))"
)
STATEMENTS = {
    "mean": "E(X) = Y",
    "variance": r"\operatorname{Var}(X) = Y",
    "sd": r"\operatorname{Var}(X) = Y^2",
    "rank": r"\operatorname{rank}(X) = Y",
    "exceeds": "X > Y",
    "greater": "X > Y",
    "less": "X < Y",
}
OF_TWO = {
    "covariance": r"\operatorname{Cov}(X, Y) = c",
    "correlation": r"\operatorname{Cov}(X, Y) = c \sqrt{\operatorname{Var}(X)} \sqrt{\operatorname{Var}(Y)}",
}

_FAMILIES = (
    "normal|gaussian|bernoulli|poisson|exponential|geometric|binomial|uniform|gamma|beta|weibull|pareto|chi-squared?"
)
FAMILY = re.compile(
    rf"\b(?:standard )?(?:{_FAMILIES})(?=ly\b|\b)(?! equation| function| coefficient| family| mean\b| series)"
)
FAMILY_BEFORE = re.compile(rf"\b({_FAMILIES}|exp|unif|bin|bern)\s*(\()?\s*$")
BEFORE_INTERVAL = re.compile(
    r"(?<!discrete )\buniform(?:ly)?(?: distribut\w+| random variables?)? (?:on|over)(?: the interval)? $"
)
BEFORE_LAW = re.compile(
    rf"\b(?:from|follows?|following|are|is|be|as|an?|the|has|have|independent|distribution|{_IID})\s*$"
)


def family_named(word: str) -> str:
    return "ChiSquared" if word.startswith("chi") else word.capitalize()


def law_in_words(family: str, parameters: Sequence[tuple[str, Node]]) -> Node | None:
    """The tree of "normal with mean m and variance v", and the like."""
    values = dict(parameters)
    if family == "standard normal":
        return template("N(0, 1)")
    if family in ("normal", "gaussian"):
        spread = values.get("variance") or ("sd" in values and template("s^2", s=values["sd"]))
        return template("N(m, v)", m=values["mean"], v=spread) if spread and "mean" in values else None
    wanted: tuple[str, ...] = ("shape", "rate" if "rate" in values else "scale") if family == "gamma" else ()
    if family in ("bernoulli", "poisson", "exponential", "geometric"):
        kinds = ("parameter",) if family == "geometric" else ("parameter", "rate", "mean", "scale")
        wanted = tuple(word for word in kinds if word in values)[:1]
    if not wanted or not values.keys() >= set(wanted):
        return None
    return applied(family_named(family), *(values[word] for word in wanted))


def is_about_chance(name: Name, description: str) -> bool:
    """Whether a law or a moment in the sentence could belong to this name."""
    return bool(RANDOM_VARIABLE.search(description)) or not (looks_like_parameter(name) or CONSTANT.search(description))


# A name that is described in these words has a value that the text does not spell out.
_SPECIFIC = _any(
    r"residuals?|fitted|predicted|least[- ]squares|ols|mle|maximum[- ]likelihood|minimi[sz]\w+|maximi[sz]\w+"
    r"|solution|root"
    r"|sums?|total|average|mean|median|maximum|minimum|largest|smallest|proportion|fraction|number of|count|frequenc\w+"
    r"|centred|centered|standardi[sz]ed|normali[sz]ed|deviations?|differences?|ratio|product|inverse|complement|square"
    r"|projection|hat matrix|annihilator|centering|centring|orthogonal|orthonormal|diagonal|identity|ones|eigen\w+"
    r"|indicators?|dummy|binary|leverage|score|information|likelihood|correlation|covariance|entries|elements|columns?|rows?"
    r"|weights summing|quantile|derivative|gradient"
)
# These leave no room for a slip to be the likelier reading.
_TIES = re.compile(
    r"\b(?:of|between|among|across) (?:the |all |these |their )*$|indicator|dummy|binary|projection|orthog"
    r"|cent[er]+d|ones"
)
_ABOUT_MOMENTS = _any(
    r"probabilit\w+|variances?|expect\w+|moments?|bias|deviation|density|distribution|symmetric|unbiased|sufficient|martingale"
)
_UNDERSTOOD = re.compile(
    r"full column rank|covariance matrix|an orthogonal|orthogonal matrix|(?:column|row) vector|square matrix"
    r"|any distribution|symmetric(?=[^.]* matri)"
    r"|(?:with|and|has|have|having)(?: [a-z]+){0,2} (?:means?|variances?|expectation|expected value"
    r"|standard deviation|moments?|probability)"
    r"|zero[- ]mean|(?:same|common) distribution|unbiased (?:estimat\w+|for)|from (?:a|the|some) (?:distribution"
    r"|population)|squared? error"
)


def unread(name: Name, description: str) -> tuple[str, Reach] | None:
    """The words that tie this name to others, if no formula is made of them."""
    if name.accents == ("bar",) or name.spelling in ("n", "N", "I", "i", "j") or name.letter == "I":
        return None
    if name.letter in "sSr" and re.search(r"sample (variance|covariance|standard dev|correlation)", description):
        return None
    rest = _UNDERSTOOD.sub(" ", description)
    words = (
        '"' + " ".join(re.sub(r"§\d+|^\W*(?:is|are|be|denotes?)\b", " ", description).split()[:9]).strip(" ,.") + '"'
    )
    if _SPECIFIC.search(rest) and not (looks_like_parameter(name) and len(name.letter) > 1):
        return words, "values" if _TIES.search(rest) else "faint"
    return (words, "moments") if _ABOUT_MOMENTS.search(rest) or _SPECIFIC.search(rest) else None


# With one of these in force, a step may hold for a reason that no formula gives.
SIDE_CONDITIONS: list[tuple[re.Pattern[str], Reach]] = [
    (_any(r"terms? (?:vanish\w*|cancels?|drops? out|(?:is|are) zero)|by symmetry"), "faint"),
    (_any(r"(?:for|as|in|denotes?|be|are) (?:the )?deviations? (?:from|form)|de-?meaned"), "faint"),
    (_any(r"(?:sums?|adds?|summing|adding)(?: up)? to (?:one|zero|unity|\d|§\d+)"), "values"),
    (
        _any(
            r"(?:are|is|been|be) (?:mean[- ])?(?:cent(?:red|ered)(?! on| at| around)|standardi[sz]ed|normali[sz]ed"
            r"|orthogonal|orthonormal|binary)"
        ),
        "values",
    ),
    (
        _any(
            r"up to (?:an? )?(?:[a-z]+ )?constants?|(?:ignor|dropp|omitt|discard"
            r"|neglect)\w* (?:[a-z]+ ){0,3}(?:constants?|terms?|factors?)"
        ),
        "values",
    ),
    (
        _any(
            r"to (?:first|second|leading) order|taylor|delta method|approximat\w+|asymptotically|for large|rounded"
            r"|rounding"
        ),
        "faint",
    ),
    (
        _any(
            r"(?:includes?|contains?|has|with) (?:an? )?(?:intercept|constant regressor)|without loss of generality"
            r"|wlog"
        ),
        "faint",
    ),
    (
        _any(
            r"without replacement|under the null|null hypothesis|stationary (?:process|series)|white noise"
            r"|exchangeable|prior|posterior|martingale|homos[ck]edastic\w*|exogen\w+"
        ),
        "moments",
    ),
]
