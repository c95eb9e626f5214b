"""Moved to tables.values."""

from minrisk.tables.values.reading import MISSING
from minrisk.tables.values.stored import as_text

__all__ = ["MISSING", "as_text"]
