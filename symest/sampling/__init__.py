"""The law and the moments of a statistic."""
