"""Labelled rows, samples of them, and which are separate observations."""
