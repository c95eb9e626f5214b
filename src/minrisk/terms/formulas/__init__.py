"""Each term as a formula of one row, in a small language that knows no SQL dialect."""
