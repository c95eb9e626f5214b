"""What the results of a test say about a condition."""
