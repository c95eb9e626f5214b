"""What decisions cost on rows that the model has not seen."""
