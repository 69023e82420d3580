"""The likelihood of what is observed, as a function of the unknowns."""
