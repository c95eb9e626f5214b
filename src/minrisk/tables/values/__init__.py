"""What a cell means: a number, a time, a category, or nothing."""
