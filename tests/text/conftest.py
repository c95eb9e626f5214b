import numpy as np
import polars as pl
import pytest


@pytest.fixture(scope="session")
def reviews():
    """Simulated reviews and their labels. "not" turns a verdict round, so single words cannot tell them."""
    random = np.random.default_rng(0)
    filler = ["the", "Food", "was", "today", "服务", "42", "!", "really", "delivery", "and", "we", "think"]
    verdicts = {
        "good": ["tasty", "not awful", "not stale", "fresh"],
        "bad": ["awful", "not tasty", "not fresh", "stale"],
        "query": ["when?", "where is it"],
    }
    labels = random.choice(list(verdicts), 600, p=[0.45, 0.4, 0.15])
    texts = []
    for label in labels:
        words = random.choice(filler, random.integers(1, 8)).tolist()
        words.insert(random.integers(len(words) + 1), random.choice(verdicts[label]))
        texts.append(" ".join(words))
    return pl.DataFrame({"text": texts}), labels


@pytest.fixture(scope="session")
def counts():
    """Simulated multinomial counts, mostly zeros, and their labels."""
    random = np.random.default_rng(1)
    rates = np.exp(random.normal(size=(3, 300)))
    labels = random.integers(0, 3, 500)
    return random.multinomial(15, (rates / rates.sum(axis=1, keepdims=True))[labels]).astype(float), labels
