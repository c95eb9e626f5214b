"""The search for the default classifier's terms."""
