"""Families that count the rows in cells of binned columns."""
