"""The model file and SQL."""
