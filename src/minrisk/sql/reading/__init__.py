"""Formulas that read a cell as Python does, or else mark it as unreadable. None guesses."""
