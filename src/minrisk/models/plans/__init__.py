"""Which terms each model takes."""
