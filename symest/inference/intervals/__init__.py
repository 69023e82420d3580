"""Confidence and prediction intervals, derived from the model as it is written.

| module | gives |
| --- | --- |
| `pivots` | what an interval is made from: a `Pivot`, or another `Inversion` |
| `normal_model` | least squares in any normal linear model, with its z, t and chi-squared pivots |
| `sufficient` | the law of a one-dimensional sufficient statistic, as a pivot or a count to invert |
| `large_samples` | the Wald, score and likelihood-ratio statistics, and the values that they do not reject |
| `targets` | a target as a monotone function of what a pivot is about |
| `methods` | `CI` and `Prediction`, with their steps |
"""

from symest.inference.intervals.methods import confidence_interval, prediction_interval

__all__ = ["confidence_interval", "prediction_interval"]
