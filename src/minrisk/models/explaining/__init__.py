"""A fitted model and its answers, for people to read."""
