"""What it is worth to learn unknown values, and tests as actions."""
