"""Choosing terms and weights; the fitted classifier; regression and curves."""
