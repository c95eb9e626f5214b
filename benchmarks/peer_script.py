"""What a pandas and scikit-learn user would write for numbers and strings: `fit`, then `decide`."""

import pickle
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import softmax
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.preprocessing import OrdinalEncoder


class MixedNB:
    def fit(self, X, y):
        self.numbers = list(X.select_dtypes("number"))
        self.strings = [name for name in X if name not in self.numbers]
        self.encoder = OrdinalEncoder()
        self.categorical = CategoricalNB().fit(self.encoder.fit_transform(X[self.strings]), y)
        self.gaussian = GaussianNB().fit(X[self.numbers], y)
        return self

    def predict_proba(self, X):
        scores = self.categorical.predict_joint_log_proba(self.encoder.transform(X[self.strings]))
        scores += self.gaussian.predict_joint_log_proba(X[self.numbers]) - self.categorical.class_log_prior_
        return softmax(scores, axis=1)


if __name__ == "__main__" and sys.argv[1] == "fit":
    table = pd.read_csv("train.csv")
    Path("peer.pickle").write_bytes(pickle.dumps(MixedNB().fit(table.drop(columns="y"), table["y"])))
elif __name__ == "__main__":
    table = pd.read_csv("new.csv")
    posterior = pickle.loads(Path("peer.pickle").read_bytes()).predict_proba(table)
    risks = posterior @ (1 - np.eye(posterior.shape[1]))
    added = {f"p_{k}": column for k, column in enumerate(posterior.T)}
    table.assign(action=risks.argmin(axis=1), risk=risks.min(axis=1), **added).to_csv("peer.csv", index=False)
