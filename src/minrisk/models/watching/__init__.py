"""Holding new rows against what a model remembers of its training rows."""
