"""ONNX Runtime must give what predict gives. MNISTRIDGE_BINARY names the program."""

import csv
import json
import os
import subprocess
from pathlib import Path

import numpy as np
import onnx
import onnxruntime
import pytest

TOLERANCE = 1e-9


@pytest.fixture(autouse=True)
def in_scratch(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(command):
    return subprocess.check_output([os.environ["MNISTRIDGE_BINARY"], *command.split()], text=True)


def write(path, **columns):
    with open(path, "w", newline="") as file:
        csv.writer(file).writerows([columns, *zip(*columns.values(), strict=True)])


def read(path):
    with open(path, newline="") as file:
        header, *rows = csv.reader(file)
    return dict(zip(header, zip(*rows, strict=True), strict=True))


def export():
    """Exports m.npz, and returns its session and its metadata."""
    run("export m.npz -o m.onnx")
    onnx.checker.check_model("m.onnx", full_check=True)
    session = onnxruntime.InferenceSession("m.onnx", providers=["CPUExecutionProvider"])
    return session, {key: json.loads(names) for key, names in session.get_modelmeta().custom_metadata_map.items()}


def score(session, inputs):
    return dict(zip([output.name for output in session.get_outputs()], session.run(None, inputs), strict=True))


def assert_close(got, want):
    assert got.shape == want.shape
    assert np.abs(got - want).max() <= TOLERANCE * np.abs(want).max()


def assert_agrees(data, probabilities=False):
    """Compares m.npz with its export on a CSV file, and returns the export's outputs."""
    session, names = export()
    table, inputs = read(data), {}
    if "X_columns" in names:
        inputs["X"] = np.array([[float(cell or "nan") for cell in table[name]] for name in names["X_columns"]]).T
    if "C_columns" in names:
        inputs["C"] = np.array([table[name] for name in names["C_columns"]], dtype=object).T
    got = score(session, inputs)
    run(f"predict m.npz {data} -o want.csv" + " --scores" * ("classes" in names) + " --proba" * probabilities)
    want = read("want.csv")

    def numbers(prefix):
        return np.array([cells for name, cells in want.items() if name.startswith(prefix)], dtype=float).T

    if "targets" in names:
        assert list(got) == ["prediction"]
        assert_close(got["prediction"], numbers("prediction"))
        return got
    assert list(got) == ["label", "scores"] + ["probabilities"] * probabilities
    assert [f"score_{name}" for name in names["classes"]] == [name for name in want if name.startswith("score_")]
    assert tuple(got["label"]) == want["prediction"]
    assert_close(got["scores"], numbers("score_"))
    if probabilities:
        assert_close(got["probabilities"], numbers("proba_"))
    return got


def mixed_tables():
    """Writes train.csv, and test.csv, which also has unseen levels and cells missing where training had none."""
    for path, rows, strays in [("train.csv", 400, []), ("test.csv", 200, ["pink", "", "n/A", "#DIV/0!"])]:
        random = np.random.default_rng(rows)
        y = random.integers(3, size=rows)
        length, mass = random.normal(y), random.normal(5 - y % 2, 2)
        write(
            path,
            colour=random.choice(["red", "green", "blue", *strays], rows),
            length=np.where(random.random(rows) < 0.1, "", length.astype(str)),
            size=np.where(random.random(rows) < 0.5, np.array(["S", "L", ""])[y], random.choice(["S", *strays], rows)),
            mass=np.where(random.random(rows) < 0.1 * bool(strays), "", mass.astype(str)),
            kind=np.array(["ant", "bee", "émeu"])[y],
            price=3 * length - mass + random.normal(size=rows),
            age=100 + y * mass,
        )
    return "train.csv --columns colour,length,size,mass"


def rewrite(metadata, **arrays):
    """Changes m.npz into a model that only the library makes."""
    model = dict(np.load("m.npz"))
    model["metadata"] = np.full(model["metadata"].shape, json.dumps(json.loads(model["metadata"].item()) | metadata))
    np.savez("m.npz", **(model | arrays))


FEATURES = ["", "--scale standard", "--scale 4", "--order 2", "--order 3 --scale standard"]
CLASSIFIERS = {
    "ridge": False,
    "nearest-means": False,
    "nearest-means --multiclass ovr": False,
    "nearest-means --multiclass ovo": False,
    "qda --reg 0.01": True,
    "lda": True,
    "softmax": True,
    "sigmoid --max-iter 200": True,
}


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize(("model", "probabilities"), CLASSIFIERS.items())
def test_classifiers(model, probabilities, features):
    run(f"train {mixed_tables()} --label kind --model {model} {features} -o m.npz")
    got = assert_agrees("test.csv", probabilities)
    assert ("indeterminate" in got["label"]) == model.endswith("ovr")


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("targets", ["price", "price,age"])
def test_regression(targets, features):
    run(f"train {mixed_tables()} --regress --label {targets} {features} -o m.npz")
    assert_agrees("test.csv")


@pytest.mark.parametrize("features", FEATURES)
@pytest.mark.parametrize("model", ["ridge", "nearest-means"])
@pytest.mark.parametrize("temperature", [0.1, 1 + 2e-8])
def test_calibrated(model, temperature, features):
    run(f"train {mixed_tables()} --label kind --model {model} {features} -o m.npz")
    rewrite({"temperature": temperature})
    assert_agrees("test.csv", probabilities=True)


@pytest.mark.parametrize("features", FEATURES)
def test_pairwise(features):
    run(f"train {mixed_tables()} --label kind --lambda 10 {features} -o m.npz")
    weights = np.random.default_rng(1).normal(size=np.load("m.npz")["weights"].shape)
    rewrite({"model": "pairwise", "multiclass": "ovr"}, weights=weights, intercept=np.zeros(3))
    assert len(set(assert_agrees("test.csv")["label"])) > 1


def test_pairwise_cycles_are_indeterminate():
    write("t.csv", x=[-2, 0, 2], y=list("abc"))
    run("train t.csv -o m.npz")
    rewrite(
        {"model": "pairwise", "multiclass": "ovr"}, weights=np.array([[0.0, -1, 1]]), intercept=np.array([1.0, -1, 0])
    )
    assert list(assert_agrees("t.csv")["label"]) == ["a", "indeterminate", "indeterminate"]


@pytest.mark.parametrize("columns", ["colour,size", "mass", "size"])
@pytest.mark.parametrize("model", ["ridge", "qda --reg 0.1", "ridge --order 1 --scale 1.00000002"])
def test_one_kind_of_column(columns, model):
    mixed_tables()
    run(f"train train.csv --columns {columns} --label kind --model {model} -o m.npz")
    assert_agrees("test.csv", CLASSIFIERS.get(model.split()[0], True))
    assert [port.name for port in export()[0].get_inputs()] == ["X" if columns == "mass" else "C"]


def test_own_marks_for_missing_cells():
    write("t.csv", x=[1, -999, 3, 4, 9, 7], c=["1", "none", "NA", "2", "2", "1"], y=list("aabbab"))
    write("new.csv", x=[-999, "", 2, 2, 2, 2], c=["NONE", "NA", "-999", "2.0", "na?", "None"])
    run("train t.csv --missing none,-999 --categorical c --lambda 1 -o m.npz")
    assert_agrees("new.csv")


@pytest.mark.parametrize("scale", ["", "--scale standard"])
@pytest.mark.parametrize(("rule", "tied"), [("max", "a"), ("ovo", "indeterminate")])
def test_ties_between_means(rule, tied, scale):
    write("t.csv", x=[0, 1, 1, 2, 2, 3, 7, 9], y=list("aaabbbcc"))
    write("new.csv", x=[1.4999999, 1.5, 1.5000001])
    run(f"train t.csv --model nearest-means --multiclass {rule} {scale} -o m.npz")
    assert list(assert_agrees("new.csv")["label"]) == ["a", tied, "b"]


@pytest.mark.parametrize("model", ["ridge", "lda", "qda", "softmax", "nearest-means --multiclass ovr"])
@pytest.mark.parametrize("features", ["", "--scale standard", "--scale standard --order 2"])
def test_far_from_the_origin(model, features):
    random = np.random.default_rng(0)
    y = random.integers(3, size=300)
    write("t.csv", a=random.normal(1e9 + y), b=random.normal(y % 2 - 1e12), label=y)
    run(f"train t.csv --model {model} {features} -o m.npz")
    assert_agrees("t.csv", CLASSIFIERS.get(model, True))


def test_close_means_beside_a_far_one():
    write("t.csv", x=np.array([0, 1, 3, 4, -2e9, -2e9]) + 1e9, y=list("aabbcc"))
    write("new.csv", x=np.array([1.999, 2, 2.001, -2e9]) + 1e9)
    run("train t.csv --model nearest-means --multiclass ovo -o m.npz")
    assert list(assert_agrees("new.csv")["label"]) == ["a", "indeterminate", "b", "c"]


def test_two_class_lda():
    write("t.csv", x=[0, 2, 2, 4], y=list("aabb"))
    run("train t.csv --model lda -o m.npz")
    got = score(export()[0], {"X": np.array([[3.0]])})
    assert got["probabilities"][0, 1] == pytest.approx(1 / (1 + np.exp(-2)), abs=1e-12)


@pytest.mark.parametrize("model", ["ridge", "qda --reg 0.1", "sigmoid --max-iter 5"])
def test_no_rows_and_infinite_cells(model):
    run(f"train {mixed_tables()} --label kind --model {model} -o m.npz")
    session, _ = export()
    assert score(session, {"X": np.empty((0, 2)), "C": np.empty((0, 2), dtype=object)})["scores"].shape == (0, 3)
    got = score(session, {"X": np.array([[np.inf, 1]]), "C": np.array([["red", "S"]], dtype=object)})
    assert list(got["label"]) == ["indeterminate"]


def test_mnist():
    run("train mnist -o m.npz")
    run("data mnist --part test -o test.csv")
    run("predict m.npz test.csv --scores -o want.csv")
    pixels = np.array([cells for name, cells in read("test.csv").items() if name != "label"], dtype=float).T
    got = score(export()[0], {"X": pixels})
    labels, *scores = read("want.csv").values()
    assert tuple(got["label"]) == labels
    assert_close(got["scores"], np.array(scores, dtype=float).T)


@pytest.mark.skipif("MNISTRIDGE_TESTDATA" not in os.environ, reason="MNISTRIDGE_TESTDATA is not set")
@pytest.mark.parametrize("scale", ["", "--scale standard"])
@pytest.mark.parametrize("model", ["ridge", "nearest-means", "lda", "qda --reg 0.01", "softmax"])
@pytest.mark.parametrize(
    ("name", "label"), [("penguins", "species"), ("titanic", "survived --drop alive,adult_male,alone")]
)
def test_real_tables(name, label, model, scale):
    Path("t.csv").symlink_to(Path(os.environ["MNISTRIDGE_TESTDATA"], "tables", f"{name}.csv"))
    run(f"train t.csv --label {label} --model {model} {scale} -o m.npz")
    assert_agrees("t.csv", CLASSIFIERS[model])


def test_a_row_of_zeros_ties_with_no_intercept():
    rows = ["a,b,label", "0,0,p", "9,7,p", "8,9,q", "7,9,q", "9,8,r", "9,9,p", "8,7,r", "9,9,q"]
    Path("rows.csv").write_text("\n".join(rows + rows[2:] * 9))
    run("train rows.csv --intercept none -o m.npz")
    assert not assert_agrees("rows.csv")["scores"][0].any()
