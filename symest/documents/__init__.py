"""Finding the derivations of a text, gathering what it says about their names, and having each step judged."""

from symest.documents.check import check_file, check_files

__all__ = ["check_file", "check_files"]
