"""How much bread to bake, on simulated demand. A lost sale costs the margin, and a spare loaf 0.6."""

from pathlib import Path

import minrisk as mr

HERE = Path(__file__).parent
history, next_week = (mr.read_table(HERE / name) for name in ("demand.csv", "next_week.csv"))
model = mr.BayesRegressor(loss=mr.Loss.linear(under="margin", over=0.6))

print(mr.evaluate(model, history, "demand"))
decisions = model.fit(history, "demand").decide(next_week, reasons=2)
print(decisions.to_frame(next_week).select("date", "shop", "action", "low", "high"))
print(decisions.reasons[-1])
