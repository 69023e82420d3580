"""The nodes that SymPy lacks, and substitution that respects bound indices."""
