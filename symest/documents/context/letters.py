"""Every convention about letters that the checker knows.

A letter's spelling is the weakest evidence. What the text states comes first, and then how it uses the name. That a
name is constant is never taken from this table for a proof: a step that needs it is conditional.
"""

import re

# Subscripts that run. Any other letter does too, in a text that sums over it or uses it for nothing else.
INDICES = frozenset("ijkl")
# Subscripts that may be a position in a sequence, as in X_n, rather than a label, as in s_x.
POSITIONS = INDICES | frozenset("tmnrsNT")
# In the subscript of a moment, the time up to which all is known.
TIMES = frozenset("tT")
# The size of a sample whose size is not given.
SIZE = "n"
# Numbers of things, where a plural follows.
COUNTS = frozenset("kmnKMN")
# The size of an identity matrix.
SIZES = COUNTS | frozenset("pqdrT")
# Constants, where nothing shows what they are. So are the small Greek letters, but for the errors.
CONSTANTS = frozenset("abcdkmnp")
# The last term of a model such as y = X beta + epsilon.
ERRORS = frozenset(["epsilon", "e", "u", "E", "U", "eta", "xi"])
# What Bias(T) measures from, if there is only one of them in sight.
TARGETS = frozenset(["theta", "mu", "lambda", "p", "beta", "pi"])
# Whole samples, as the arguments of a likelihood or under a sum with no index.
DATA = frozenset("xyXY")
# Functions of the data, which are often written without them.
STATISTICS = frozenset(["delta", "T", "S", "U", "W", "phi"])
REGRESSORS = frozenset("xz")
RESPONSES = ("y", "Y")
RESIDUALS = frozenset(["epsilonhat", "uhat", "ehat"])
# A capital that makes an inner product with one of these, as in X'b, is a column.
COEFFICIENTS = frozenset(["alpha", "beta", "gamma", "delta", "theta", "lambda", "pi", "a", "b", "c", "t", "w"])
# A capital with one of these letters is no column, unless more than the fit of two terms shows it.
MATRICES = frozenset([*"ABCDGHKLMPQ", "Sigma", "Omega", "Lambda", "Phi"])
# Positive, with any subscript or accent.
POSITIVE = frozenset(["sigma"])
# Positive too, in a text that speaks of standard deviations and writes their squares.
DEVIATIONS = frozenset(["s", "S"])
# Sums and means of squares, which are positive.
OF_SQUARES = re.compile(r"(?:SS|MS)[A-Z]*|[RTE]SS")
# Defined through their squares, as in s^2 = ...
SQUARED = frozenset(["s", "S", "sigma", "tau", "omega", "R", "chi"])
# Never a matrix, unless the text says so.
SCALARS = frozenset(["n", "N", "pi", "sigma", "oo"])
# The factors of a product that the text calls a singular value decomposition, or a spectral one.
ORTHOGONAL_FACTORS = frozenset([*"UVQPW", "Gamma"])
DIAGONAL_FACTORS = frozenset(["D", "S", "Lambda", "Sigma", "Delta"])
IMAGINARY_UNITS = ("i", "j")
EIGENVALUE = "lambda"
COVARIANCE_MATRICES = frozenset(["V", "Sigma", "Omega"])
# The second parameter of an exponential or a gamma law.
SCALES = frozenset(["theta", "mu", "beta", "sigma"])

# Before a bracket, these are functions unless the text calculates with them.
FUNCTIONS = frozenset(["f", "g", "h", "F", "G", "ell", "L", "phi", "psi", "Phi", "pi", "V", "D", "Sigma"])
# Kernels, links, losses, autocovariances and processes in time: functions, unless the passage calculates with them.
OFTEN_FUNCTIONS = frozenset(["K", "Lambda", "sigma", "rho", "gamma", "S", "N", "R", "H", "m", "s"])
# A difference operator, which is never a factor; and orders of size, each of which is a quantity of its own.
DIFFERENCE, ORDERS = "Delta", frozenset("Oo")
LAGS = frozenset("LB")
DENSITIES = frozenset(["f", "p", "P"])
# One letter for the density of whatever stands in its bracket, as in Bayes' rule.
GENERIC_DENSITIES = frozenset(["p", "P", "pi", "q"])
LIKELIHOODS = frozenset(["L", "lik"])
LOG_LIKELIHOODS = frozenset(["ell", "l", "LL", "loglik"])
OF_A_LAW = LIKELIHOODS | LOG_LIKELIHOODS
POSITIVE_FUNCTIONS = DENSITIES | GENERIC_DENSITIES | LIKELIHOODS
DISTRIBUTION_FUNCTION, GENERATING_FUNCTION = "F", "M"
# Of a random argument.
MOMENT_NAMES = {"V": "Var", "D": "Var", "Sigma": "Var", "sigma": "SD", "SE": "SD", "se": "SD", "Std": "SD", "std": "SD"}
# With no definition, a function of one of these letters may get a meaning by custom.
CUSTOMARY_FUNCTIONS = POSITIVE_FUNCTIONS | OF_A_LAW | {*MOMENT_NAMES, *"FMBHI", "phi", "varphi", "psi", "beta", "Delta"}

# With the variables in the subscript, as in mu_X and rho_XY. With none, mu and sigma are a hypothesis.
MOMENTS = {
    ("mu", 1): "E(X)",
    ("sigma", 1): r"\sqrt{\operatorname{Var}(X)}",
    ("sigma", 2): r"\operatorname{Cov}(X, Y)",
    ("rho", 2): r"\operatorname{Corr}(X, Y)",
}
USUAL_MOMENTS = {"mu": r"E(X) = \mu", "sigma": r"\operatorname{Var}(X) = \sigma^2"}
# Where no shape is stated, a letter may be the rows (0) or the columns (1) of these.
DIMENSIONS: tuple[tuple[str, int, tuple[str, ...]], ...] = (
    ("n", 0, ("y", "Y", "X", "epsilon", "V", "1")),
    ("N", 0, ("y", "Y", "X", "epsilon", "V", "1")),
    ("p", 1, ("X",)),
    ("k", 1, ("X",)),
)
DIMENSIONS += tuple((size, 0, ("Sigma",)) for size in "dDpkn")


def is_greek(letter: str) -> bool:
    """Whether a letter, which is spelt out if it is Greek, is a small Greek one."""
    return len(letter) > 1 and letter.isalpha() and letter.islower()


def is_usually_constant(letter: str) -> bool:
    return letter in CONSTANTS or (is_greek(letter) and letter not in ERRORS)
