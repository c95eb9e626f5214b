"""One file per family of distributions that `estimate` fits."""
