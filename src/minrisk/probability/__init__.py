"""Bayes' rule, joint tables, conjugate priors, estimation and the bootstrap."""
