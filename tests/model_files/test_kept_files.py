import json
import runpy
from pathlib import Path

import numpy as np
import pytest
from scipy.special import softmax

import minrisk as mr
from minrisk.storage.model_file import FORMAT
from minrisk.storage.tags import TAGS, tag_of

fixtures = runpy.run_path(str(Path(__file__).with_name("make_fixtures.py")))
KEPT = sorted(Path(__file__).parent.glob("format*/*.mr"))
each_file = pytest.mark.parametrize("path", KEPT, ids=lambda path: f"{path.parent.name} {path.stem}")


def test_every_format_has_kept_files():
    assert {path.parent.name for path in KEPT} == {f"format{number + 1}" for number in range(FORMAT)}


def test_the_tags_and_their_fields_change_only_with_the_format():
    assert fixtures["fields_by_tag"]() == json.loads((fixtures["FOLDER"] / "fields.json").read_text())


@each_file
def test_a_kept_file_gives_and_explains_the_posteriors_that_it_gave_when_saved(path):
    (cases, expected), model = fixtures["stored"](path), mr.load(path)
    assert np.ptp(expected[:, 0]) > 0.05
    np.testing.assert_allclose(model.predict_proba(cases), expected, atol=1e-6)
    why = model.explain(cases)
    np.testing.assert_allclose(
        softmax(why.baseline + why.contributions.sum(axis=1), axis=1), expected, atol=1e-6
    )


@each_file
def test_a_kept_file_merges_learns_a_new_class_and_is_saved_again(path, tmp_path):
    cases, _ = fixtures["stored"](path)
    model = mr.load(path).merge(mr.load(path)).set_params(loss=None)
    has_two_classes = model.priors or getattr(model, "monotone", None)
    model.partial_fit(cases, ["high", "low"] * 3 if has_two_classes else ["high", "low", "new"] * 2)
    model.save(tmp_path / "again.mr")
    again = mr.load(tmp_path / "again.mr")
    np.testing.assert_allclose(again.predict_proba(cases), model.predict_proba(cases), atol=1e-12)


def test_the_kept_files_hold_every_term_that_a_file_may_name():
    terms = [term for path in KEPT for term in mr.load(path).classifier_.terms]
    assert {tag_of(type(term)) for term in terms} == {tag for tag in TAGS if tag.endswith(" term")}


@pytest.mark.parametrize(
    "path", sorted(Path(__file__).parent.glob("format*/*.regressor")), ids=lambda p: p.stem
)
def test_a_kept_regressor_gives_the_quantiles_that_it_gave_when_saved(path):
    cases, expected = fixtures["stored"](path)
    np.testing.assert_allclose(
        mr.load(path).predict_quantiles(cases, fixtures["LEVELS"]), expected, atol=1e-6
    )
