"""The parts whose weighted sum is a location. Each is fitted with predictions for held-out rows."""
