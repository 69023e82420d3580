"""The joint law of several variables, as a counterexample gives it."""

from symest.model.populations import Weighted


class JointTable(Weighted):
    """JointTable(rows, probabilities), where each row is a Tuple with a value for each variable."""

    joint = True
