"""The statements of a problem: cutting them apart, surveying their names, and giving them meaning."""
