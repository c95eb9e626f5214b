"""Cost expressions: one parse into steps, which Python computes here and `minrisk.sql` writes as SQL."""
