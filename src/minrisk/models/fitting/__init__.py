"""From labelled rows to a fitted model, and on to more rows."""
