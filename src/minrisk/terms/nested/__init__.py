"""Fine cells, each shrunk toward coarser ones."""
