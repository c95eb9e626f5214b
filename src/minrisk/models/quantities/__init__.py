"""The model of a quantity: where each row's outcome lies, and how outcomes spread about that."""
