"""Ridge on MNIST in NumPy and SciPy. As a script: linear.py FOLDER prints both errors."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.linalg import blas, cho_factor, cho_solve

Array = NDArray[Any]


def read(folder: Path, part: str) -> tuple[Array, Array]:
    labels = np.fromfile(folder / f"{part}-labels-idx1-ubyte", np.uint8, offset=8)
    return np.fromfile(folder / f"{part}-images-idx3-ubyte", np.uint8, offset=16).reshape(len(labels), -1), labels


def by_matmul(x: Array) -> Array:
    gram: Array = x.T @ x
    return gram


def by_ssyrk(x: Array, lower: bool) -> Array:
    """Returns the lower half of XᵀX, from whichever half OpenBLAS is told to compute."""
    half: Array = blas.ssyrk(1.0, x.T, lower=lower)
    return half if lower else half.T


def solve(
    x: Array, labels: Array, penalty: float, relative: bool = False, gram_of: Callable[[Array], Array] = by_matmul
) -> tuple[Array, Array]:
    """Centres the sums, not the rows, so that x is read only twice and never copied."""
    y = np.eye(labels.max() + 1, dtype=x.dtype)[labels]
    gram, cross, shares = gram_of(x).astype(np.float64), (y.T @ x).astype(np.float64), y.mean(axis=0, dtype=np.float64)
    sums = cross.sum(axis=0)
    gram -= np.outer(sums, sums / len(x))
    gram[np.diag_indices_from(gram)] += penalty * gram.diagonal().mean() if relative else penalty
    factor = cho_factor(gram.T, overwrite_a=True, check_finite=False)
    weights = cho_solve(factor, (cross - np.outer(shares, sums)).T, check_finite=False)
    return weights, shares - sums @ weights / len(x)


def fit(pixels: Array, labels: Array) -> tuple[Array, Array]:
    """Scales the penalty in place of dividing the pixels by 255."""
    return solve(pixels.astype(np.float64, copy=False), labels, 1e-4 * 255**2)


def errors(x: Array, labels: Array, weights: Array, intercept: Array) -> int:
    return int(((x @ weights.astype(x.dtype) + intercept).argmax(axis=1) != labels).sum())


if __name__ == "__main__":
    parts = [(x.astype(np.float64), y) for x, y in (read(Path(sys.argv[1]), part) for part in ("train", "t10k"))]
    model = fit(*parts[0])
    print(*(errors(*part, *model) for part in parts))
