"""Families in which a column depends on one other."""
