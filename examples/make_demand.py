"""Write demand.csv and next_week.csv: simulated daily demand for bread at three shops."""

from datetime import date, timedelta
from pathlib import Path

import numpy as np
import polars as pl

HERE, FIRST_DAY, N_DAYS = Path(__file__).parent, date(2025, 1, 6), 371
SHOPS = {"station": 110, "market": 70, "harbour": 40}

random = np.random.default_rng(7)
days = np.repeat(np.arange(N_DAYS), len(SHOPS))
shops = np.tile(list(SHOPS), N_DAYS)
temperature = (11 - 9 * np.cos(2 * np.pi * days / 365) + random.normal(0, 3, N_DAYS)[days]).round(1)
is_wet, on_offer = (random.random(N_DAYS) < 0.3)[days], random.random(len(days)) < 0.15
weekend = np.where(days % 7 >= 5, np.where(shops == "station", 0.6, 1.5), 1)
warmth = np.exp(0.03 * (temperature - 11) * (shops == "harbour"))
usual = np.tile(list(SHOPS.values()), N_DAYS) * weekend * warmth * 0.85**is_wet * 1.35**on_offer

table = pl.DataFrame(
    {
        "date": [FIRST_DAY + timedelta(int(day)) for day in days],
        "shop": shops,
        "weather": np.where(is_wet, "wet", "dry"),
        "temperature": temperature,
        "offer": np.where(on_offer, "yes", "no"),
        "margin": np.where(on_offer, 1.5, 2.5),
        "demand": random.poisson(usual * random.gamma(60, 1 / 60, len(days))),
    }
)
table[:-21].write_csv(HERE / "demand.csv")
table[-21:].drop("demand").write_csv(HERE / "next_week.csv")
