"""The expectation of a product of vectors: each is replaced by its mean, or paired with another by their covariance.

That holds up to the second degree for any law, and at every degree for a normal one (Isserlis).
"""

from collections.abc import Callable, Iterator

from symest.algebra.matrices.words import Letter, Polynomial, Word, mirrored
from symest.algebra.normal_form.forms import Form
from symest.algebra.normal_form.ring import Ring
from symest.frozen import frozen

# Runs, each from a row to a column so that it may be transposed, and loops, which are traced.
Product = tuple[list[Word], list[Word]]


@frozen
class Pairing:
    """`vectors` are the random columns. They stand only at the ends of runs."""

    ring: Ring
    vectors: frozenset[Letter]
    mean: Callable[[Letter], Polynomial]
    covariance: Callable[[Letter, Letter], Polynomial]

    def expand(self, runs: list[Word], loops: list[Word], weight: Form) -> Iterator[tuple[Product, Form]]:
        """The terms of the expectation, with no random vector left."""
        ends = self._ends(runs)
        if not ends:
            yield (runs, loops), weight
            return
        (place, run), *partners = ends
        vector, before, others = run[-1], run[:-1], runs[:place] + runs[place + 1 :]
        for word, c in self.mean(vector):
            yield from self.expand([before + word, *others], loops, weight * c)
        for other_place, other in partners:
            for word, c in self.covariance(vector, other[-1]):
                if other_place != place:
                    rest = [r for k, r in enumerate(runs) if k not in (place, other_place)]
                    yield from self.expand([before + word + mirrored(other[:-1]), *rest], loops, weight * c)
                elif loop := before[1:] + word:
                    yield from self.expand(others, [*loops, loop], weight * c)
                else:
                    yield from self.expand(others, loops, weight * c * self.ring.form(vector.rows))

    def _ends(self, runs: list[Word]) -> list[tuple[int, Word]]:
        """Each run that has a random vector at an end, turned so that this end comes last."""
        return [(k, side) for k, run in enumerate(runs) for side in (run, mirrored(run)) if side[-1] in self.vectors]
