"""Class-conditional likelihoods, one family a file."""
