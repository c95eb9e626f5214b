import numpy as np
import pytest
from scipy import sparse

import minrisk as mr

LOSS = mr.Loss.by_action({"approve": {"good": 0, "bad": 5}, "decline": {"good": 1, "bad": 0}})
TRAINING = {
    "late": ["yes"] * 3 + ["no"] * 4 + ["yes"],
    "home": ["own", "rent", "rent", "rent", "own", "own", "rent", "rent"],
}
MODEL = mr.NaiveBayes(estimate="ml", loss=LOSS)


def reason(late, home, **options):
    model = MODEL.fit(TRAINING, ["bad"] * 4 + ["good"] * 4)
    return mr.reasons(model, [{"late": late, "home": home}], **options)[0]


def test_columns_come_strongest_first_with_their_likelihood_ratios():
    assert reason("yes", "rent") == (
        "Chose decline (expected loss 0.182) over approve (expected loss 4.09). The odds of bad are "
        "3 times as high because late is yes; and 1.5 times as high because home is rent."
    )
    assert "home" not in reason("yes", "rent", n=1)


def test_a_column_that_speaks_for_the_rival_is_no_reason():
    assert "home" not in reason("yes", "own")
    assert "The costs and the class shares decide" in reason("no", "own", loss=LOSS.with_reject(0))


def test_missing_and_unseen_values_are_named():
    assert reason(None, "boat").endswith("Missing: late. Not seen in training: home is boat.")


def test_a_full_action_is_named():
    assert reason("yes", "rent", capacity={"decline": 0}).startswith(
        "No room for decline (expected loss 0.182), so chose approve"
    )


@pytest.mark.parametrize("model", [mr.NaiveBayes(columns="text"), mr.BayesClassifier(columns="text")])
def test_text_names_its_words(model):
    rng = np.random.default_rng(0)
    texts = [
        f"the {rng.choice(['prize', 'meeting'])} is {rng.choice(['here', 'today', 'near'])}"
        for _ in range(80)
    ]
    model.fit(texts, ["spam" if "prize" in text else "ham" for text in texts])
    assert "has 'prize'" in mr.reasons(model, ["your prize is here"])[0]


def test_sparse_counts():
    model = mr.NaiveBayes().fit(sparse.csr_array([[9, 1], [1, 9]]), ["a", "b"])
    assert "b are 25 times as high because x1 is 2" in mr.reasons(model, sparse.csr_array([[0, 2]]))[0]
