"""Joint densities of many columns."""
