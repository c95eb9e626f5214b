"""Judging a saved model on new rows, without refitting it."""
