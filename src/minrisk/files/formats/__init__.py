"""From the bytes of each format to named columns of cells."""
