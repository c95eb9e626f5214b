"""Simulated messages: blocking real mail costs 20 times as much as letting spam through."""

import numpy as np

import minrisk as mr

COMMON = "the you to a for your is we now today this please and on it our"
VOCABULARY = {
    "mail": "meeting lunch report thanks tomorrow invoice project call team draft offer free",
    "spam": "free winner prize cash click offer urgent cheap claim bonus invoice call",
}


def message(label: str, rng: np.random.Generator) -> str:
    """Mostly common words, some of the label's own, and now and then one of the other's."""
    other = "spam" if label == "mail" else "mail"
    sources = rng.choice(
        [COMMON, VOCABULARY[label], VOCABULARY[other]], rng.integers(8, 20), p=[0.65, 0.3, 0.05]
    )
    return " ".join(rng.choice(source.split()) for source in sources)


generator = np.random.default_rng(0)
labels = generator.choice(["mail", "spam"], 2000, p=[0.7, 0.3])
messages = {"message": [message(label, generator) for label in labels]}

loss = mr.Loss.by_action({"deliver": {"mail": 0, "spam": 1}, "block": {"mail": 20, "spam": 0}})
model = mr.BayesClassifier(loss=loss)
print(mr.evaluate(model, messages, labels), end="\n\n")

# A message is blocked only when its chance of being spam exceeds 20/21.
new = [
    "urgent winner click to claim your cash prize",
    "please claim your free offer",
    "lunch with the team tomorrow",
]
for text, reason in zip(new, mr.reasons(model.fit(messages, labels), {"message": new}), strict=True):
    print(f"{text}\n  {reason}")
