"""Columns of CSV files and spreadsheets. A column is read only where it has one meaning; else its row is named."""

from symest.notation.data.columns import read_column
from symest.notation.data.references import DataFiles, DataOnDisk
from symest.notation.data.tables import DataSheet, folded, read_sheet

__all__ = ["DataFiles", "DataOnDisk", "DataSheet", "folded", "read_column", "read_sheet"]
