"""Moved to tables.values."""

from minrisk.tables.values.numbers import parse_numbers

__all__ = ["parse_numbers"]
