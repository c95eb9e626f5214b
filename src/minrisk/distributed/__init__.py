"""Fitting and scoring Dask DataFrames."""
