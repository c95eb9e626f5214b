"""Simulated loans: approve, decline, or pass to a reviewer who has time for one case in ten."""

from pathlib import Path

import polars as pl

import minrisk as mr

folder = Path(__file__).parent
past, new = pl.read_csv(folder / "loans.csv").drop("id"), pl.read_csv(folder / "new_loans.csv")

# A default costs 60% of the amount, a good customer turned away costs the interest, and a review costs 150.
loss = mr.Loss.read(folder / "loss_by_amount.csv").with_reject(150)
capacity = {"reject": 0.1}

model = mr.BayesClassifier(loss=loss)
print(mr.evaluate(model, past, "outcome", capacity=capacity), end="\n\n")

decisions = model.fit(past, "outcome").decide(new, capacity=capacity)
print(decisions, end="\n\n")

# The cap's price carries the same policy to applications that arrive one at a time.
for applicant in new.head(3).iter_rows(named=True):
    print(applicant["id"], mr.reasons(model, [applicant], n=2, prices=decisions.prices)[0])
