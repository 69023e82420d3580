"""Columns of CSV files and spreadsheets. A column is read only where it has one meaning; else its row is named."""

from symest.notation.data.references import DataFiles, DataOnDisk

__all__ = ["DataFiles", "DataOnDisk"]
