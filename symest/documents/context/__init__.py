"""What a text says about its names: in formulas, in stock phrases, in tables and in annotations."""
