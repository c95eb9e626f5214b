"""Handwritten digits with a reject option.

The data is scikit-learn's copy of Alpaydin and Kaynak's Optical Recognition of Handwritten Digits (UCI).
"""

from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

import minrisk as mr

X, y = load_digits(return_X_y=True)

# A wrong digit costs 1 and asking a person 0.1, so a digit is named only if its posterior exceeds 0.9.
loss = mr.Loss.zero_one(range(10)).with_reject(0.1)
print(mr.evaluate(mr.BayesClassifier(), X, y, loss, cv=3), end="\n\n")

# Without costs, state the error rate that you can accept, and let held-out rows set the threshold.
X_fit, X_held, y_fit, y_held = train_test_split(X, y, test_size=0.5, random_state=0)
model = mr.BayesClassifier().fit(X_fit, y_fit)
print(mr.promise_errors(model.predict_proba(X_held), y_held, max_error=0.02, classes=model.classes_))
