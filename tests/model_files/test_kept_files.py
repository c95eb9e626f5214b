import runpy
from pathlib import Path

import numpy as np
import pytest

import minrisk as mr

fixtures = runpy.run_path(str(Path(__file__).with_name("make_fixtures.py")))
FOLDER, NAMES = fixtures["FOLDER"], list(fixtures["MODELS"])


@pytest.mark.parametrize("name", NAMES)
def test_a_kept_file_gives_the_posteriors_that_it_gave_when_saved(name):
    cases, expected = fixtures["stored"](name)
    assert np.ptp(expected[:, 0]) > 0.05
    np.testing.assert_allclose(mr.load(FOLDER / f"{name}.mr").predict_proba(cases), expected, atol=1e-6)


@pytest.mark.parametrize("name", NAMES)
def test_a_kept_file_learns_a_new_class_and_is_saved_again(name, tmp_path):
    cases, _ = fixtures["stored"](name)
    model = mr.load(FOLDER / f"{name}.mr").set_params(loss=None)
    model.partial_fit(cases, ["high", "low"] * 3 if model.priors else ["high", "low", "new"] * 2)
    model.save(tmp_path / "again.mr")
    again = mr.load(tmp_path / "again.mr")
    np.testing.assert_allclose(again.predict_proba(cases), model.predict_proba(cases), atol=1e-12)


def test_the_kept_files_hold_every_term_that_a_file_may_name():
    from minrisk.storage.tags import TAGS, tag_of

    terms = [term for name in NAMES for term in mr.load(FOLDER / f"{name}.mr").classifier_.terms]
    assert {tag_of(type(term)) for term in terms} == {tag for tag in TAGS if tag.endswith(" term")}
