"""Posterior laws, their summaries, and the decisions that they lead to."""

from symest.inference.bayes.losses import bayes, bayes_risk
from symest.inference.bayes.summaries import credible_interval, posterior_law, posterior_mode

__all__ = ["bayes", "bayes_risk", "credible_interval", "posterior_law", "posterior_mode"]
