"""What decisions cost with minrisk's posteriors and with LightGBM's, on any folder of CSV tables.

uv run --group benchmarks benchmarks/decisions.py FOLDER

The class is each file's last column, unless FOLDER/manifest.json lists entries with "file" and "target", and
optionally "kind", "categorical", "id_columns" and "text_columns". docs/benchmarks.md gives the protocol.
"""

import json
import sys
import time
import warnings
from pathlib import Path

import lightgbm
import numpy as np
import pandas as pd
from sklearn.model_selection import StratifiedKFold, train_test_split

import minrisk as mr


def tables(folder):
    manifest = folder / "manifest.json"
    found = [{"file": path.name} for path in sorted(folder.glob("*.csv*"))]
    for entry in json.loads(manifest.read_text("utf-8")) if manifest.exists() else found:
        if entry.get("kind", "table") == "table":
            as_text = dict.fromkeys(entry.get("categorical", []), str)
            X = pd.read_csv(folder / entry["file"], dtype=as_text, keep_default_na=False, na_values=[""])
            labels = X.pop(entry.get("target", X.columns[-1]))
            common = labels.groupby(labels).transform("size") >= 10
            X = X.drop(columns=[*entry.get("id_columns", []), *entry.get("text_columns", [])])
            yield (
                Path(entry["file"]).name.split(".")[0],
                X[common],
                np.unique(labels[common], return_inverse=True)[1],
            )


def ours(X, y, new):
    return mr.BayesClassifier().fit(X, y).predict_proba(new)


def boosted(X, y, new):
    """Find the number of trees on 15% of the rows, then grow that many on all of them."""
    levels = {name: pd.Index(X[name].dropna().unique()) for name in X.select_dtypes(exclude="number")}
    X, new = (t.assign(**{n: v.get_indexer(t[n]) + 1 for n, v in levels.items()}) for t in (X, new))
    settings = {"categorical_feature": [X.columns.get_loc(name) for name in levels]}
    X, new = X.to_numpy(float), new.to_numpy(float)
    X_grow, X_stop, y_grow, y_stop = train_test_split(X, y, test_size=0.15, stratify=y, random_state=0)
    stopping = {"eval_X": X_stop, "eval_y": y_stop, "callbacks": [lightgbm.early_stopping(20, verbose=False)]}
    trial = lightgbm.LGBMClassifier(n_estimators=1000, verbose=-1).fit(X_grow, y_grow, **stopping, **settings)
    final = lightgbm.LGBMClassifier(n_estimators=trial.best_iteration_, verbose=-1)
    return final.fit(X, y, **settings).predict_proba(new)


def judged(model, X, y):
    """Realised and claimed cost, as shares of the best constant action's, and the seconds taken."""
    splits = list(StratifiedKFold(5, shuffle=True, random_state=0).split(X, y))[: 5 if len(y) <= 5000 else 2]
    start = time.perf_counter()
    posterior = np.concatenate([model(X.iloc[known], y[known], X.iloc[new]) for known, new in splits])
    seconds, truth = time.perf_counter() - start, y[np.concatenate([new for _, new in splits])]
    n_classes, costs = y.max() + 1, []
    for exponents in np.random.default_rng(0).random((20, n_classes, n_classes)):
        loss = 10**exponents * ~np.eye(n_classes, dtype=bool)
        risks, incurred = posterior @ loss.T, loss[:, truth]
        realised = incurred[risks.argmin(axis=1), np.arange(len(truth))].mean()
        costs.append(np.array([realised, risks.min(axis=1).mean()]) / incurred.mean(axis=1).min())
    return (*np.mean(costs, axis=0), seconds)


def main():
    warnings.simplefilter("ignore")
    print(
        "| Table | Rows | Cost | Claimed | LightGBM's cost | Seconds | LightGBM's seconds |\n"
        + "|---" * 7
        + "|"
    )
    results = []
    for name, X, y in tables(Path(sys.argv[1])):
        ours(X[:300], y[:300], X[:300])  # loads the compiled kernels
        (cost, claimed, seconds), (peer, _, peer_seconds) = judged(ours, X, y), judged(boosted, X, y)
        results.append((cost, claimed, peer, seconds, peer_seconds))
        print(f"| {name} | {len(y):,} |", *(f"{figure:.3f} |" for figure in results[-1]))
    cost, claimed, peer, seconds, peer_seconds = np.transpose(results)
    print(f"\nCost against LightGBM: {np.exp(np.log((cost + 0.01) / (peer + 0.01)).mean()):.3f}")
    print(f"Worst excess: {(cost - peer).max():.3f}; mean claim gap: {np.abs(claimed - cost).mean():.3f}")
    print(f"Seconds: {seconds.sum():.1f} against {peer_seconds.sum():.1f}")


if __name__ == "__main__":
    main()
