"""Writing tables and replacing files safely."""
