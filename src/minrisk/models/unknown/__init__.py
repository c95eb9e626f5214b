"""Values that are not known yet, and how a classifier sums them out."""
