"""Writing formulas for each database."""
