"""Moved to known_values."""

from minrisk.models.explaining.known_values import known_words  # noqa: F401
