"""Each score, fold and temperature must be scikit-learn's. MNISTRIDGE_BINARY names the program."""

import io
import json
import os
import subprocess

import numpy as np
import pytest
from scipy.optimize import minimize_scalar
from scipy.special import logsumexp, softmax
from sklearn import metrics
from sklearn.linear_model import LogisticRegression, Ridge, RidgeClassifier
from sklearn.model_selection import (
    GroupKFold,
    LeaveOneGroupOut,
    LeaveOneOut,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_score,
)
from sklearn.neighbors import NearestCentroid

pytestmark = pytest.mark.filterwarnings("ignore:y_pred contains classes")


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return subprocess.check_output([os.environ["MNISTRIDGE_BINARY"], *command.split()], text=True)


def report(command):
    return json.loads(run(command + " --json"))


def draw(rows, cols, classes, seed=0):
    """Returns rows of overlapping classes, of which the first is the commonest."""
    random = np.random.default_rng(seed)
    y = random.permutation(np.maximum(np.arange(rows) % (classes + 2) - 2, 0))
    return random.normal(size=(rows, cols)) + 0.5 * np.random.default_rng(1).normal(size=(classes, cols))[y], y


def save(name, x, y, **others):
    columns = {**{f"x{j}": x[:, j] for j in range(x.shape[1])}, **others, "label": y}
    rows = [",".join(map(str, row)) for row in zip(*columns.values(), strict=True)]
    with open(name, "w") as file:
        file.write("\n".join([",".join(columns), *rows]))


def assert_scores(got, y, predicted, scores):
    names = [int(c["class"]) for c in got["per_class"]]
    want = metrics.precision_recall_fscore_support(y, predicted, labels=names, zero_division=0)
    for key, values in zip(["precision", "recall", "f1", "support"], want, strict=True):
        assert [c[key] for c in got["per_class"]] == pytest.approx(values, abs=1e-15)
    assert got["majority"] == np.bincount(y).max()
    assert got["balanced_accuracy"] == pytest.approx(metrics.balanced_accuracy_score(y, predicted), abs=1e-14)
    assert got["macro_f1"] == pytest.approx(metrics.f1_score(y, predicted, average="macro"), abs=1e-14)
    if scores is None:
        return
    if scores.ndim == 1:
        assert got["auc"] == pytest.approx(metrics.roc_auc_score(y, scores), abs=1e-13)
    elif scores.shape[1] > 10:
        assert got["top5"] == metrics.top_k_accuracy_score(y, scores, k=5, normalize=False)
    else:
        assert "auc" not in got
        assert "top5" not in got


@pytest.mark.parametrize("classes", [2, 4, 14])
@pytest.mark.parametrize("coarse", [False, True])
def test_a_classifiers_scores(classes, coarse):
    x, y = draw(5003, 3, classes)
    x = x.round() if coarse else x  # so that many rows tie
    save("train.csv", x[:2000], y[:2000])
    save("test.csv", x[2000:], y[2000:])
    got = report("train train.csv --test test.csv --lambda 1")
    model = RidgeClassifier(1).fit(x[:2000], y[:2000])
    for part, rows in [("train", slice(2000)), ("test", slice(2000, None))]:
        assert_scores(got[part], y[rows], model.predict(x[rows]), model.decision_function(x[rows]).round(11))


def test_classes_that_only_one_side_has():
    x, y = draw(900, 4, 6)
    train, test = y < 4, y != 1
    save("train.csv", x[train], y[train])
    save("test.csv", x[test], y[test])
    predicted = RidgeClassifier(1).fit(x[train], y[train]).predict(x[test])
    assert_scores(report("train train.csv --test test.csv --lambda 1")["test"], y[test], predicted, None)


def groups_of(kind, rows):
    numbers = np.random.default_rng(2).integers(0, 13, rows) ** 2
    return numbers if kind == "numbers" else np.array([f"{'Pa'[n % 2]}t{n}" for n in numbers])


FOLDS = {
    "stratified": ("--folds 4 --seed 7", StratifiedKFold(4, shuffle=True, random_state=7)),
    "numbers": ("--group g --seed 7", GroupKFold(5, shuffle=True, random_state=7)),
    "names": ("--group g --folds 3", GroupKFold(3, shuffle=True, random_state=0)),
    "each group": ("--group g --folds loo", LeaveOneGroupOut()),
    "ordered": ("--ordered --folds 3", TimeSeriesSplit(3)),
    "each row": ("--folds loo", LeaveOneOut()),
}


def write_folds(kind, x, y):
    flags, splitter = FOLDS[kind]
    groups = groups_of(kind, len(y)) if "--group" in flags else None
    save("rows.csv", x, y, **({} if groups is None else {"g": groups}))
    return flags, list(splitter.split(x, y, groups))


@pytest.mark.parametrize("kind", FOLDS)
@pytest.mark.parametrize(
    ("cols", "flags", "model"),
    [
        (5, "--lambda 30", RidgeClassifier(30)),
        (200, "--lambda 30", RidgeClassifier(30)),
        (5, "--lambda 30 --class-weight balanced", RidgeClassifier(30, class_weight="balanced")),
        (5, "--lambda 1 --model softmax", LogisticRegression(C=1, tol=1e-12)),
    ],
)
@pytest.mark.parametrize(("classes", "metric"), [(2, "auc"), (3, "macro-f1")])
def test_folds_of_classes(kind, cols, flags, model, classes, metric):
    if "softmax" in flags:  # scikit-learn has one vector of weights for two classes
        model = LogisticRegression(C=1 if classes == 2 else 0.5, tol=1e-12)
    x, y = draw(151, cols, classes)
    folding, folds = write_folds(kind, x, y)
    (got,) = report(f"cv rows.csv {folding} {flags} --metric {metric}")["runs"]
    predicted, scores = [], []
    for train, test in folds:
        model.fit(x[train], y[train])
        predicted.append(model.predict(x[test]))
        scores.append(model.decision_function(x[test]))
    held = np.concatenate([test for _, test in folds])
    assert_scores(got, y[held], np.concatenate(predicted), np.concatenate(scores))
    if kind in ("each row", "each group"):
        return
    want = cross_val_score(model, x, y, cv=folds, scoring={"auc": "roc_auc", "macro-f1": "f1_macro"}[metric])
    assert got["folds"] == pytest.approx(want)
    assert (got["mean"], got["spread"]) == pytest.approx((want.mean(), want.std()))


@pytest.mark.parametrize("kind", ["names", "ordered"])
@pytest.mark.parametrize("cols", [5, 200])
def test_folds_of_a_regression(kind, cols):
    x, _ = draw(151, cols + 1, 2)
    x, y = x[:, 1:], 1e3 + x[:, :3].sum(axis=1)
    folding, folds = write_folds(kind, x, y)
    (got,) = report(f"cv rows.csv {folding} --regress --lambda 2 --metric mae")["runs"]
    truth = np.concatenate([y[test] for _, test in folds])
    predicted = np.concatenate([Ridge(2).fit(x[train], y[train]).predict(x[test]) for train, test in folds])
    assert got["mae"] == pytest.approx(metrics.mean_absolute_error(truth, predicted))
    assert got["rmse"] == pytest.approx(metrics.root_mean_squared_error(truth, predicted))
    assert got["r2"] == pytest.approx(metrics.r2_score(truth, predicted))
    assert got["folds"] == pytest.approx(-cross_val_score(Ridge(2), x, y, cv=folds, scoring="neg_mean_absolute_error"))


@pytest.mark.parametrize("classes", [2, 5])
@pytest.mark.parametrize("cols", [6, 400])
@pytest.mark.parametrize("method", ["ridge", "nearest-means"])
def test_calibrated_probabilities(classes, cols, method):
    x, y = draw(300, cols, classes)
    x[:, 6:] = np.random.default_rng(3).normal(size=(300, cols - 6))
    save("rows.csv", x, y)
    run(f"train rows.csv --model {method} --calibrate -o m.npz" + " --lambda 20" * (method == "ridge"))

    def scores(train, test):
        if method == "ridge":
            return Ridge(20).fit(x[train], np.eye(classes)[y[train]]).predict(x[test])
        means = NearestCentroid().fit(x[train], y[train]).centroids_
        return -((x[test, None] - means) ** 2).sum(axis=2)

    held = np.empty((len(y), classes))
    for train, test in StratifiedKFold(5, shuffle=True, random_state=0).split(x, y):
        held[test] = scores(train, test)
    gaps = held - held[np.arange(len(y)), y, None]
    best = minimize_scalar(lambda b: logsumexp(np.exp(b) * gaps, axis=1).sum(), bracket=(-2, 2), tol=1e-10)
    everything = np.arange(len(y))
    got = np.loadtxt(io.StringIO(run("predict m.npz rows.csv --proba")), delimiter=",", skiprows=1)
    assert got[:, 1:] == pytest.approx(softmax(np.exp(best.x) * scores(everything, everything), axis=1), abs=1e-6)
    assert np.array_equal(got[:, 0], got[:, 1:].argmax(axis=1))
