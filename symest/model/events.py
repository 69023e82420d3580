"""Events that are known only by name."""

from symest.algebra.conditions import Predicate


class Occurs(Predicate):
    """Occurs(Variable("A")): the event called A. And, Or and Not give intersections, unions and complements."""
