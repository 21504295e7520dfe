"""Two ways to run the polynomial sweep. Each returns the best order."""

from math import comb

import numpy as np
from linear import Array
from scipy.linalg import lapack, solve_triangular
from sklearn.preprocessing import PolynomialFeatures

PENALTY = 1e-4
Rows = tuple[Array, Array]


def each_order(train: Rows, test: Rows, top: int) -> int:
    """The usual solution: the normal equations, afresh for each order."""
    y, correct = np.eye(train[1].max() + 1)[train[1]], []
    for order in range(1, top + 1):
        expand = PolynomialFeatures(order)
        p, q = expand.fit_transform(train[0]), expand.transform(test[0])
        if len(p) <= p.shape[1]:
            w = p.T @ np.linalg.solve(p @ p.T + PENALTY * np.eye(len(p)), y)
        else:
            w = np.linalg.solve(p.T @ p + PENALTY * np.eye(p.shape[1]), p.T @ y)
        correct.append([((x @ w).argmax(axis=1) == rows[1]).sum() for x, rows in ((p, train), (q, test))])
    return 1 + int(np.argmax(correct, axis=0)[1])


def shared_qr(train: Rows, test: Rows, top: int) -> int:
    """One QR of [P Y; √λ·I 0] serves every order, and one product scores them all."""
    expand = PolynomialFeatures(top, order="F")
    p, q = expand.fit_transform(train[0]), expand.transform(test[0])
    (rows, columns), classes = p.shape, train[1].max() + 1
    stacked = np.zeros((rows + columns, columns + classes), order="F")
    stacked[:rows, :columns] = p
    stacked[np.arange(rows), columns + train[1]] = 1
    stacked[rows + np.arange(columns), np.arange(columns)] = PENALTY**0.5
    r = lapack.dgeqrt(min(32, columns), stacked, overwrite_a=True)[0][:columns]
    sizes = [comb(train[0].shape[1] + order, order) for order in range(1, top + 1)]
    sides = np.hstack([r[:, columns:] * (np.arange(columns) < size)[:, None] for size in sizes])
    w = solve_triangular(r[:, :columns], sides, check_finite=False)
    correct = [
        ((x @ w).reshape(len(x), top, classes).argmax(axis=2) == part[1][:, None]).sum(axis=0)
        for x, part in ((p, train), (q, test))
    ]
    return 1 + int(correct[1].argmax())
