"""What a loss is made of: its costs and amounts, their table, its file, and a quantity as its truth."""
