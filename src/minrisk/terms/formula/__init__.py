"""A small language for formulas of one row, which knows no SQL dialect."""
