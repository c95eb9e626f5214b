"""Bayesian linear regression and polynomial curves."""
