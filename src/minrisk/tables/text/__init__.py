"""Documents as words and hashed features."""
