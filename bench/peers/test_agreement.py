"""Each model must be the one that scikit-learn fits. MNISTRIDGE_BINARY names the program."""

import json
import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
from sklearn.compose import make_column_transformer
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis, QuadraticDiscriminantAnalysis
from sklearn.impute import MissingIndicator, SimpleImputer
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict, train_test_split
from sklearn.neighbors import NearestCentroid
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, PolynomialFeatures, StandardScaler


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return subprocess.check_output([os.environ["MNISTRIDGE_BINARY"], *command.split()], text=True)


def table(rows, cols):
    """Writes rows.csv, whose first two columns are the label and a weight."""
    random = np.random.default_rng(rows)
    y, weights = random.permutation(np.arange(rows) % 3), random.uniform(0.2, 3, rows)
    y[: rows // 4] = 0
    x = random.normal(size=(rows, cols)) * random.uniform(1, 3, cols) + random.normal(size=(3, cols))[y]
    header = ",".join(["label", "w", *(f"x{j}" for j in range(cols))])
    np.savetxt("rows.csv", np.c_[y, weights, x], delimiter=",", header=header, comments="", fmt="%.17g")
    return x, y, weights, f"rows.csv --columns 3-{cols + 2}"


def assert_close(got, want, tolerance=1e-9):
    assert np.abs(got - want).max() <= tolerance * np.abs(want).max()


@pytest.mark.parametrize("shape", [(60, 5), (20, 70), (700, 150), (200, 500)])
@pytest.mark.parametrize("form", ["primal", "dual"])
@pytest.mark.parametrize("intercept", ["free", "none", "penalized"])
@pytest.mark.parametrize("weighted", [False, True])
def test_ridge_weights(shape, form, intercept, weighted):
    x, y, weights, data = table(*shape)
    run(f"train {data} --lambda 3 --form {form} --intercept {intercept} -o m.npz" + " --weight w" * weighted)
    x = np.c_[x, np.full(len(x), float(intercept == "penalized"))]
    want = Ridge(3, fit_intercept=intercept == "free").fit(x, np.eye(3)[y], sample_weight=weights if weighted else None)
    got = np.load("m.npz")
    assert list(got["classes"]) == ["0", "1", "2"]
    assert_close(
        np.vstack([got["weights"], got["intercept"]]), np.c_[want.coef_[:, :-1], want.coef_[:, -1] + want.intercept_].T
    )


def predictions(flags, columns):
    run(f"train {flags} -o m.npz")
    return np.loadtxt(run(f"predict m.npz rows.csv {columns}").splitlines()[1:], delimiter=",", ndmin=2)


@pytest.mark.parametrize(
    ("flags", "estimator", "tolerance"),
    [
        ("--model qda --reg 0.2", QuadraticDiscriminantAnalysis(reg_param=0.2), 1e-9),
        ("--model lda", LinearDiscriminantAnalysis(solver="lsqr"), 1e-9),
        ("--model softmax --lambda 2", LogisticRegression(C=0.25, tol=1e-12, solver="newton-cholesky"), 1e-5),
    ],
)
def test_probabilities(flags, estimator, tolerance):
    x, y, _, data = table(300, 6)
    assert_close(predictions(f"{data} {flags}", "--proba")[:, 1:], estimator.fit(x, y).predict_proba(x), tolerance)


def test_nearest_means():
    x, y, _, data = table(300, 6)
    assert (predictions(f"{data} --model nearest-means", "")[:, 0] == NearestCentroid().fit(x, y).predict(x)).all()


def test_balanced_standardized_polynomials():
    x, y, _, data = table(300, 3)
    got = predictions(f"{data} --scale standard --order 3 --intercept free --class-weight balanced", "--scores")
    steps = StandardScaler(), PolynomialFeatures(3, include_bias=False), RidgeClassifier(1e-4, class_weight="balanced")
    assert_close(2 * got[:, 1:] - 1, make_pipeline(*steps).fit(x, y).decision_function(x))


def test_splits_and_folds():
    x, y, _, data = table(203, 6)
    model = make_pipeline(StandardScaler(), RidgeClassifier(50))
    x_train, x_test, y_train, y_test = train_test_split(x, y, test_size=0.3, random_state=5)
    report = json.loads(run(f"train {data} --scale standard --lambda 50 --test-size 0.3 --seed 5 --json"))
    assert np.sum(report["test"]["confusion"], axis=1).tolist() == np.bincount(y_test).tolist()
    assert report["test"]["correct"] == (model.fit(x_train, y_train).predict(x_test) == y_test).sum()

    held_out = cross_val_predict(model, x, y, cv=StratifiedKFold(4, shuffle=True, random_state=5))
    report = json.loads(run(f"cv {data} --scale standard --lambda 50 --folds 4 --seed 5 --json"))
    assert np.ravel(report["runs"][0]["confusion"]).tolist() == np.bincount(3 * y + held_out, minlength=9).tolist()


def mixed_table():
    """Writes rows.csv, with gaps, a rare level and a missing level. Returns its rows, and their encoder."""
    random = np.random.default_rng(1)
    numbers, y = random.normal(size=(400, 3)) * [1, 5, 20] + 50, random.integers(0, 3, 400)
    numbers[:, 0] += y
    numbers[:, :2][random.random((400, 2)) < 0.1] = np.nan
    text = np.array(["ash", "elm", "oak", "yew", ""])[(y[:, None] + random.integers(0, 3, (400, 2))) % 5]
    text[7, 0] = "fir"
    x = np.c_[numbers.astype(object), text.astype(object)]
    lines = [",".join(map(str, [*row, label])) for row, label in zip(x, y, strict=True)]
    Path("rows.csv").write_text("\n".join(["a,b,c,tree,wood,label", *lines]))
    encoder = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), [0, 1, 2]),
        (make_pipeline(FunctionTransformer(np.float64), MissingIndicator(error_on_new=False)), [0, 1, 2]),
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), [3, 4]),
    )
    return x, y, encoder


@pytest.mark.parametrize(
    ("flags", "estimator", "tolerance"),
    [
        ("--model qda --reg 0.2", QuadraticDiscriminantAnalysis(reg_param=0.2), 1e-9),
        ("--model lda", LinearDiscriminantAnalysis(solver="lsqr"), 1e-7),
        ("--model softmax --lambda 2", LogisticRegression(C=0.25, tol=1e-12, solver="newton-cholesky"), 1e-5),
    ],
)
def test_probabilities_of_a_mixed_table(flags, estimator, tolerance):
    x, y, encoder = mixed_table()
    got = predictions(f"rows.csv --scale standard {flags}", "--proba")[:, 1:]
    assert_close(got, make_pipeline(encoder, estimator).fit(x, y).predict_proba(x), tolerance)


def test_folds_of_a_mixed_table():
    x, y, encoder = mixed_table()
    model = make_pipeline(encoder, RidgeClassifier(3))
    held_out = cross_val_predict(model, x, y, cv=StratifiedKFold(5, shuffle=True, random_state=0))
    report = json.loads(run("cv rows.csv --scale standard --lambda 3 --json -o m.npz"))
    assert np.ravel(report["runs"][0]["confusion"]).tolist() == np.bincount(3 * y + held_out, minlength=9).tolist()
    assert_close(2 * np.load("m.npz")["weights"].T, model.fit(x, y)[-1].coef_)
