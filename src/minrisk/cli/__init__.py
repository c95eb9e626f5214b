"""The command-line front, one command a file."""
