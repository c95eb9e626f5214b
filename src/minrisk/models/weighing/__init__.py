"""Learning each part's weight from held-out scores."""
