"""The default classifier: which terms it takes, and how it weighs them."""
