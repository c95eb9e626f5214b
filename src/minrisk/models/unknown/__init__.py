"""Values that are not known yet: summing them out, and what it is worth to learn them."""
