"""Families in which each column is independent given the class."""
