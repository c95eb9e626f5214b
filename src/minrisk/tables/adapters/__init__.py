"""Frames, arrays and records as tables."""
