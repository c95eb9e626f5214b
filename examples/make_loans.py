"""Write loans.csv and new_loans.csv beside this file. The applicants are simulated: none is a real person."""

from pathlib import Path

import numpy as np
import polars as pl

PURPOSES = {"car": -0.2, "home": -0.5, "education": 0.0, "business": 0.6, "holiday": 0.4}
HOUSING = {"own": -0.4, "rent": 0.3, "family": 0.1}


def simulate(n_rows: int, first_id: int, rng: np.random.Generator) -> pl.DataFrame:
    """Applicants whose chance of default rises with their debt burden and their late payments."""
    age = np.clip(rng.gamma(9, 4.3, n_rows), 19, 75).round()
    years_employed = (rng.beta(1.5, 3, n_rows) * (age - 18)).round(1)
    income = (rng.lognormal(10.3, 0.4, n_rows) * (1 + 0.02 * years_employed)).round(-2)
    amount = (income * rng.lognormal(-1.5, 0.6, n_rows)).round(-2)
    months = rng.choice([12, 24, 36, 48, 60], n_rows)
    late_payments = rng.poisson(rng.gamma(0.8, 1.0, n_rows))
    purpose = rng.choice(list(PURPOSES), n_rows, p=[0.3, 0.25, 0.15, 0.15, 0.15])
    housing = rng.choice(list(HOUSING), n_rows, p=[0.4, 0.45, 0.15])
    log_odds = (
        -1.7
        + 1.6 * (np.log(amount / income) + 1.5)
        + 0.9 * late_payments
        - 0.12 * years_employed
        + 0.02 * (months - 36)
        + np.vectorize(PURPOSES.get)(purpose)
        + np.vectorize(HOUSING.get)(housing)
    )
    return pl.DataFrame(
        {
            "id": [f"L{first_id + row:05}" for row in range(n_rows)],
            "age": age.astype(int),
            "income": pl.Series(income.astype(int)).scatter(np.flatnonzero(rng.random(n_rows) < 0.05), None),
            "years_employed": years_employed,
            "housing": housing,
            "late_payments": late_payments,
            "purpose": purpose,
            "amount": amount.astype(int),
            "months": months,
            "outcome": np.where(rng.logistic(size=n_rows) < log_odds, "bad", "good"),
        }
    )


if __name__ == "__main__":
    generator, folder = np.random.default_rng(0), Path(__file__).parent
    simulate(2000, 1, generator).write_csv(folder / "loans.csv")
    simulate(200, 2001, generator).drop("outcome").write_csv(folder / "new_loans.csv")
