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
