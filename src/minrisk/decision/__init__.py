"""From posteriors and a loss to actions, whatever model the posteriors came from."""
