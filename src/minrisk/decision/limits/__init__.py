"""Limits that tie the rows' actions together, such as a capacity."""
