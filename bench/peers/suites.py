"""What is compared, and the ratio that each comparison should reach."""

import io
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import algebra as openblas
import linear
import numpy as np
import pandas as pd
import polynomial
import tables as mixed
from estimator import LAMBDAS, estimator
from linear import Array
from sklearn.calibration import CalibratedClassifierCV
from sklearn.linear_model import RidgeClassifier
from sklearn.metrics import log_loss
from timing import Case, Ours, Timer, Timing, best_of, calls, script


def mnist_folder(ours: Ours) -> Path:
    return Path(ours.output("data", "mnist"))


def fits(estimator: Any, x: Array, y: Array) -> Timer:
    return calls(partial(estimator.fit, x, y))


def labels_of(path: Path) -> Path:
    return path.with_stem(path.stem + "-labels")


def clouds(ours: Ours, rows: int, cols: int, classes: int, dtype: type = np.float32) -> tuple[Array, Array, Path]:
    """Returns overlapping normal clouds, and the file in which package bench finds them."""
    random, path = np.random.default_rng(0), ours.scratch / "clouds.npy"
    y = random.permutation(np.arange(rows) % classes)
    x = random.standard_normal((rows, cols), np.float32)
    x += (2 / cols**0.5 * random.standard_normal((classes, cols), np.float32))[y]
    x = (32 * x + 128).clip(0, 255).astype(dtype) if dtype is np.uint8 else x.astype(dtype, copy=False)
    np.save(path, x)
    np.save(labels_of(path), y)
    return x, y, path


def mnist(ours: Ours) -> Iterator[Case]:
    folder = mnist_folder(ours)
    x, y = linear.read(folder, "train")
    fit = ours.library("ridge/mnist")
    yield Case("XᵀX", "dsyrk", openblas.gram(x.astype(np.float64)), ours.library("byte-gram/mnist"), 11, 2)
    yield Case("Fit", "NumPy and SciPy", calls(partial(linear.fit, x, y)), fit, 15)
    yield Case("Fit", "RidgeClassifier", calls(lambda: RidgeClassifier(1e-4, copy_X=False).fit(x / 255, y)), fit, 19)
    yield Case("Fit", "gonum's mat", ours.library("ridge-textbook/mnist", "gonum"), fit, 90)
    yield Case("Fit", "gonum, fed in cache-sized batches", ours.library("ridge/mnist", "gonum"), fit)
    yield Case("Whole process", "NumPy script", script("linear.py", folder), ours.command("train"), 12)


def kernels(ours: Ours, targets: dict[str, float], adapter_targets: dict[str, float]) -> Iterator[Case]:
    for workload, target in targets.items():
        name, theirs = openblas.peer(workload)
        yield Case(workload, name, theirs, ours.library(workload), target)
        if workload in adapter_targets:
            adapter = ours.library(workload, "adapter")
            yield Case(f"{workload}, adapter", name, theirs, adapter, adapter_targets[workload])


def algebra(ours: Ours) -> Iterator[Case]:
    plain = {"product/2048x2048x2048": 1.05}
    paired = {"product32/2048x2048x2048": 1.05, "gram32/60000x784": 1.6, "gram-mixed/60000x784": 1.6}
    for half in ("", "-lower"):
        plain[f"gram{half}/60000x784"] = 1.4
        plain |= {f"cholesky{half}/{n}": 2 for n in (128, 256, 496, 785)}
        plain |= {f"cholesky{half}/2048": 1.6, f"cholesky{half}/4096": 1.4}
        paired |= {f"gram{half}/60000x784": 1.8, f"cholesky{half}/2048": 2.1, f"cholesky{half}/4096": 1.9}
    return kernels(ours, plain | paired, plain)


def shapes(ours: Ours) -> Iterator[Case]:
    workloads = """
        byte-gram/1000003x37 byte-gram/5000x3001 byte-gram/60000x784
        gram/1000000x16 outer/64x100000 gram/1009x1009 gram/4096x1024 gram/97x97
        product/1009x1013x997 product/512x512x512 product/97x97x97 product/64x64x64 product/1000000x16x16
        product/64x100000x64 product/64x64x100000 product/60000x784x1 product/60000x784x10
        product/1x2048x2048 product/1x5000x3000 product/1x300x300 product/10x2048x2048
        cholesky/61 cholesky/1021 cholesky/1024
        solve/785x1 solve/785x10 solve-lower/785x1 solve/4096x1 solve/4096x10 solve/1021x1021
    """
    targets = dict.fromkeys(workloads.split(), 1.0)
    return kernels(ours, targets | {"gram/1009x1009": 1.6, "gram/4096x1024": 1.6}, {})


def files(ours: Ours) -> Iterator[Case]:
    path = ours.scratch / "mnist.csv"
    ours.output("data", "mnist", "-o", path)

    def from_csv() -> None:
        table = pd.read_csv(path)
        y = table.pop("label")
        RidgeClassifier(1e-4, copy_X=False).fit(table.to_numpy() / 255, y)

    yield Case(
        "MNIST as CSV", "pandas and RidgeClassifier", calls(from_csv), ours.command("train", path, "--scale=255"), 8
    )
    x, y, path = clouds(ours, 200_000, 768, 100)
    theirs = fits(estimator("ridge"), x, y)
    yield Case("200,000 × 768 float32, 100 classes", "RidgeClassifier", theirs, ours.library(f"ridge/{path}"), 1.5)
    x, y = linear.read(mnist_folder(ours), "t10k")
    weights, intercept = linear.fit(x, y)
    row = x[0].astype(np.float64)
    theirs = calls(lambda: (row @ weights + intercept).argmax())
    yield Case("Predict one MNIST row", "NumPy", theirs, ours.library("predict-row/mnist"))


def blobs(ours: Ours, part: str) -> polynomial.Rows:
    table = np.loadtxt(io.StringIO(ours.output("data", "blobs", "--part", part)), delimiter=",", skiprows=1)
    return table[:, :2], table[:, 2].astype(int)


def sweep(ours: Ours) -> Iterator[Case]:
    def both(
        work: str, parts: list[polynomial.Rows], top: int, shape: str, usual: float, best: float
    ) -> Iterator[Case]:
        mine = ours.library(f"sweep/{shape}@{top}")
        yield Case(
            work, "solve for each order", calls(partial(polynomial.each_order, parts[0], parts[1], top)), mine, usual
        )
        yield Case(work, "one dgeqrt", calls(partial(polynomial.shared_qr, parts[0], parts[1], top)), mine, best)

    yield from both("blobs, 30 orders", [blobs(ours, "train"), blobs(ours, "test")], 30, "blobs", 20, 5)
    for rows, inputs, top in ((37_580, 2, 16), (5000, 3, 12), (5000, 5, 7)):
        x, y, path = clouds(ours, rows, inputs, 3, np.float64)
        yield from both(f"{rows:,} × {inputs}, {top} orders", [(x, y), (x, y)], top, str(path), 1, 1)


def softmax(x: Array, y: Array) -> Timer:
    model = estimator("softmax")

    def timer() -> Timing:
        seconds = fits(model, x, y)().seconds
        objective = log_loss(y, model.predict_proba(x), normalize=False) + (model.coef_**2).sum() / 2
        return Timing(seconds, f"{objective:.1f}")

    return timer


def methods(ours: Ours, x: Array, y: Array, test: Array, shape: str, targets: list[float]) -> Iterator[Case]:
    qda = estimator("qda")
    peers = {
        "nearest-means": ("NearestCentroid", fits(estimator("nearest-means"), x, y)),
        "lda": ("LDA, lsqr", fits(estimator("lda"), x, y)),
        "qda": ("QDA", fits(qda, x, y)),
        "qda-score": ("QDA", lambda: calls(partial(qda.fit(x, y).predict, test))()),
        "softmax": ("LogisticRegression", softmax(x, y)),
    }
    for (kind, (peer, theirs)), target in zip(peers.items(), targets, strict=True):
        yield Case(kind, peer, theirs, ours.library(f"{kind}/{shape}"), target)


def classical(ours: Ours) -> Iterator[Case]:
    (x, y), (test, _) = (linear.read(mnist_folder(ours), part) for part in ("train", "t10k"))
    return methods(ours, x / 255, y, test / 255, "mnist", [100, 15, 40, 2.5, 8])


def validations(ours: Ours, name: str, x: Array, y: Array, shape: str, targets: list[float]) -> Iterator[Case]:
    theirs = fits(estimator("cv"), x, y)
    for (kind, work), target in zip({"cv": "5 folds", "loo": "leave-one-out"}.items(), targets, strict=True):
        yield Case(f"{name}, {work}", "RidgeClassifierCV", theirs, ours.library(f"{kind}/{shape}"), target)


def cv(ours: Ours) -> Iterator[Case]:
    x, y = linear.read(mnist_folder(ours), "train")
    yield from validations(ours, "MNIST", x / 255, y, "mnist", [60, 12])
    x, y, path = clouds(ours, 100_000, 512, 100)
    yield from validations(ours, "100,000 × 512 float32, 100 classes", x, y, str(path), [1, 1])


def calibrate(ours: Ours) -> Iterator[Case]:
    """The peer is warm, and only fits and calibrates. Our whole process also starts, loads and scores."""
    x, y = linear.read(mnist_folder(ours), "train")
    calibrated = CalibratedClassifierCV(RidgeClassifier(1e-4), method="temperature", ensemble=False)
    theirs, command = fits(calibrated, x / 255, y), ("train", "--calibrate")
    yield Case("Fit and calibrate", "CalibratedClassifierCV", theirs, ours.phase("fit+calibrate", *command), 40)
    yield Case("Whole process", "CalibratedClassifierCV", theirs, ours.command(*command), 40)


def conv(ours: Ours) -> Iterator[Case]:
    theirs = script("convolution.py", mnist_folder(ours))
    yield Case("Whole process", "NumPy script", theirs, ours.command("train", "--conv=4096", "--deskew"), 6)


def untuned(ours: Ours) -> Iterator[Case]:
    """Every method on tiny, odd, wide, many-class and long data."""
    sizes: list[tuple[int, int, int, type]] = [
        (150, 4, 3, np.float64),
        (100_003, 37, 7, np.float64),
        (500, 20_011, 5, np.float32),
        (20_000, 128, 1000, np.float32),
        (600_000, 784, 10, np.uint8),
    ]
    for rows, cols, classes, dtype in sizes:
        x, y, path = clouds(ours, rows, cols, classes, dtype)
        name, data = f"{rows:,} × {cols:,} {np.dtype(dtype)}, {classes} classes", [path, labels_of(path)]
        models = ["ridge", "nearest-means"]
        if rows > cols:
            models.append("lda")
        if dtype is not np.uint8:  # on those, scikit-learn would take minutes and tens of gigabytes
            models += ["softmax", "cv"] + ["qda"] * (rows > cols * classes)

        yield Case(f"{name}, ridge", "RidgeClassifier", fits(estimator("ridge"), x, y), ours.library(f"ridge/{path}"))
        if "cv" in models:
            yield from validations(ours, name, x, y, str(path), [1, 1])
        for case in methods(ours, x, y, x, str(path), [1] * 5):
            if case.work.removesuffix("-score") in models:
                case.work = f"{name}, {case.work}"
                yield case
        for model in models:
            flags = {"cv": ["--lambda", ",".join(map(str, LAMBDAS))], "qda": ["--reg=0.1"]}.get(model, [])
            words = ["cv"] if model == "cv" else ["train", "--model", model]
            mine = ours.command(*words, *flags, data[0], "--labels", data[1])
            yield Case(f"{name}, {model} process", "script", script("estimator.py", model, *data), mine)


def cold(ours: Ours) -> Iterator[Case]:
    """The fit or the sweep of a new process, beside a peer that is warm."""

    def fit(name: str, x: Array, y: Array, *flags: str) -> Timer:
        path = ours.scratch / f"{name}.npy"
        np.save(path, x)
        np.save(labels_of(path), y)
        return ours.phase("fit", "train", path, "--labels", labels_of(path), *flags)

    for name, target in (("mnist", 21.0), ("fashion-mnist", 14.0)):
        x, y = linear.read(Path(ours.output("data", name)), "train")
        yield Case(name, "NumPy and SciPy", calls(partial(linear.fit, x, y)), ours.phase("fit", "train", name), target)
    random = np.random.default_rng(0)
    x, y = linear.read(mnist_folder(ours), "train")
    shuffled = np.ascontiguousarray(x[:, random.permutation(x.shape[1])])
    yield Case("mnist, columns shuffled", "our own, unshuffled", fit("plain", x, y), fit("other", shuffled, y), 0.8)

    parts, mine = (blobs(ours, "train"), blobs(ours, "test")), ours.phase("sweep", "sweep")
    yield Case("blobs, 30 orders", "solve for each order", calls(partial(polynomial.each_order, *parts, 30)), mine, 20)
    yield Case("blobs, 30 orders", "one dgeqrt", calls(partial(polynomial.shared_qr, *parts, 30)), mine, 5)

    x, y = random.integers(0, 256, x.shape, np.uint8), random.choice(10, len(y), p=np.arange(1, 11) / 55)
    plain = fit("plain", x, y)
    yield Case("Random int8", "our own uint8", plain, fit("other", x.view(np.int8), y), 0.8)
    yield Case("Random uint8, balanced", "our own uint8", plain, fit("other", x, y, "--class-weight=balanced"), 0.7)

    x, y, _ = clouds(ours, 500, 20_011, 5)
    theirs = fits(estimator("softmax"), x, y)
    yield Case(
        "500 × 20,011 float32, softmax", "LogisticRegression", theirs, fit("other", x, y, "--model=softmax"), 1.5
    )

    for classes, target in ((10, 1.3), (100, 1)):
        x, y, _ = clouds(ours, 200_000, 768, classes)
        spreads = np.arange(1, 769)[:, None] ** -0.6
        x = x @ (spreads * np.linalg.qr(random.standard_normal((768, 768)))[0]).astype(np.float32)
        name = f"200,000 × 768 float32, {classes} classes"
        grams: list[Callable[[Array], Array]] = [
            linear.by_matmul,
            partial(linear.by_ssyrk, lower=False),
            partial(linear.by_ssyrk, lower=True),
        ]
        theirs = best_of(*(calls(partial(linear.solve, x, y, 1e-4, gram_of=gram)) for gram in grams))
        yield Case(f"{name}, correlated", "NumPy or SciPy in float32", theirs, fit("other", x, y), target)
        x = (x - x.mean(axis=1, keepdims=True)) / x.std(axis=1, keepdims=True)
        yield Case(
            f"{name}, layer-normalized", "RidgeClassifier", fits(estimator("ridge"), x, y), fit("other", x, y), 1.2
        )


def tables(ours: Ours) -> Iterator[Case]:
    """A whole process, beside a peer whose imports are done."""
    for levels, forms in (((5, 12, 50), (False, True)), ((5, 12, 2000), (True,))):
        path = mixed.write(ours.scratch / "table.csv", 1_000_000, levels)
        theirs = best_of(*(calls(partial(mixed.train_and_score, path, sparse=sparse)) for sparse in forms))
        name = f"1,000,000 rows, {sum(levels):,} levels"
        yield Case(name, "pandas and scikit-learn", theirs, ours.command("train", path), 8)

        tenth = ours.command("train", mixed.write(ours.scratch / "tenth.csv", 100_000, levels))
        yield Case(name, "our own, on a tenth of the rows", tenth, ours.command("train", path), 0.091)
