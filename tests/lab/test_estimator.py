import subprocess
import sys

import numpy as np
import pytest
from made_exposures import ODORS, SECONDS, START_S, exposure, training_set
from saved_logs import save
from sklearn.model_selection import GridSearchCV, GroupKFold, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import parametrize_with_checks

from enose import lab
from enose.core.errors import UserError
from enose.models.sniff_training import train_sniff


@pytest.fixture(scope="module")
def tables(tmp_path_factory):
    logs = training_set(odors=[*ODORS, "air"])
    return lab.read_all(*save(tmp_path_factory.mktemp("logs"), logs))


@parametrize_with_checks([lab.SniffClassifier()])
def test_the_estimator_keeps_the_rules_of_scikit_learn(estimator, check):
    check(estimator)


def test_a_step_to_twice_the_level_is_a_response_of_ln_2(tables):
    table = tables[0][["time", "label"]].assign(a=1000.0, b=0.0, humidity=40.0)
    table.loc[table.time >= START_S, ["a", "b"]] = 2000, -0.01
    X, y, groups = lab.exposures([table, table.assign(a=3 * table.a)], 5, points=2, as_frame=True)
    assert list(X) == ["a 0–2.5 s", "a 2.5–5 s", "b 0–2.5 s", "b 2.5–5 s"]
    assert (y.tolist(), groups.tolist()) == (["air", "apple"] * 2, [0, 0, 1, 1])
    np.testing.assert_allclose(X[:2], [[0] * 4, [np.log(2)] * 2 + [-0.01] * 2], atol=1e-5)


def test_a_copy_or_a_slice_is_no_group_of_its_own(tables, capsys):
    first, *others = tables
    halves = [first[first.time < START_S + 1], first[first.time >= START_S + 1]]
    found = lab.exposures([*halves, *others, others[0].copy()], SECONDS)
    np.testing.assert_equal(tuple(found), tuple(lab.exposures(tables, SECONDS)))
    assert "is a copy of" in capsys.readouterr().err


def test_it_names_what_the_sniff_command_names_and_drops_unconnected_channels(tables, tmp_path):
    fitted = lab.SniffClassifier(points=3).fit(*lab.exposures(tables, SECONDS, points=3))
    command = train_sniff(training_set(odors=[*ODORS, "air"]), SECONDS)
    logs = [exposure(odor, 99) for odor in (*ODORS, "air")]
    X = lab.exposures(lab.read_all(*save(tmp_path, logs)), SECONDS, points=3).X
    verdicts = [command.verdict(log.time_s, log.values, START_S) for log in logs]
    assert fitted.predict(X).tolist() == [v.odor or v.state for v in verdicts] == [*ODORS, "air"]
    assert sorted(fitted.ranking_[6:]) == [7, 8]
    assert not fitted.support_[6:].any()


def test_it_works_in_a_pipeline_and_a_grid_search(tables):
    X, y, groups = lab.exposures(tables, SECONDS)
    pipeline = make_pipeline(StandardScaler(), lab.SniffClassifier())
    folds = GroupKFold(4, shuffle=True, random_state=0)
    assert cross_val_score(pipeline, X, y, groups=groups, cv=folds).mean() == 1
    search = GridSearchCV(lab.SniffClassifier(), {"channels": [1, 5]}, cv=2).fit(X, y)
    assert search.cv_results_["mean_test_score"][1] == 1
    assert search.best_estimator_.support_.sum() == search.best_params_["channels"]


@pytest.mark.parametrize("value", [np.nan, 5.0])
def test_an_exposure_with_a_broken_channel_is_left_out_by_name(tables, value, capsys):
    broken = tables[0].copy()
    broken.loc[broken.time > START_S + 2, "s2"] = value
    assert 0 not in lab.exposures([broken, *tables[1:]], SECONDS).groups
    warning = capsys.readouterr().err
    assert warning.startswith("warning:") and "apple-0" in warning and "s2" in warning


def test_no_exposure_at_all_is_an_error_that_says_why(tables):
    with pytest.raises(UserError, match=r"apple-0.* lasts 13\.8 s"):
        lab.exposures(tables, 60)


def test_only_the_estimator_needs_scikit_learn():
    script = "import sys; sys.modules['sklearn'] = None; from enose import lab; lab.SniffClassifier"
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert 'pip install ".[lab]"' in done.stderr
