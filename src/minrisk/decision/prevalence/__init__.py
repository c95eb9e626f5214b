"""Estimating the class shares among rows that have no labels."""
