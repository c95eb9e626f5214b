"""`python -m minrisk` runs the command."""

from minrisk.cli.app import main

main()
