"""Weighted sufficient statistics that merge. They are raw: no prior or smoothing is stored."""
