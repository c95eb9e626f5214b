"""Trees fitted one after another to what a model still gets wrong."""
