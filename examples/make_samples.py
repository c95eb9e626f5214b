"""Simulate heights.csv and wave.csv."""

from pathlib import Path

import numpy as np
import polars as pl

folder = Path(__file__).parent

heights = np.random.default_rng(3).normal([162, 174] * 12, 6)
pl.DataFrame({"sex": ["girl", "boy"] * 12, "height": heights}).write_csv(
    folder / "heights.csv", float_precision=1
)

x = np.linspace(0, 1, 10)
y = np.random.default_rng(1).normal(np.sin(2 * np.pi * x), 0.25)
pl.DataFrame({"x": x, "y": y}).write_csv(folder / "wave.csv", float_precision=4)
