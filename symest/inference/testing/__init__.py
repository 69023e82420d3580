"""Tests of hypotheses, derived from the model as it is written.

| module | gives |
| --- | --- |
| `hypotheses` | the equations at the edge of a null hypothesis, and the side on which the alternative lies |
| `procedures` | a test that rejects in the tails of a statistic: its region, p-value, power and steps |
| `normal` | the z, t, chi-squared and F tests of normal linear models |
| `monotone` | the test by a sufficient statistic in which the likelihood ratio is monotone |
| `neyman_pearson` | the best test between two simple hypotheses, where the ratio is not monotone |
| `fits`, `independence` | the MLEs with and without the null; that under independence in a table |
| `counts` | the cells of a sample, and the exact power of a large-sample test of a proportion |
| `large_samples` | the Wald, score, likelihood-ratio and Pearson tests |
| `layouts` | arrays of observations as normal linear models |
| `estimates` | the MLE in such a model |
| `anova` | the table of the analysis of variance |
| `methods` | `Test`, `PValue` and `Power` |
"""

from sympy import Indexed, IndexedBase, Tuple

from symest.model.quantities import components
from symest.model.variables import Definition, unfold, variables_in
from symest.results.records import Question, Result


def mle_of_a_layout(question: Question) -> Result | None:
    """The MLE from an array, or of a whole sequence; None for any other. Few are so, and the rest import nothing."""
    quantity = question.quantity
    wholes = {part for part in components(quantity.target) if part.is_Symbol or isinstance(part, IndexedBase)}
    laws = Tuple(*(v.law for v in variables_in(quantity.args[0]) if v.law is not None))
    bodies = (unfold(sample.body) for sample in quantity.samples if isinstance(sample, Definition))
    sequences = {term.base.name for term in Tuple(laws, *bodies).atoms(Indexed)}
    if all(len(sample.shape) < 2 for sample in quantity.samples) and not {part.name for part in wholes} & sequences:
        return None
    from symest.inference.testing.estimates import least_squares_fit

    return least_squares_fit(question)
