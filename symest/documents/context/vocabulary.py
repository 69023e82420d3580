"""The words in which authors describe their names. All patterns are for text in lower case."""

import re
from collections.abc import Sequence

from symest.documents.context import letters
from symest.documents.trees import applied, template
from symest.notation.syntax.tree import Name, Node, name_of


def _any(alternatives: str) -> re.Pattern[str]:
    return re.compile(rf"\b(?:{alternatives})(?!\w)")


_IID = r"i\.?\s?i\.?\s?d\.?"
# A number in the prose that stands for itself, and not for so many hundredths or thousands.
NUMBER = (
    r"-?\d+(?:\.\d+)?(?![\d/]|[.,]\d| ?\\?%| per ?cent| hundred| thousand| [mb]illion"
    r"| squared| times| or \d| to \d| \d)"
)
NUMERALS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
# What may follow a phrase that is complete, and is not qualified by what comes next.
COMPLETE = (
    r"(?= ?[.;:)]| ?$| ?, (?:then|so|where|we|respectively|which are|independently|find|compute|what|§)"
    r"| ?,? and (?:let |suppose |its |the [a-z ]+ of §|§\d+ (?:be|is|the|denotes?)\b))"
)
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
    rf"|from|drawn|constant|fixed|known|symmetric|idempotent|invertible|orthogonal(?= ?[,.]|$)|positive)(?!\w)"
)
PREPOSITION = re.compile(
    r"(?<!each )(?<!all )(?<!values )(?<!entries )(?<!elements )\b(?:of|between|in|to|on|by|from|than)\s*$"
    r"|\b(?:between|(?:product|sum|ratio|difference|covariance|correlation) of) §\d+ and\s*$"
)
# What follows a negation or a doubt, as far as the end of its phrase.
NEGATED = re.compile(
    r"\bnon[ -]?[a-z]+|\bwithout [a-z]+ing [^,;]*|\bwithout (?!replacement)[a-z]+"
    r"|(?:\b(?:not|never|neither|no longer|cannot|far from|fail\w* to|may|might|could|rarely|seldom|hardly"
    r"|regardless|irrespective|biased or)|n't)\b"
    r".*?(?=[,;]| but | with | and (?:ha(?:s|ve)|let|is|are)\b|$)"
)
# A word under an adverb that is not understood, as in "linearly independent".
_PLAIN_ADVERBS = (
    "mutually|jointly|statistically|stochastically|independently|identically|normally|uniformly|exponentially|randomly"
    "|strictly|respectively|geometrically|binomially|equally|only|simply|completely|totally|fully|continuously|namely"
    "|weakly(?= stationary)"
)
QUALIFIED = re.compile(
    rf"\b(?:(?!(?:{_PLAIN_ADVERBS})\b)[a-z]{{3,}}ly|almost"
    r"|quasi|semi|serially|mean(?=[- ]indep))[- ](?!definite)[a-z.]+"
)
# With one of these, nothing that is said of a name's law is exact or complete.
HEDGED = _any(
    r"approximat\w+|asymptotic\w*|in the limit|for large|roughly|condition(?:ed|ally)|truncated|censored|shifted"
    r"|(?:zero-)?inflated|mixture|folded|restricted|half-normal|log-\w+|inverse[- ]g\w+|non-?central\w*|scaled"
    r"|contaminated"
    r"|except|unless|only (?:if|when)|under (?:the null|the alternative)"
)
# "Given Z, ..." and "... given Z".
GIVEN = re.compile(
    r"(?:^\W*|(?<=independent )|(?<=uncorrelated )|(?<=iid )|(?<=distributed )|, )"
    r"(?:given|conditional(?:ly)? (?:on|upon)|conditioning on)(?: the [a-z]+)? §(\d+)(?= ?[,.]|$| the| and)"
)
NUMBER_VALUE = re.compile(
    r"§(\d+) (?:of|is|was|equals|(?:is )?equal to) (-?\d+(?:\.\d+)?)(?![\d%]|[.,]\d| ?%| per ?cent| times| or | to )"
)
DEPENDENT = _any(
    r"(?:not|no longer|n't)(?: necessarily| be| assumed| to)* (?:independent|uncorrelated)"
    r"|(?:are|be|possibly) (?:dependent|(?:serially |auto)?correlated)|(?<!or )without replacement"
)
BETWEEN = re.compile(
    r"\b(independent|uncorrelated|exceeds|greater|less)(?: of| from| with| than|(?<=exceeds))(?! each| one)[a-z -]*$"
)

RANDOM_VARIABLE = _any(
    r"random (?:variables?|vectors?|matri(?:x|ces)|samples?|quantit\w+)|r\.v\.s?"
    r"|(?:is|are|be) (?:itself |themselves |also |now )?random(?! ?\w)"
    r"|(?:estimated|computed) from the (?:same )?(?:data|sample)"
)
RANDOM = _any(
    rf"random|r\.v\.s?|stochastic|statistics?|estimators?|errors?|noise|disturbances?|{_IID}|distributed|draws?"
)
CONSTANT = re.compile(
    r"\b(?:constants?|fixed|deterministic|real numbers?|scalars?|(?<!un)known(?! as| to| that))\b"
    r"(?! (?:varian|covarian|standard dev|distribution|densit))(?!(?<=known) (?:mean|rate|prob|width))"
)
NOT_RANDOM = _any("non-? ?(?:random|stochastic)|not random")
PRIOR = _any("prior")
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
INDEPENDENT_FORMULAS = re.compile(
    r"§\d+(?: ?,? (?:and )?§\d+)+ ?,? (?:(?:are|be|being|all|mutually|assumed|to) )*independent(?:ly)?"
    r"(?: of (?:each other|one another))?(?= ?[,.;]|$)"
)
_NOT_CONTRASTED = r"(?<!unlike the )(?<!unlike in the )(?<!not the )(?<!instead of the )"
THEMES = {
    "sample": SAMPLE,
    "matrices": _any("matri(?:x|ces)|operators?"),
    "regularity": _any(
        r"regular(?:ity)?|smooth(?:ness)?|leibniz|dominated convergence|under the integral|well[- ]behaved"
        r"|(?:inter|ex)?chang\w+ (?:of )?(?:the )?(?:order|deriv|differ|integr|expect)\w*|swap\w*"
    ),
    "distribution function": _any(r"c\.?d\.?f\.?s?|distribution functions?|cumulative"),
    "standard normal": _any(r"standard (?:normal|gaussian)|z[- ](?:scores?|tables?|values?)|normal tables?"),
    "normal density": _any(r"standard (?:normal|gaussian) (?:density|p\.?d\.?f\.?)"),
    "generating function": _any(r"m\.?g\.?f\.?s?|moment[- ]generating"),
    "partition": _any(r"partitions?(?! function)|(?:exclusive|disjoint),? and (?:collectively )?exhaustive"),
    "autoregression": _any(r"auto-?regress\w+|v?ar(?:ma)?(?= ?\(| ?§| process| model)|random walks?|causal process"),
    "potential outcomes": _any(r"potential outcomes?|counterfactuals?"),
    "qr decomposition": _any(r"qr[- ](?:decomposition|factori[sz]ation)"),
    "lag operator": _any(r"(?:lag|back[- ]?(?:ward[- ])?shift) (?:operators?|polynomials?|notation)"),
    "other difference": _any(
        r"(?:forward|central) differenc\w+|§\d+ (?:be|is|denotes?) the (?:step|time step|sampling)"
    ),
    "singular values": _any(rf"{_NOT_CONTRASTED}(?:svd|singular[- ]value decomposition)"),
    "spectral decomposition": _any(
        rf"{_NOT_CONTRASTED}(?:(?:eigen(?:value|vector)?|spectral)[- ]?decomposition|spectral theorem)"
    ),
    "reduced decomposition": _any(
        r"(?:reduced|truncated|compact|thin|skinny|economy)\S* (?:svd|singular|eigen|spectral)\w*"
        r"|low[- ]rank|rank[- ]§\d+|non-?zero (?:singular |eigen)values"
    ),
    "entropy": _any(r"entrop(?:y|ies)|mutual information"),
    "least squares": _any(r"ols|least[- ]squares?"),
    "other regression": _any(
        r"(?:weighted|generali[sz]ed|two[- ]stage|nonlinear|penali[sz]ed|restricted|constrained) least[- ]squares?"
        r"|(?:total|partial|reweighted|regulari[sz]ed|trimmed|indirect|orthogonal) least[- ]squares?|least absolute"
        r"|(?:quantile|median|robust|poisson|reverse|inverse) regressions?"
        r"|f?gls|wls|2sls|iv|instrument\w*|ridge|lasso|logistic|probit|through the origin|(?:no|without an?) intercept"
    ),
    "several regressors": _any(r"(?:multiple|multivariate|quadratic|polynomial|cubic)(?: linear)? regressions?"),
    "simple regression": _any(r"(?:simple|bivariate)(?: linear)? regressions?"),
    "standard deviation": _any("standard (?:deviation|error)s?|sample variances?"),
    "sample variance": _any("sample (?:variances?|standard deviations?)"),
}
DISJOINT = re.compile(r"\b(?:disjoint|mutually exclusive|incompatible)\b")
COUNT = re.compile(
    r"\b(?:(?:be|is|as|denotes?|represents?) the (?:total )?(?:number|count) of|counts the)\b"
    r"(?! (?:[a-z]+ )?(?:years|hours|minutes|seconds|days|standard))"
)
BINARY = re.compile(r"\b(?:binary|dummy|indicator)\b(?! (?:matri|vector|string|tree|digit))")
CENTRED = re.compile(
    r"\s*(?:(?:is|are|be|been|has|have|an?|both|all) )+(?:mean[- ])?(cent(?:red|ered)|standardi[sz]ed)\b"
)
PROJECTION = _any("orthogonal project(?:ion|or) matrix|orthogonal projector")
REGRESSION_ON = re.compile(
    r"\bregress(?:ion of|ing|es|ed)? §(\d+) (?:on|onto|against) §(\d+)( ?(?:,|and) §\d+(?! [a-z]))?"
)
# The law or the moments that follow are those of the parts that a name is made of.
MADE_OF = _any(
    r"(?:sum|total|squares?|product|ratio|difference|max\w*|min\w*|largest|smallest|average|(?<!a )mean|median|log\w*"
    r"|root|reciprocal|absolute value|combination) of(?! squares)"
)
# What follows one of these verbs describes something other than the name before it.
TURNS_AWAY = re.compile(
    r"\b(?:(?:has|have)(?! (?:only |all |strictly )?[a-z-]+ (?:entries|values|elements|components))"
    r"|gives?|yields?|if|when|there|implies|means)\b.*"
)
# What follows is an event that may or may not occur.
OF_EVENT = re.compile(
    r"\b(?:(?:probabilit(?:y|ies)|chances?|likelihood|odds) that|event(?: that)?)\W*(?:[a-z]+ ){0,3}$"
)
# The "mean" of "about the mean" is spoken of in passing, and is not given to a name.
IN_PASSING = re.compile(r"\b(?:about|around|of|for|from|to|since|because|on|than|by|towards?) the (?:[a-z]+ )?$")
# A name is a function of a law, or a point of it, and no variable that has it.
PART_OF_LAW = re.compile(
    r"\b(?:quantiles?|percentiles?|critical)\b"
    r"|(?<!has )(?<!have )(?<!with )(?<!from )\bthe (?:standard )?(?:normal|gaussian) "
    r"(?:c\.?d\.?f|p\.?d\.?f|density|cumulative|distribution function)"
)
STATIONARY = re.compile(
    r"(?<!trend[- ])(?<!difference[- ])(?<!cyclo[- ])(?<!locally )"
    r"(?<!piecewise )(?<!mean[- ])(?<!first[- ]order )(?<!quasi[- ])\bstationary\b"
    r"(?! (?:distri|point|meas|poli|incre|prob|around|about|after|once|in|if|when|only|provided|for|as long))"
)
AT_ONE_TIME = _any(
    r"(?:at|for|in) (?:the |a )?(?:last|final|first|initial|particular|specific|single|some|one)"
    r" (?:time|date|period|instant)(?! series)"
)
_A_FUNCTION = (
    r"(?:any|every|all|an?|some|arbitrary) (?:(?:arbitrary|bounded|real|real-valued|measurable|continuous|smooth"
    r"|convex|concave|increasing|decreasing|non-?negative|given),? )*functions?"
)
ANY_FUNCTION = re.compile(rf"§(\d+) (?:be|is) {_A_FUNCTION}\b|\b{_A_FUNCTION} §(\d+)")
BY_STATIONARITY = _any(r"(?:by|using|under|assuming|due to) (?:weak |covariance |strict )?stationarity")
NOT_STATIONARY = _any(r"(?:non-? ?|not (?:[a-z]+ )?)stationar\w+|random walks?|unit roots?|explosive")
# The subject of a sentence, where it is the error term of the last model.
THE_ERRORS = re.compile(
    r"(?:^\W*|\b(?:that|where|and|assume|suppose|if|since|because) )the (?:random |model )?"
    r"(?:error(?: term)?|disturbance(?: term)?|innovation|noise(?: term)?)(?P<plural>s?)"
    r"(?= (?:are|is|ha(?:ve|s)|follows?)\b)"
)
ALIKE = re.compile(
    r"\b(?:the same|equal|a common|identical) (mean|expectation|variance)s?(?: and (variance)s?)?(?= ?[,.]|$)"
)
ONE_OR_ZERO = re.compile(
    r"^\s*(?:be|is|equals?|takes? the value) (?:equal to )?(?:1|one) (?:if|when) "
    r"[^,;]*?,? and (?:0|zero) (?:otherwise|if not)"
)
# The words before, or after, a name that stands for any of its kind.
FOR_ANY = re.compile(
    r"\bfor (?:any|every|an arbitrary|arbitrary|a general) (?:two )?"
    r"(?:real(?: numbers?)?|random (?:variables?|vectors?)|(?:square |real )?matri(?:x|ces)) $"
)
ANOTHER = re.compile(r"\s*be (?:(?:any|an arbitrary|arbitrary)\b|an? (?:[^ ]+ ){0,3}(?:matrix|process|series)\b)")
HETEROSKEDASTIC = _any(r"(?:are|is) heteros[ck]edastic|(?:under|with) heteros[ck]edasticity")
# A sentence that speaks of what a word means supposes nothing.
ABOUT_A_WORD = re.compile(r"\b(?:notion|concept|idea|meaning) of|\bwhat (?:does )?it means?\b|\?\W*$")
CONTINUOUS = _any(r"(?<!or )continuous(?:ly distributed| random| r\.v\.)")
WHITE_NOISE = re.compile(r"(?<!of )(?<!by )(?<!plus )\bwhite[- ]noise\b")
ABBREVIATIONS = (
    re.compile(
        r"\b(?:substitut|replac|denot|abbreviat|writ)\w+ §(?P<formula>\d+) "
        r"(?:by|with|as) (?:[a-z]+ ){0,3}§(?P<name>\d+)"
    ),
    re.compile(r"\b(?:writ(?:e|ing)|us(?:e|ing)) §(?P<name>\d+) (?:for|to denote) §(?P<formula>\d+)"),
    re.compile(r"§(?P<name>\d+) (?:denotes?|stands? for|is short(?:hand)? for) §(?P<formula>\d+)"),
)
TREATMENT = _any(r"(?<!of )(?:treatment|exposure)(?! effect| group| mean)")
RESIDUAL = _any(r"residuals?(?! sum| var|-| and| mean| stand| deg)")
OTHER_MEANS = _any(r"weighted|geometric|harmonic|trimmed|complement|conjugate|population mean|upper bound")
LAW_HINTS = _any(r"rate|scale|discrete|with mean|failures|trials|precision|integers|paramete?ri[sz]\w+")
RESTRICTIONS = [
    (_any(r"positive(?! (?:semi)?-? ?definite| semi| probab| varia| corr)"), "X > 0"),
    (_any(r"(?<!non-)(?<!non )negative(?! (?:semi)?-? ?definite| log| binomial)"), "X < 0"),
    (_any(r"non-? ?negative(?! definite)"), "X >= 0"),
    (_any("integers?|whole numbers?"), r"X \in \mathbb{Z}"),
]
OTHERS_CONSTANT = re.compile(
    r"\b(?:the others|the rest|all others|everything else) (?:is|are) (?:constant|fixed|deterministic|non-?random)"
)
# These say what the name itself is: "a matrix with a column of ones" is no column of ones.
_BEFORE_NOUN = r"^(?:\W|\d|\b(?:be|is|are|denotes?|an?|the|dimensional|column|square|real|by)\b)*?"
ONES = re.compile(
    _BEFORE_NOUN + r"(?:(?P<vector>vector|column)|matrix) of (?:all )?(?:ones|1'?s)\b"
    r"(?!.*\b(?:zero|0))(?! (?:for|if|where|in|at|on|except|but)\b)"
)
ORTHONORMAL_COLUMNS = re.compile(
    _BEFORE_NOUN + r"(?:matrix )?(?:(?:with |has |have |having )?orthonormal columns|whose columns are orthonormal)"
)
MATRIX_QUALITIES = {
    "symmetric": r"\bsymmetric(?! (?:about|around|distri|dens|func|random))"
    r"|\b(?:is|are|be) diagonal\b|\ban? diagonal matrix",
    "positive definite": r"positive[- ]definite",
    "positive semidefinite": r"positive[- ]semi-? ?definite|(?<!with )(?<!and )(?<!has )covariance matrix",
    "invertible": r"\binvertible",
    "idempotent": r"\bidempotent|\b(?:an?|the) projection matrix\W*$",
    "orthogonal": r"\b(?:an orthogonal(?! (?!matri|transf|square|real)[a-z])|orthogonal matri(?:x|ces)"
    r"|is orthogonal(?! to| with))|^\s*orthogonal\W*$",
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
        **{word: word for word in ("rate", "scale", "shape", "rank", "correlation", "covariance", "freedom")},
    }.items()
    for word in listed.split()
}
PARAMETER = re.compile(
    r"(?:\b|(?=§))(?:(?P<adjective>zero|unit|(?:§\d+|(?<=with )\d+)(?= degree))[- ]"
    r"(?P<noun>mean|variance|expectation|degrees? of freedom)"
    r"|(?P<hyphenated>mean)-(?P<nought>zero)"
    r"|(?:(?<=with a )|(?<=has a )|(?<=have a )|(?<=and a ))(?P<amount>mean|variance|standard deviation|rate) of"
    rf" (?P<quantity>§\d+(?! (?:independent|iid|i\.i|random|observ|sampl|terms))|zero\b|{NUMBER})"
    r"|(?<!sample )(?P<word>means?|mean vector|expectation|expected value|variances?|(?<=with )covariance matrix"
    r"|(?<=has )covariance matrix|(?:(?<=with )|(?<=has )|(?<=and ))variance[- ]covariance matrix"
    r"|(?:(?<=with )|(?<=and ))(?:pairwise|common) (?:correlation|covariance)"
    r"|(?<=and )covariance matrix|standard deviations?|(?<=with )parameters?|(?<=unknown )parameter"
    r"|probability(?: of success)?"
    r"|intensity|(?:(?<=with )|(?<=and )|(?<=have )|(?<=their ))(?:correlation|covariance)"
    r"|(?<=with )(?:rates?|scale|shape)|(?<=and )(?:rate|scale)|rank|length|dimension|(?<=of )size|(?:estimators?"
    r"|estimates?|unbiased) (?:of|for)|estimates|(?<=success )parameter)"
    r"(?:(?:(?<=of)|(?<=for)|(?<=estimates)) (?:the|an?)(?: same| unknown| true| population| target)*"
    r" (?:parameter|mean|variance|proportion))?"
    r"(?: parameter| equal to|\s*, denoted(?: as| by)?|(?P<verb> is| are(?: all)?(?: equal to)?))?"
    rf" (?P<value>§\d+|zero\b|one\b|{NUMBER}\b))"
    r"(?!\d| (?:more|higher|lower|above|below|plus|minus|or (?:less|more)|at (?:most|least)|for [a-z]+ and)\b)"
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
    r"(?<!negative )(?<!log )(?<!beta[- ])(?<!inverse )(?<!double )(?<!skew[- ])(?<!compound )(?<!generali[sz]ed )"
    rf"\b(?:standard )?(?:{_FAMILIES})(?=ly\b|\b)"
    rf"(?! equation| function| coefficient| family| mean\b| series| process|[- ](?:{_FAMILIES})\b)"
)
FAMILY_BEFORE = re.compile(rf"\b({_FAMILIES}|exp|unif|bin|bern)\s*(\()?\s*$")
# The words before the n = 10 or the p = 0.3 of "binomial with n = 10 and p = 0.3".
BEFORE_SETTING = re.compile(rf"{FAMILY.pattern}(?:ly)?(?: [a-z]+){{0,2}},? with(?: §\d+ ?(?:,|and))? $")
BEFORE_INTERVAL = re.compile(
    r"(?<!discrete )\buniform(?:ly)?(?: distribut\w+| random variables?| prior)? (?:on|over)(?: the interval)? $"
)
BEFORE_LAW = re.compile(
    rf"\b(?:from|follows?|following|are|is|be|as|an?|the|has|have|independent|distribution|law|{_IID})\s*$"
)


def family_named(word: str) -> str:
    return "ChiSquared" if word.startswith("chi") else word.capitalize()


def _with_two_parameters(family: str, first: Node, second: Node) -> Node | None:
    """The tree of "normal with parameters a and b", and the like. Only their letters tell what they are."""
    name = name_of(second)
    if family in ("normal", "gaussian") and name:
        return template("N(m, s^2)", m=first, s=second) if name.letter in ("sigma", "s") else None
    is_reversed = first.is_name("beta", "b", "lambda") and second.is_name("alpha", "a", "r", "n")
    if family == "binomial":
        is_reversed = "." in first.text or second.is_name(*letters.COUNTS)
    is_known = family in ("normal", "gaussian", "binomial", "gamma", "beta")
    return applied(family_named(family), *(first, second)[:: -1 if is_reversed else 1]) if is_known else None


def law_in_words(family: str, parameters: Sequence[tuple[str, Node]]) -> Node | None:
    """The tree of "normal with mean m and variance v", and the like."""
    values, listed = dict(parameters), [tree for word, tree in parameters if word == "parameter"]
    if family == "standard normal":
        return template("N(0, 1)")
    if family.startswith("chi"):
        return applied("ChiSquared", values["freedom"]) if "freedom" in values else None
    if len(listed) > 1:
        return _with_two_parameters(family, *listed) if len(listed) == 2 else None
    if family in ("normal", "gaussian"):
        spread = values.get("variance") or ("sd" in values and template("s^2", s=values["sd"]))
        return template("N(m, v)", m=values["mean"], v=spread) if spread and "mean" in values else None
    wanted: tuple[str, ...] = ("shape", "rate" if "rate" in values else "scale") if family == "gamma" else ()
    if family in ("bernoulli", "poisson", "exponential", "geometric"):
        kinds = ("parameter",) if family == "geometric" else ("parameter", "rate", "mean", "scale")
        wanted = tuple(word for word in kinds if word in values)[:1]
    if family == "binomial":
        wanted = ("length", "parameter")
    if not wanted or not values.keys() >= set(wanted):
        return None
    return applied(family_named(family), *(values[word] for word in wanted))


def calls_constant(description: str) -> bool:
    """Whether the name itself is called constant or known, and not its mean or its variance."""
    own = re.split(
        r"\b(?:with|whose|having|has|have)\b(?=.*\b(?:mean|varian|covarian|deviation|prob|rate))", description
    )
    return CONSTANT.search(own[0]) is not None


def is_about_chance(name: Name, description: str) -> bool:
    """Whether a law or a moment in the sentence could belong to this name."""
    parameter = not name.accents and letters.is_usually_constant(name.letter)
    return bool(RANDOM_VARIABLE.search(description) or PRIOR.search(description)) or not (
        parameter or calls_constant(description)
    )


# The words of a description that say nothing more than the statements that are made of them.
_UNDERSTOOD = _any(
    rf"{_VERBS}|an?|the|any|some|all|both|each|two|three|and|with|of|from|for|on|as|to|that|which|then|where|let|we|it"
    rf"|random|variables?|r\.v\.s?|samples?|size|sequence|constants?|fixed|real|numbers?|scalars?|vectors?|matri\w+"
    rf"|{_IID}|independent(?:ly)?|identically|distributed|uncorrelated|mutually|distribution|law|common|same|finite"
    rf"|means?|variances?|expectation|standard|deviation|parameters?|rate|scale|shape|probability|zero|unit|one"
    rf"|positive|integers?|full|column|rank|symmetric|invertible|definite|covariance|unknown|known|respectively"
    rf"|arbitrary|observations|data|draws|drawn|population|density|pdf|continuous|discrete|{_FAMILIES}|normally|suppose"
    rf"|assume|consider|given|now|so|hence|thus|therefore|events?|unbiased|estimators?|if|by|ly|law|count|failures"
    rf"|degrees|freedom|before|first|success|recall|computed|defined?|write|put|here|also|well|order|least|most|dimensional"
)
# A name that is described in these words may take only certain values.
TIES = _any(
    r"indicators?|dummy|binary|projection|idempotent|cent(?:red|ered)|standardi[sz]ed|normali[sz]ed|orthonormal"
    r"|constant of \w+|(?:some|another|a different|a generic) constant|absorb\w*"
)
# With one of these, the sides of a step need only agree up to a factor or a term, or for special values.
LOOSENESS = _any(
    r"up to (?:an? )?(?:[a-z]+ )?(?:constants?|factors?|signs?)|proportional|rescal\w+|without loss of generality"
    r"|(?:ignor|dropp?|omitt?|discard|neglect|absorb)\w* (?:[a-z]+ ){0,3}(?:constants?|terms?|factors?)"
    r"|to (?:first|second|leading) order|for large|asymptotically|(?:is|are) (?:binary|0 or 1|indicators?)"
    r"|modul(?:o|ar)|in (?:base|binary)|binary (?:arithmetic|addition)|abuse of notation"
    r"|by symmetry|symmetric (?:about|around)"
)
# A sentence with one of these may lay something down.
SUPPOSES = _any(
    r"assum\w+|suppos\w+|since|because|under|using|given|by|provided|when|if|from|cent(?:red|ered)|deviations?"
    r"|without|stationary|exogen\w+|homos[ck]edastic\w*|white noise|null|vanish\w*|cancels?|orthogonal|intercept"
)


def unread_words(description: str) -> str:
    """The description, shortened, if it has words that no statement is made of. Otherwise nothing."""
    plain = re.sub(r"§\d+|\(ref\)", " ", description)
    if not re.search("[a-z]{3}", _UNDERSTOOD.sub(" ", plain)):
        return ""
    return " ".join(plain.split()[:9]).strip(" ,.")
